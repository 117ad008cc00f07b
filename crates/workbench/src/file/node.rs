//! The values of a launch file, each with its line.

use crate::number::Number;
use gridstep_report::words::nearest;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// What is wrong with a launch file, and where.
#[derive(Debug)]
pub struct Problem {
    pub line: u32,
    pub text: String,
}

pub(crate) type Checked<T> = Result<T, Problem>;

pub(crate) struct Node {
    pub line: u32,
    pub value: Value,
}

pub(crate) enum Value {
    Number(Number),
    Text(String),
    List(Vec<Node>),
    /// In the file's order.
    Table(Vec<(String, Node)>),
}

impl std::fmt::Display for Problem {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}: {}", self.line, self.text)
    }
}

impl std::error::Error for Problem {}

impl Problem {
    /// Says which key or argument it is about.
    pub(crate) fn within(self, name: &str) -> Self {
        Self { text: format!("`{name}`: {}", self.text), ..self }
    }
}

/// The offsets of a text's line ends.
struct Lines(Vec<usize>);

impl Lines {
    fn at(&self, offset: usize) -> u32 {
        1 + self.0.partition_point(|&end| end < offset) as u32
    }

    fn table(&self, table: &DeTable) -> Value {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        Value::Table(entries.into_iter().map(|(key, value)| (key.get_ref().to_string(), self.node(value))).collect())
    }

    fn node(&self, given: &Spanned<DeValue>) -> Node {
        let value = match given.get_ref() {
            DeValue::Integer(whole) => match i128::from_str_radix(whole.as_str(), whole.radix()) {
                Ok(whole) => Value::Number(Number::Whole(whole)),
                Err(_) => Value::Number(Number::Real(f64::MAX)),
            },
            DeValue::Float(real) => Value::Number(Number::Real(real.as_str().parse().unwrap_or(f64::NAN))),
            &DeValue::Boolean(truth) => Value::Number(Number::Whole(truth.into())),
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Datetime(time) => Value::Text(time.to_string()),
            DeValue::Array(items) => Value::List(items.iter().map(|item| self.node(item)).collect()),
            DeValue::Table(table) => self.table(table),
        };
        Node { line: self.at(given.span().start), value }
    }
}

impl Node {
    pub fn parse(text: &str) -> Checked<Self> {
        let lines = Lines(text.match_indices('\n').map(|(offset, _)| offset).collect());
        let explain = |error: toml::de::Error| Problem {
            line: lines.at(error.span().map_or(0, |span| span.start)),
            text: error.message().to_owned(),
        };
        Ok(Self { line: 1, value: lines.table(DeTable::parse(text).map_err(explain)?.get_ref()) })
    }

    pub fn problem(&self, text: impl ToString) -> Problem {
        Problem { line: self.line, text: text.to_string() }
    }

    pub fn mismatch(&self, wanted: &str) -> Problem {
        self.problem(match &self.value {
            Value::Number(number) => format!("expected {wanted}, and found the number {number}"),
            Value::Text(text) => format!("expected {wanted}, and found the text {text:?}"),
            Value::List(items) => format!("expected {wanted}, and found a list of {}", items.len()),
            Value::Table(_) => format!("expected {wanted}, and found a table"),
        })
    }

    pub fn entries(&self) -> &[(String, Self)] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().iter().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    /// Reads a key that may be absent.
    pub fn read<'a, T>(&'a self, key: &str, read: impl FnOnce(&'a Self) -> Checked<T>) -> Checked<Option<T>> {
        self.get(key).map(|node| read(node).map_err(|problem| problem.within(key))).transpose()
    }

    /// `noun` is what a key is called.
    pub fn allow(&self, keys: &[&str], noun: &str) -> Checked<()> {
        match self.entries().iter().find(|(key, _)| !keys.contains(&&key[..])) {
            Some((key, node)) => Err(node.problem(match nearest(key, keys.iter().copied()) {
                Some(meant) => format!("unknown {noun} `{key}`; did you mean `{meant}`?"),
                None => format!("unknown {noun} `{key}`; remove it"),
            })),
            None => Ok(()),
        }
    }

    /// Refuses more than one of these keys.
    pub fn at_most_one(&self, keys: &[&str]) -> Checked<()> {
        match self.entries().iter().filter(|(key, _)| keys.contains(&&key[..])).collect::<Vec<_>>()[..] {
            [(first, _), (second, node), ..] => {
                Err(node.problem(format!("`{first}` and `{second}` exclude each other; remove one")))
            }
            _ => Ok(()),
        }
    }

    pub fn text(&self) -> Checked<&str> {
        if let Value::Text(text) = &self.value { Ok(text) } else { Err(self.mismatch("text in quotes")) }
    }

    pub fn number(&self) -> Checked<Number> {
        if let Value::Number(number) = self.value { Ok(number) } else { Err(self.mismatch("a number")) }
    }

    pub fn natural(&self) -> Checked<usize> {
        let whole = self.number()?.whole().and_then(|whole| usize::try_from(whole).ok());
        whole.ok_or_else(|| self.mismatch("a whole number from 0 up"))
    }

    pub fn positive(&self) -> Checked<usize> {
        self.natural().ok().filter(|&count| count != 0).ok_or_else(|| self.mismatch("a whole number above 0"))
    }

    /// A single value counts as a list of one.
    pub fn list<T>(&self, read: impl Fn(&Self) -> Checked<T>) -> Checked<Vec<T>> {
        if let Value::List(items) = &self.value { items.iter().map(read).collect() } else { Ok(vec![read(self)?]) }
    }

    pub fn choice<T: Copy>(&self, choices: &[(&str, T)]) -> Checked<T> {
        let word = self.text()?;
        let all = || choices.iter().map(|(name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        chosen.map(|&(_, value)| value).ok_or_else(|| self.mismatch(&format!("one of {}", all())))
    }
}
