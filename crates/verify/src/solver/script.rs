//! A question in SMT-LIB.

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
