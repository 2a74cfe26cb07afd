//! Makes a nest from a seed: loops with random bounds around statements with random subscripts, over random storage.
//!
//! Most subscripts are those of the loops around them, so that many nests can be tiled. The others shift, swap or fix a counter,
//! which makes dependences, and now and then leaves an array. The arithmetic is on integers and does not commute, so any update
//! that is out of order shows. A quarter of the nests stay close to dynamic programming, which chance would seldom make, and a tenth to an elimination.

use crate::program::{Program, Statement, Variable};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// `tall` is at most 19, `wide` at most 46 and `deep` at most 9. An array has `side` elements each way, which is a few more.
const SIZES: &str = "let (tall, wide, deep, side) = extents(n); let pivot = deep / 2;";

const OUTER: &str = "let lines: Vec<u32> = flat(side * 8 + n % 5 / 4, 6); let table: Vec<Vec<u32>> = rows(side, n % 7 == 0, 7); \
    let mut list = vec![0u32]; let (mut total, mut most, mut best, mut at) = (0u32, 1u32, 8u32, 0usize);";

/// The ways to declare an array and to name an element of it, which is at `R` and `C`.
const STORAGES: [(&str, &str); 10] = [
    ("flat(side * side, SEED)", "[(R) * side..][..side][C]"),
    ("flat(side * side, SEED)", "[(R) * side + C]"),
    ("flat(side * side, SEED)", "[C + (R) * (side - 1)]"),
    ("flat(side * side, SEED)", "[(R) * wide + C]"),
    ("flat(side * side, SEED)", "[((R) as u32 * side as u32 + (C) as u32) as usize]"),
    ("flat(side * 64, SEED)", "[(R) * 64 + C]"),
    ("rows(side, false, SEED)", "[R][C]"),
    ("rows(side, false, SEED)", "[R][C]"),
    ("rows(side, true, SEED)", "[R][C]"),
    ("flat(2 * side, SEED)", "[C]"),
];
/// One that can only be read.
const FOREIGN: (&str, &str) = ("Mirrored(rows(side, false, SEED))", "[R][C]");

struct Generator {
    random: StdRng,
    /// How an element of each array is named. The first two are written.
    elements: Vec<String>,
    counters: Vec<String>,
    locals: Vec<String>,
    names: usize,
    /// The counters that the stores have.
    own: [usize; 2],
    /// The chance that a subscript of a written array is not the usual one.
    slip: f64,
    /// Whether the nest is a table of two loops, with reads of its neighbours.
    is_table: bool,
    /// The outer variables that are still free for a selection or an extreme.
    spare: Vec<&'static str>,
}

