//! A generated function, in pieces that can be taken out.

use crate::{hide, respell};

/// Code whose holes `BODY` and `OTHER`, if it has them, stand for more statements.
#[derive(Clone)]
pub struct Statement {
    pub text: String,
    pub body: Vec<Statement>,
    pub other: Vec<Statement>,
}

#[derive(Clone)]
pub struct Variable {
    /// The statements that declare it.
    pub declaration: String,
    pub place: String,
}

#[derive(Clone)]
pub struct Program {
    /// The same seed gives the same program.
    pub seed: u64,
    pub options: Vec<String>,
    pub variables: Vec<Variable>,
    /// Its text has `LOOP` before a loop, or `CHAIN` before a statement with a chain.
    pub root: Statement,
    /// Whether rustc is spared the other spelling, and the program too if the macro refuses it. It then runs on one input
    /// of each length.
    pub is_thrifty: bool,
}

const SIGNATURE: &str = "(input: &Input) -> Result<String, String>";
const PROLOGUE: &str =
    "let (n, limit, scale, ints, xs, words, keys, flags) = input.parts(); let mut o = ints.to_vec();";

/// What the option `pure` stands for, where a program calls them.
const PURE: [&str; 5] = ["checked", "clamp", "compose", "fold", "mix"];

impl Statement {
    pub fn new(text: String) -> Self {
        Self { text, body: Vec::new(), other: Vec::new() }
    }

    pub fn render(&self) -> String {
        let all = |statements: &[Self]| statements.iter().map(Self::render).collect::<Vec<String>>().join(" ");
        self.text.replace("OTHER", &all(&self.other)).replace("BODY", &all(&self.body))
    }
}

impl Program {
    /// The function on one line. The mark makes it an error to leave the loop sequential.
    fn function(&self, name: &str, mark: &str) -> String {
        let declarations: String = self.variables.iter().map(|variable: &Variable| &*variable.declaration).collect();
        let places: String =
            self.variables.iter().map(|variable: &Variable| format!("&{}, ", variable.place)).collect();
        let root: String = self.root.render().replace("LOOP", &format!("{mark} 'each:")).replace("CHAIN", mark);
        let last: &str = if self.root.text.contains("o.") { "&o" } else { "" };
        let body: String = root.replace("SHOW", &format!("show(&[{places}])"));
        format!("fn {name}{SIGNATURE} {{ {PROLOGUE} {declarations} {body} Ok(show(&[{places}{last}])) }}")
    }

    pub fn plain(&self, name: &str) -> String {
        self.function(name, "")
    }

    pub fn annotated(&self, name: &str) -> String {
        let function = self.function(name, "#[reduce]");
        let called = Vec::from_iter(PURE.into_iter().filter(|name| function.contains(&format!("{name}("))));
        let spelled = |option: &String| match option.as_str() {
            "pure" => (!called.is_empty()).then(|| format!("pure({})", called.join(", "))),
            _ => Some(option.clone()),
        };
        format!("#[parallel_reduce({})] {function}", Vec::from_iter(self.options.iter().filter_map(spelled)).join(", "))
    }

    /// The annotated function in another spelling.
    pub fn respelled(&self, name: &str) -> String {
        let function = self.annotated(name);
        respell::respelled(&function, self.seed).unwrap_or(function)
    }

    /// Whether its twin has helpers or fewer bounds. Such a twin may be taken where this is refused: it may have no mark, and a
    /// call counts as costly.
    pub fn is_hidden(&self) -> bool {
        // The macro leaves the calls that these options describe as they are, and a shadowed function cannot be moved.
        self.seed % 5 < 3
            && !self.root.text.contains("let mix")
            && !["custom", "per_block", "exact"].iter().any(|option| self.has_option(option))
    }

    /// What is compiled beside the annotated function. By the seed, it is respelled, has helpers, or has lost bounds.
    pub fn twin(&self, name: &str) -> String {
        let function = self.annotated(name);
        match self.seed % 5 {
            _ if !self.is_hidden() => respell::respelled(&function, self.seed),
            0 => hide::unbounded(&function.replace("#[reduce]", "")),
            _ => hide::in_helpers(&function, self.seed),
        }
        .unwrap_or(function)
    }

    /// Requires that the two spellings have one plan, and that no pass breaks the IR. Says whether a loop is taken.
    pub fn compare_plans(&self) -> Result<bool, String> {
        let (first, second) = (respell::plans(&self.annotated("f"))?, respell::plans(&self.respelled("f"))?);
        let is_taken = first.iter().any(Option::is_some);
        let taken = |plans: Vec<Option<String>>| {
            let mut taken = Vec::from_iter(plans.into_iter().flatten().filter(|plan| plan != respell::FED));
            taken.sort_unstable();
            taken
        };
        let (first, second) = (taken(first), taken(second));
        if first == second { Ok(is_taken) } else { Err(format!("the plans differ: {first:?} and {second:?}")) }
    }

    /// Whether its loop is planned as an affine nest.
    pub fn is_tiled(&self) -> bool {
        respell::plans(&self.annotated("f"))
            .is_ok_and(|plans| plans.iter().flatten().any(|plan| plan.starts_with("plain")))
    }

    pub fn is_fed(&self) -> bool {
        respell::plans(&self.annotated("f")).is_ok_and(|plans| plans.iter().flatten().any(|plan| plan == respell::FED))
    }

    pub fn has_option(&self, start: &str) -> bool {
        self.options.iter().any(|option: &String| option.starts_with(start))
    }
}
