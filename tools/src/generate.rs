//! Makes a program from a seed: a loop that mixes some classes, and often a near miss.

use crate::grammar::{CLASSES, Class, RULES};
use crate::program::{Program, Statement, Variable};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// Rules that are nested deeper than this give their first alternative.
const DEEPEST: usize = 2;

/// How many of the last classes are machines, checksums, sums by key and their kin.
const DELICATE: usize = 17;

/// The position of the sum of floats among the classes, and how many of the first loops walk a slice or a range.
const FLOAT_SUM: usize = 1;
const PLAIN_LOOPS: usize = 12;

/// How `$b` starts, and reads the running value of `$a`.
const READERS: [(&str, &str); 6] = [
    ("vec![$a; n]", "$b[i] = $a;"),
    ("vec![$a; n]", "$b[i] = $a;"),
    ("vec![$a; n]", "$b[i] = $a;"),
    ("vec![$a]", "$b.push($a);"),
    ("$a", "$b = $b.max($a);"),
    ("$a", "if flags[i] { $b = $b.min($a); }"),
];

/// The options, each with its chance.
const OPTIONS: [(&str, f64); 7] = [
    ("pure", 0.7),
    ("strategy = ordered", 0.08),
    ("strategy = privatized", 0.12),
    ("strategy = atomic", 0.05),
    ("threads = false", 0.03),
    ("exact", 0.03),
    ("check", 0.08),
];

/// An operator, and what a slip makes of it. None turns an exact float into one that is rounded.
const SLIPS: [(&str, &str); 12] = [
    (" += ", " -= "),
    (" += ", " = "),
    (" -= ", " = "),
    (" + ", " - "),
    (" - ", " + "),
    (" < ", " >= "),
    (" > ", " <= "),
    (" > ", " != "),
    (" && ", " || "),
    (".max(", ".min("),
    (" ^ ", " | "),
    ("wrapping_add", "saturating_add"),
];

/// The variables of one class.
struct Instance {
    class: &'static Class,
    /// What `$a` and `$b` stand for.
    places: Vec<String>,
}

struct Generator {
    random: StdRng,
    instances: Vec<Instance>,
    /// The variables that a leaf may read, with their types, and the chance that it does.
    readable: Vec<(char, String)>,
    reads: f64,
    /// For `@=`.
    latest: String,
}

fn type_name(ty: char) -> &'static str {
    match ty {
        'I' => "i64",
        'F' => "f64",
        'W' => "u32",
        _ => "bool",
    }
}

impl Instance {
    fn fill(&self, template: &str) -> String {
        let pairs = self.class.variables.iter().zip(&self.places);
        let text: String =
            pairs.fold(template.to_owned(), |text, (variable, place)| text.replace(variable.name, place));
        text.replace("TYPE", type_name(self.class.ty))
    }

    fn readable(&self) -> impl Iterator<Item = (char, String)> {
        let pairs = self.class.variables.iter().zip(&self.places);
        pairs.filter_map(|(variable, place)| Some((variable.readable?, place.clone())))
    }
}