impl Generator {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options.choose(&mut self.random).expect("there are options").clone()
    }

    fn name(&mut self, letter: char) -> String {
        self.names += 1;
        format!("{letter}{}", self.names)
    }

    fn counter(&mut self) -> String {
        self.pick(&self.counters.clone())
    }

    fn subscript(&mut self, usual: Option<usize>, slip: f64) -> String {
        let fixed = self.pick(if self.is_table { &["0", "0", "1", "wide"] } else { &["1"] });
        let usual = usual.map(|level| self.counters.get(level).cloned().unwrap_or(fixed.to_owned()));
        let (own, other) = (usual.unwrap_or_else(|| self.counter()), self.counter());
        let slips = [
            "@ + 1",
            "@ - 1",
            "@ - 1",
            "@ + 2",
            "$",
            "$",
            "$",
            "pivot",
            "0",
            "@ + $",
            "2 * @",
            "side - 1 - @",
            "@ + pivot",
        ];
        let slips = if self.is_table { &slips[..if own == fixed { 1 } else { 3 }] } else { &slips };
        let form = if self.random.random_bool(slip) { self.pick(slips) } else { "@" };
        form.replace('@', &own).replace('$', &other)
    }

    fn element(&mut self, array: usize, slip: f64) -> String {
        let usual = match array {
            0 => self.own.map(Some),
            1 if self.is_table => self.own.map(Some),
            1 => [Some(self.own[1]), Some(0)],
            _ => [None; 2],
        };
        let [row, column] = usual.map(|level| self.subscript(level, slip));
        self.elements[array].replace('R', &row).replace('C', &column)
    }

    fn term(&mut self) -> String {
        match self.random.random_range(0..20) {
            0..5 => self.element(0, 3.0 * self.slip),
            5 => self.element(1, self.slip),
            11..15 if self.is_table => {
                let array = self.pick(&[0, 0, 1]);
                self.element(array, 0.5)
            }
            15 if self.random.random_bool(0.2) => format!("work[{} as usize % 9]", self.element(2, 0.0)),
            6..9 if !self.locals.is_empty() => self.pick(&self.locals.clone()),
            9 => format!("({} as u32)", self.counter()),
            10 if self.random.random_bool(0.3) => format!("(counted({} as i64) as u32)", self.element(2, 0.1)),
            number => self.element(2 + number % 2, 0.15),
        }
    }

    fn value(&mut self) -> String {
        let form = self.pick(&[
            "@",
            "@.wrapping_mul($)",
            "@.wrapping_mul($)",
            "(@ * 1 ^ ($ >> 3))",
            "(@ % 1000 * ($ % 1000))",
            "@.max($)",
            "(if @ % 3 == 0 { $ >> 1 } else { @ - $ % 2 })",
        ]);
        form.replace('@', &self.term()).replace('$', &self.term())
    }

    fn update(&mut self) -> String {
        let place = match self.random.random_range(0..10) {
            0..4 if !self.locals.is_empty() => self.pick(&self.locals.clone()),
            number => self.element(usize::from(number == 9), self.slip / 2.0),
        };
        let forms = [
            "@ = $;",
            "@ = @.rotate_left(5).wrapping_add($);",
            "@ = (@ >> 1) + ($ >> 1);",
            "@ ^= $;",
            "if $ % 2 == 0 { @ = $ / 3; } else { @ = @.rotate_left(9); }",
            "if $ % 3 == 0 { @ = @.wrapping_mul(7); }",
        ];
        self.pick(&forms).replace('@', &place).replace('$', &self.value())
    }

    fn range(&mut self) -> String {
        let size =
            self.pick(if self.counters.len() < 2 { &["tall", "wide", "wide"] } else { &["deep", "deep", "tall"] });
        let forms = [
            "0..@",
            "0..@",
            "1..@",
            "1..@",
            "2..=@",
            "pivot..@",
            "0..$",
            "$..@",
            "$ + 1..@",
            "1..=$",
            "0..3",
            "1..(@ as u8 - 1) as usize",
        ];
        let form = self.pick(&forms[..if self.counters.is_empty() { 6 } else { forms.len() }]).replace('@', size);
        let mut range = if self.counters.is_empty() { form } else { form.replace('$', &self.counter()) };
        if self.is_table {
            range = format!("1..{}", if self.counters.is_empty() { self.pick(&["tall", "wide"]) } else { "wide" });
        } else if self.random.random_bool(0.08) {
            range = format!("({range}).step_by({})", self.pick(&[2, 2, 3]));
        } else if self.counters.len() == 1 && self.random.random_bool(0.05) {
            range = format!("(1 + ({} + pivot) % 2..wide).step_by(2)", self.counters[0]);
        }
        // The steps of an inclusive range cannot be reversed.
        if self.random.random_bool(0.15) && !(range.contains("..=") && range.contains("step_by")) {
            format!("({range}).rev()")
        } else {
            range
        }
    }

    fn statement(&mut self) -> Statement {
        Statement::new(match self.random.random_range(0..20) {
            0..5 => {
                let (name, value) = (self.name('s'), self.value());
                let is_pair = self.random.random_bool(0.2);
                self.locals.push(if is_pair { format!("{name}[1]") } else { name.clone() });
                if is_pair { format!("let mut {name} = [7, {value}];") } else { format!("let mut {name} = {value};") }
            }
            5 if !self.locals.contains(&"outside".to_owned()) => {
                let text = format!("outside = {};", self.value());
                self.locals.push("outside".to_owned());
                text
            }
            6 if self.random.random_bool(0.3) => format!("if {} % 4 == 0 {{ continue; }}", self.term()),
            7 => {
                let (counter, size, at) = (self.name('k'), self.pick(&["deep", "wide"]), self.counter());
                let index = self.pick(&["0", "pivot", &at]);
                self.locals.push(format!("work[{index}]"));
                let value = self.element(2, 0.0);
                format!("for {counter} in 0..={size} {{ work[{counter}] = {value} ^ {counter} as u32; }}")
            }
            8 if !self.spare.is_empty() => {
                let (name, key) = (self.spare.pop().expect("there is one"), self.value());
                let (op, at) = (self.pick(&[">", ">=", "<", "<="]), self.counters.join(" * 64 + "));
                match name {
                    "most" => format!("most = most.max({key});"),
                    _ => format!("let key = {key} % 16; if key {op} best {{ best = key; at = {at}; }}"),
                }
            }
            9 if self.random.random_bool(0.5) => {
                let (sum, test) = (self.counters.join(" + "), self.pick(&["== 0", "!= 1", "== pivot % 2", "!= pivot"]));
                format!("if ({sum}) % {} {test} {{ {} }}", self.pick(&[2, 2, 3]), self.update())
            }
            10 if self.random.random_bool(0.6) => {
                let (name, counter, at, size) =
                    (self.name('s'), self.name('k'), self.counter(), self.pick(&["deep", "wide"]));
                self.counters.push(counter.clone());
                let (term, array) = (self.element(2, 0.1), self.pick(&["lines", "lines", "work"]));
                self.counters.pop();
                self.locals.push(name.clone());
                let sources = [
                    format!("(0..{size}).map(|{counter}| {term} >> 8).sum::<u32>()"),
                    format!(
                        "{array}[{at}..{at} + deep].iter().enumerate().fold(1u32, |t, ({counter}, &x)| t.rotate_left(3) ^ x ^ {term})"
                    ),
                    format!(
                        "table[{at}].iter().zip(&{array}[..{size}]).map(|(x, y)| (x >> 20) * (y >> 22)).sum::<u32>()"
                    ),
                    format!("lines.chunks(side).take({size}).fold(1u32, |t, row| t.rotate_left(3) ^ row[{at}])"),
                ];
                format!("let mut {name} = {};", self.pick(&sources))
            }
            11 if self.counters.len() == 1 => {
                let (place, at) = (self.element(0, 0.0), self.counters[0].clone());
                let (array, otherwise) =
                    (self.pick(&[0, 2]), self.pick(&["", "else { @ ^= 1; }"]).replace('@', &place));
                let behind = self.elements[array].replace('R', "2").replace('C', &format!("{at} - pivot"));
                format!("if {at} >= pivot {{ {place} = {place}.rotate_left(1) ^ {behind}; }} {otherwise}")
            }
            _ => self.update(),
        })
    }

    /// Three loops, of which the middle one updates a row again and again, by a factor that may come from that row.
    fn elimination(&mut self) -> Statement {
        let near = |this: &mut Self, array: usize, row: &str, column: &str| {
            let shift = this.pick(&["", "", "", "", "", "", "", "", " + 1", " - 1", " + 2"]);
            this.elements[array].replace('R', row).replace('C', &format!("{column}{shift}"))
        };
        let rows = self.pick(&[["k", "i"], ["k", "i"], ["k - 1", "k"]]);
        let [factors, pivots, last] = [&[0, 0, 2], &[0, 1, 2], &[0, 1, 1]].map(|arrays| self.pick(arrays));
        let (factor, own, pivot) =
            (near(self, factors, "i", "k"), near(self, 0, "i", "j"), near(self, pivots, rows[0], "j"));
        let (column, other) = (self.pick(&["k", "k", "wide", "0"]), near(self, 1, rows[1], "j"));
        let last = near(self, last, "i", column);
        let more =
            self.pick(&["", "", "", "$ ^= @;", "if $ % 2 == 0 { @ ^= 5; }"]).replace('@', &own).replace('$', &other);
        let range = self.pick(&["k + 1..wide", "k..wide", "k..wide", "1..wide", "1..wide - k", "2 * k..wide"]);
        let range = self.pick(&["@", "@", "@", "(@).rev()"]).replace('@', range);
        let ends = [(); 2].map(|()| self.pick(&["", "", "@ = @.rotate_left(1) ^ f;"]).replace('@', &last));
        let [before, after] = ends.map(Statement::new);
        let nested = |text: String, body| Statement { text: format!("for {text} {{ BODY }}"), body, other: Vec::new() };
        let update = Statement::new(format!("{own} = {own}.rotate_left(5) ^ f.wrapping_mul({pivot}); {more}"));
        let body = vec![
            Statement::new(format!("let f = {factor} | 1;")),
            before,
            nested(format!("j in {range}"), vec![update]),
            after,
        ];
        let [outer, middle] = self.pick(&[
            ["k in 1..tall", "i in k + 1..tall"],
            ["i in deep..tall", "k in 1..deep"],
            ["i in 1..tall", "k in 1..i"],
        ]);
        nested(outer.to_owned(), vec![nested(middle.to_owned(), body)])
    }

    /// A loop with up to `depth` levels.
    fn nest(&mut self, depth: usize) -> Statement {
        let (counter, range, locals) = (self.name('i'), self.range(), self.locals.len());
        self.counters.push(counter.clone());
        let mut body = Vec::new();
        for _ in 0..if depth > 1 && !self.is_table { self.pick(&[1, 1, 1, 1, 2]) } else { usize::from(depth > 1) } {
            body.extend((0..self.pick(&[0, 0, 1, 2])).map(|_| self.statement()));
            body.push(self.nest(depth - 1));
        }
        body.extend((0..self.pick(&[0, 0, 1, usize::from(depth == 1) * 2])).map(|_| self.statement()));
        let is_outermost = self.counters.len() == 1;
        let mut late = [self.locals.clone(), vec![format!("({counter} as u32)")]].concat();
        late.truncate(if is_outermost && !self.is_table && self.random.random_bool(0.2) { 2 } else { 0 });
        // Each local reaches an array.
        for local in self.locals.split_off(locals) {
            let place = self.element(0, 0.0);
            body.push(Statement::new(format!("{place} = {place}.rotate_left(3) ^ {local};")));
        }
        body.extend((depth == 1 || body.is_empty()).then(|| Statement::new(self.update())));
        for value in late {
            let form =
                self.pick(&["list.push(@);", "total = total.rotate_left(7) ^ @;", "total = total.wrapping_add(@);"]);
            body.push(Statement::new(form.replace('@', &value)));
        }
        if is_outermost && self.is_table && self.elements[0].ends_with("t[C]") && self.random.random_bool(0.6) {
            let swap = self.pick(&["std::mem::swap(&mut out, &mut aux);", "(aux, out) = (out, aux);"]);
            body.insert(self.pick(&[0, body.len(), body.len()]), Statement::new(swap.to_owned()));
        }
        self.counters.pop();
        Statement { text: format!("for {counter} in {range} {{ BODY }}"), body, other: Vec::new() }
    }
}

