//! Makes a nest from a seed: loops with random bounds around statements with random subscripts, over random storage.
//!
//! Most subscripts are those of the loops around them, so that many nests can be tiled. The others shift, swap or fix a counter,
//! which makes dependences, and now and then leaves an array. The arithmetic is on integers and does not commute, so any update
//! that is out of order shows.

use crate::program::{Program, Statement, Variable};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// `tall` is at most 13, `wide` at most 37 and `deep` at most 9. An array has `side` elements each way, which is a few more.
const SIZES: &str = "let (tall, wide, deep, side) = extents(n); let pivot = deep / 2;";

/// The ways to declare an array and to name an element of it, which is at `R` and `C`.
const STORAGES: [(&str, &str); 9] = [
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
        let usual = usual.map(|level| self.counters.get(level).cloned().unwrap_or("1".to_owned()));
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
        let form = if self.random.random_bool(slip) { self.pick(&slips) } else { "@" };
        form.replace('@', &own).replace('$', &other)
    }

    fn element(&mut self, array: usize, slip: f64) -> String {
        let usual = match array {
            0 => self.own.map(Some),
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
            "if $ % 3 == 0 { @ = @.wrapping_mul(7); }",
        ];
        self.pick(&forms).replace('@', &place).replace('$', &self.value())
    }

    fn range(&mut self) -> String {
        let size =
            self.pick(if self.counters.len() < 2 { &["tall", "wide", "wide"] } else { &["deep", "deep", "tall"] });
        let forms = [
            "0..@", "0..@", "1..@", "1..@", "2..=@", "pivot..@", "0..$", "$..@", "$ + 1..@", "1..=$", "0..3",
            "1..@ - 1",
        ];
        let form = self.pick(&forms[..if self.counters.is_empty() { 6 } else { forms.len() }]).replace('@', size);
        let range = if self.counters.is_empty() { form } else { form.replace('$', &self.counter()) };
        if self.random.random_bool(0.15) { format!("({range}).rev()") } else { range }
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
            _ => self.update(),
        })
    }

    /// A loop with up to `depth` levels.
    fn nest(&mut self, depth: usize) -> Statement {
        let (counter, range, locals) = (self.name('i'), self.range(), self.locals.len());
        self.counters.push(counter.clone());
        let mut body = Vec::new();
        for _ in 0..if depth > 1 { self.pick(&[1, 1, 1, 1, 2]) } else { 0 } {
            body.extend((0..self.pick(&[0, 0, 1, 2])).map(|_| self.statement()));
            body.push(self.nest(depth - 1));
        }
        body.extend((0..self.pick(&[0, 0, 1])).map(|_| self.statement()));
        // Each local reaches an array.
        for local in self.locals.split_off(locals) {
            let place = self.element(0, 0.0);
            body.push(Statement::new(format!("{place} = {place}.rotate_left(3) ^ {local};")));
        }
        body.extend((depth == 1 || body.is_empty()).then(|| Statement::new(self.update())));
        self.counters.pop();
        Statement { text: format!("for {counter} in {range} {{ BODY }}"), body, other: Vec::new() }
    }
}

pub fn program(seed: u64) -> Program {
    let mut random = StdRng::seed_from_u64(seed);
    let storage = |(number, name): (usize, &str)| {
        let is_foreign = number == 3 && random.random_bool(0.3);
        let (value, element) =
            if is_foreign { FOREIGN } else { *STORAGES.choose(&mut random).expect("there are storages") };
        let declaration = format!("let mut {name} = {};", value.replace("SEED", &format!("{}", 1 + number)));
        (Variable { declaration, place: format!("digest(&{name})") }, format!("{name}{element}"))
    };
    let (arrays, elements): (Vec<_>, Vec<_>) =
        ["out", "aux", "left", "right"].into_iter().enumerate().map(storage).unzip();
    let own = *[[0, 1], [0, 1], [0, 1], [1, 0], [0, 2], [9, 0], [0, 9]].choose(&mut random).expect("there are some");
    let (slip, depth) =
        ([0.0, 0.1, 0.3][random.random_range(0..3)], [1, 2, 2, 2, 3, 3, 3, 3][random.random_range(0..8)]);
    let mut generator = Generator { random, elements, counters: Vec::new(), locals: Vec::new(), names: 0, own, slip };
    let root = generator.nest(depth);
    let others = format!("{SIZES} let mut outside = 0u32; let mut work = flat(side, 5);");
    let variables =
        [Variable { declaration: others, place: "digest(&work)".to_owned() }].into_iter().chain(arrays).collect();
    // With a block of its own, a program is not run on long inputs.
    Program {
        seed,
        options: vec!["block = 64".to_owned()],
        variables,
        root: Statement { text: format!("LOOP {}", root.text), ..root },
    }
}