impl Generator {
    fn new(seed: u64) -> Self {
        let random: StdRng = StdRng::seed_from_u64(seed);
        Self { random, instances: Vec::new(), readable: Vec::new(), reads: 0.0, latest: String::new() }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).expect("there is a choice")
    }

    fn rule(&mut self, name: &str, ty: char, depth: usize) -> String {
        let is_leaf = |(of, _): &&(char, String)| name == of.to_ascii_lowercase().to_string();
        let variables: Vec<&(char, String)> = self.readable.iter().filter(is_leaf).collect();
        if let Some((_, place)) = variables.choose(&mut self.random)
            && self.random.random_bool(self.reads)
        {
            return place.clone();
        }
        let alternatives: &[&str] = &RULES[name];
        let is_deep: bool = depth > DEEPEST && alternatives.iter().any(|other: &&str| other.contains('@'));
        let alternative: &str = if is_deep { alternatives[0] } else { self.pick(alternatives) };
        self.expand(alternative, ty, depth + 1)
    }

    /// `template` with its rules replaced. `ty` is what `T` means.
    fn expand(&mut self, template: &str, ty: char, depth: usize) -> String {
        let mut pieces = template.split('@');
        let mut text: String = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (name, rest): (&str, &str) =
                piece.split_at(piece.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(piece.len()));
            if let Some(rest) = piece.strip_prefix('=') {
                text.extend([&self.latest, rest]);
                continue;
            }
            let value: String = self.rule(&name.replace('T', &ty.to_string()), ty, depth);
            text.extend([&value, rest]);
            if depth == 0 && name != "order" {
                self.latest = value;
            }
        }
        text
    }

    fn line(&mut self, rule: &str) -> Statement {
        Statement::new(self.rule(rule, 'I', 0))
    }

    /// Declares the variables of `class`, as plain ones or as parts of something.
    fn declare(&mut self, class: &'static Class, variables: &mut Vec<Variable>) {
        let mut instance: Instance = Instance { class, places: Vec::new() };
        for variable in &class.variables {
            let name: String = format!("{}{}", &variable.name[1..], self.instances.len());
            let start: String = instance.fill(&self.expand(variable.start, class.ty, 0));
            let form: u8 = if class.option.or(class.shown).is_some() { 9 } else { self.random.random_range(0..14) };
            let (declaration, place): (String, String) = match form {
                0 => (format!("let mut {name} = (0u8, {start}); "), format!("{name}.1")),
                1 => (format!("let {name} = &mut {{ {start} }}; "), format!("(*{name})")),
                2 if variable.readable.is_some() => (format!("let mut {name} = [{start}; 2]; "), format!("{name}[1]")),
                _ => (format!("let mut {name} = {start}; "), name),
            };
            instance.places.push(place.clone());
            variables.push(Variable { declaration, place: class.shown.map_or(place, |shown| instance.fill(shown)) });
        }
        self.instances.push(instance);
    }

    /// An update of the instance `number`, perhaps under a guard.
    fn update(&mut self, number: usize, template: &str) -> Statement {
        let text: String = self.expand(template, self.instances[number].class.ty, 0);
        let mut statement: Statement = Statement::new(format!("{{ {} }}", self.instances[number].fill(&text)));
        while self.random.random_bool(0.25) {
            let mut guard: Statement = self.line("guard");
            if guard.text.contains("OTHER") {
                guard.other.push(self.update(number, template));
            }
            guard.body.push(statement);
            statement = guard;
        }
        statement
    }

    fn any_update(&mut self, number: usize) -> Statement {
        let template: &str = self.pick(&self.instances[number].class.updates);
        self.update(number, template)
    }

    fn insert(&mut self, body: &mut Vec<Statement>, statement: Statement) {
        body.insert(self.random.random_range(0..=body.len()), statement);
    }

    fn slip(&mut self, statement: &mut Statement) {
        if let Some(inner) = statement.body.first_mut() {
            return self.slip(inner);
        }
        let slips: Vec<(&str, &str)> = SLIPS.into_iter().filter(|(from, _)| statement.text.contains(from)).collect();
        if let Some((from, to)) = slips.choose(&mut self.random) {
            statement.text = statement.text.replacen(from, to, 1);
        }
    }

    /// Makes one small change, which often leaves a loop that must be refused.
    fn near_miss(&mut self, body: &mut Vec<Statement>) {
        let (number, position): (usize, usize) =
            (self.random.random_range(0..self.instances.len()), self.random.random_range(0..body.len()));
        let own: Option<(char, String)> = self.instances[number].readable().next();
        let added: Statement = match (self.random.random_range(0..6), own) {
            // A float that fed itself would be rounded.
            (0, Some((ty, _))) if ty != 'F' => {
                self.readable =
                    self.instances.iter().flat_map(Instance::readable).filter(|(ty, _)| *ty != 'F').collect();
                self.reads = 0.6;
                self.any_update(number)
            }
            (0 | 1, Some((ty, place))) => {
                let test: String = self.expand(&format!("if {place} @order @T {{ BODY }}"), ty, 0);
                Statement { body: vec![body.remove(position)], ..Statement::new(test) }
            }
            (2, Some((ty, place))) if place.chars().all(char::is_alphanumeric) => {
                let value: String = if self.random.random() { self.expand("@T", ty, 0) } else { place.clone() };
                Statement::new(format!("let mut {place} = {value};"))
            }
            (2, _) => Statement::new(self.pick(&["let i = i / 2;", "let i = n - 1 - i;", "let n = i + 1;"]).to_owned()),
            (3, _) => body.remove(position),
            (4, _) => self.any_update(number),
            _ => return self.slip(&mut body[position]),
        };
        self.insert(body, added);
    }

    fn body(&mut self) -> Vec<Statement> {
        let mut body: Vec<Statement> = Vec::new();
        self.reads = self.pick(&[0.0, 0.1, 0.4]);
        for number in 0..self.instances.len() {
            let template: &str = self.pick(&self.instances[number].class.updates);
            for _ in 0..self.pick(&[1, 1, 1, 1, 1, 2]) {
                let update: Statement = self.update(number, template);
                self.insert(&mut body, update);
            }
            // Sums of sums of sums would outgrow the digits of a float.
            let readable = self.instances[number].readable().filter(|&(ty, _)| ty != 'F' || number < 2);
            self.readable.extend(readable);
        }
        for (rule, chance) in [("exit", 0.22), ("exit", 0.03), ("bystander", 0.15)] {
            if self.random.random_bool(chance) {
                let line: Statement = self.line(rule);
                self.insert(&mut body, line);
            }
        }
        while self.random.random_bool(0.35) {
            self.near_miss(&mut body);
        }
        body
    }

    fn options(&mut self) -> Vec<String> {
        let block: Option<usize> =
            self.pick(&[1, 2, 3, 4, 5, 8, 32, 40, 64, 256, 0, 0, 0]).try_into().ok().filter(|&n| n > 0);
        let mut options: Vec<String> = Vec::from_iter(block.map(|block: usize| format!("block = {block}")));
        for (option, chance) in OPTIONS {
            let is_taken = |other: &String| other.starts_with("strategy") && option.starts_with("strategy");
            if self.random.random_bool(chance) && !options.iter().any(is_taken) {
                options.push(option.to_owned());
            }
        }
        options.extend(
            self.instances.iter().filter_map(|instance: &Instance| Some(instance.fill(instance.class.option?))),
        );
        options
    }
}