pub fn program(seed: u64) -> Program {
    let mut random = StdRng::seed_from_u64(seed);
    let (is_table, is_rolling) = (random.random_bool(0.25), random.random_bool(0.6));
    let storage = |(number, name): (usize, &str)| {
        // The rows of a table are used again if they have one subscript.
        let storages =
            if is_table && is_rolling && (number < 3 || random.random_bool(0.7)) { &STORAGES[9..] } else { &STORAGES };
        let is_foreign = number == 3 && random.random_bool(0.3);
        let (value, element) =
            if is_foreign { FOREIGN } else { *storages.choose(&mut random).expect("there are storages") };
        let declaration = format!("let mut {name} = {};", value.replace("SEED", &format!("{}", 1 + number)));
        (Variable { declaration, place: format!("digest(&{name})") }, format!("{name}{element}"))
    };
    let (arrays, elements): (Vec<_>, Vec<_>) =
        ["out", "aux", "left", "right"].into_iter().enumerate().map(storage).unzip();
    let own = *[[0, 1], [0, 1], [0, 1], [1, 0], [0, 2], [9, 0], [0, 9]].choose(&mut random).expect("there are some");
    let (slip, depth) =
        ([0.0, 0.1, 0.3][random.random_range(0..3)], [1, 2, 2, 2, 3, 3, 3, 3][random.random_range(0..8)]);
    let (own, depth, slip) = if is_table { ([0, 1], 2, 0.15) } else { (own, depth, slip) };
    let (counters, locals, spare) = (Vec::new(), Vec::new(), vec!["most", "best"]);
    let mut generator = Generator { random, elements, counters, locals, names: 0, own, slip, is_table, spare };
    let root = if seed.is_multiple_of(10) { generator.elimination() } else { generator.nest(depth) };
    let others = format!("{SIZES} let mut outside = 0u32; let mut work = flat(side, 5); {OUTER}");
    let variables =
        [Variable { declaration: others, place: "digest(&(&work, &list, total, most, best, at))".to_owned() }]
            .into_iter()
            .chain(arrays)
            .collect();
    // With a block of its own, a program is not run on long inputs.
    Program {
        seed,
        options: vec!["block = 64".to_owned()],
        variables,
        is_thrifty: seed / 50 % 31 != 2,
        root: Statement { text: format!("LOOP {}", root.text), ..root },
    }
}
