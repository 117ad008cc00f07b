//! A question in SMT-LIB, and the values in its answer.

pub(super) struct Script {
    pub text: String,
    /// The names whose values to ask for.
    pub wanted: Vec<String>,
}

/// Shared terms are bound with `let`, since Debian's z3 takes time for all that lies beneath each `define-fun`.
#[derive(Default)]
pub(super) struct Draft {
    declarations: String,
    bindings: String,
    depth: usize,
    conditions: Vec<String>,
    wanted: Vec<String>,
}

impl Draft {
    pub fn declare(&mut self, name: &str, sort: &str) {
        self.declarations += &format!("(declare-const {name} {sort})\n");
    }

    pub fn bind(&mut self, name: &str, expression: &str) {
        self.bindings += &format!("(let (({name} {expression}))\n");
        self.depth += 1;
    }

    pub fn require(&mut self, condition: String) {
        self.conditions.push(condition);
    }

    pub fn want(&mut self, expression: &str, sort: &str) {
        let name = format!("wanted{}", self.wanted.len());
        self.declare(&name, sort);
        self.require(format!("(= {name} {expression})"));
        self.wanted.push(name);
    }

    pub fn finish(self, tactic: &str) -> Script {
        let Self { declarations, bindings, depth, conditions, wanted } = self;
        let (all, ends) = (conditions.join("\n"), ")".repeat(depth));
        Script {
            text: format!("{declarations}(assert {bindings}(and true {all}){ends})\n(check-sat-using {tactic})"),
            wanted,
        }
    }
}

/// Reads the reply to `get-value`, in which each name comes before its value.
pub(super) fn parse_values(reply: &str) -> Option<Vec<i128>> {
    let (mut values, mut sign) = (Vec::new(), 1);
    for word in reply.split(['(', ')', ' ', '\n']) {
        let vector = |digits: &str, each: u32| {
            let spare = 128u32.checked_sub(digits.len() as u32 * each)?;
            Some((u128::from_str_radix(digits, 1 << each).ok()? as i128) << spare >> spare)
        };
        let value = match word.split_at_checked(2) {
            _ if word == "-" => {
                sign = -1;
                continue;
            }
            Some(("#x", digits)) => vector(digits, 4)?,
            Some(("#b", digits)) => vector(digits, 1)?,
            _ if word.starts_with(|first: char| first.is_ascii_digit()) => word.parse().ok()?,
            _ => continue,
        };
        values.push(std::mem::replace(&mut sign, 1) * value);
    }
    Some(values)
}