pub fn program(seed: u64) -> Program {
    let mut generator: Generator = Generator::new(seed);
    let mut variables: Vec<Variable> = Vec::new();
    let mut is_delicate = false;
    let root: Statement = if generator.random.random_bool(0.1) {
        variables.push(Variable { declaration: String::new(), place: "result".to_owned() });
        Statement::new(format!("CHAIN let result = {};", generator.rule("chain", 'I', 0)))
    } else if generator.random.random_bool(0.05) {
        variables.push(Variable { declaration: String::new(), place: "result".to_owned() });
        is_delicate = true;
        generator.line("delicate")
    } else {
        // The classes at the end of the grammar have the most ways to go wrong, so they come more often.
        let classes = &CLASSES[if generator.random.random_bool(0.25) { CLASSES.len() - DELICATE } else { 0 }..];
        for _ in 0..generator.pick(&[1, 1, 2, 2, 2, 3, 4]) {
            let class: &Class = classes.choose(&mut generator.random).expect("the grammar has classes");
            generator.declare(class, &mut variables);
        }
        let root: Statement = generator.line("loop");
        let mut body: Vec<Statement> = generator.body();
        // A `continue` would skip the step of the counter, and the plain loop would never end.
        body.retain(|statement: &Statement| !root.text.contains(" += 1") || !statement.render().contains("continue"));
        Statement { body, ..root }
    };
    let mut options = generator.options();
    // A delicate program tests the plain loop's rounding, which `exact` is there to change.
    options.retain(|option| !(is_delicate && option == "exact"));
    Program { seed, options, variables, root, is_thrifty: false }
}

/// A light loop with no options, all of whose running values are read. Only such a loop has the kernels that run strips side by side.
pub fn scans(seed: u64) -> Program {
    let (mut generator, mut variables, mut body) = (Generator::new(seed), Vec::new(), Vec::new());
    let is_readable = |class: &&Class| class.option.is_none() && class.variables[0].readable.is_some();
    let classes: Vec<&Class> = CLASSES.iter().filter(is_readable).collect();
    generator.reads = generator.pick(&[0.0, 0.0, 0.5]);
    for number in 0..generator.pick(&[1, 2, 2, 2, 3]) {
        // A sum of floats has the most kernels, and so comes more often.
        let is_sum: bool = number == 0 && generator.random.random();
        let class: &Class = if is_sum { &CLASSES[FLOAT_SUM] } else { generator.pick(&classes) };
        generator.declare(class, &mut variables);
        let template: &str = generator.pick(&class.updates);
        let update: String = generator.expand(template, class.ty, DEEPEST);
        let instance: &Instance = &generator.instances[number];
        let (update, place): (String, String) = (instance.fill(&update), instance.places[0].clone());
        generator.readable.extend(instance.readable().filter(|&(ty, _)| ty != 'F' || number == 0));
        let seen: String = format!("seen{number}");
        let (start, reader): (&str, &str) = generator.pick(&READERS);
        let fill = |text: &str| text.replace("$a", &place).replace("$b", &seen);
        variables.push(Variable { declaration: fill(&format!("let mut $b = {start}; ")), place: seen.clone() });
        generator.insert(&mut body, Statement::new(format!("{{ {update} }}")));
        generator.insert(&mut body, Statement::new(fill(reader)));
    }
    if generator.random.random_bool(0.1) {
        generator.insert(&mut body, Statement::new("if i == n - 900 { break; }".to_owned()));
    }
    let root: Statement =
        Statement { body, ..Statement::new(generator.pick(&RULES["loop"][..PLAIN_LOOPS]).to_owned()) };
    Program { seed, options: vec!["pure".to_owned()], variables, root, is_thrifty: true }
}
