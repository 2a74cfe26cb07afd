//! Reads the files in `grammar/`, which describe their own format.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Carried variables, and the ways to update them.
pub struct Class {
    /// `I`, `F`, `W` or `B`.
    pub ty: char,
    pub variables: Vec<Declaration>,
    /// What the user must vouch for.
    pub option: Option<&'static str>,
    /// What is shown for its one variable, if that is not the variable itself.
    pub shown: Option<&'static str>,
    pub updates: Vec<&'static str>,
}

pub struct Declaration {
    /// Such as `$a`.
    pub name: &'static str,
    /// Its type, if other code may read it.
    pub readable: Option<char>,
    pub start: &'static str,
}

/// Each heading, without its `@`, and the lines under it.
fn sections(text: &'static str) -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    text.split("\n\n").filter_map(|paragraph: &str| {
        let mut lines = paragraph.lines().filter(|line: &&str| !line.starts_with('#'));
        Some((&lines.next()?[1..], lines.collect()))
    })
}

fn class(ty: char, lines: &[&'static str]) -> Class {
    let mut class: Class = Class { ty, variables: Vec::new(), option: None, shown: None, updates: Vec::new() };
    for &line in lines {
        if let Some(option) = line.strip_prefix("! ") {
            class.option = Some(option);
        } else if let Some(shown) = line.strip_prefix("> ") {
            class.shown = Some(shown);
        } else if let Some((name, rest)) = line.split_once(": ").filter(|(name, _)| name.len() == 2) {
            let readable: Option<char> = rest.replace('T', &ty.to_string()).chars().next().filter(|&c: &char| c != '_');
            class.variables.push(Declaration { name, readable, start: &rest["T = ".len()..] });
        } else {
            class.updates.push(line);
        }
    }
    class
}

pub static RULES: LazyLock<BTreeMap<&str, Vec<&str>>> =
    LazyLock::new(|| sections(include_str!("../grammar/expressions.txt")).collect());

pub static CLASSES: LazyLock<Vec<Class>> = LazyLock::new(|| {
    let of_each_type = |(heading, lines): (&'static str, Vec<&'static str>)| {
        heading.split(' ').skip(1).flat_map(str::chars).map(move |ty: char| class(ty, &lines))
    };
    sections(include_str!("../grammar/classes.txt")).flat_map(of_each_type).collect()
});
