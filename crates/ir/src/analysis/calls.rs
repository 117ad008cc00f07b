//! Who calls whom.

use crate::{Func, Module, SecondaryMap};

/// The functions that some roots can reach.
pub struct CallGraph {
    /// Callees come before their callers, except within a cycle.
    pub bottom_up: Vec<Func>,
    callees: SecondaryMap<Func, Vec<Func>>,
    has_cycle: bool,
}

impl CallGraph {
    pub fn new(module: &Module, roots: impl IntoIterator<Item = Func>) -> Self {
        let mut graph = Self { bottom_up: Vec::new(), callees: SecondaryMap::new(), has_cycle: false };
        let mut entered: SecondaryMap<Func, bool> = SecondaryMap::new();
        let mut left: SecondaryMap<Func, bool> = SecondaryMap::new();
        let mut stack: Vec<(Func, bool)> = roots.into_iter().map(|root| (root, false)).collect();
        while let Some((func, leaving)) = stack.pop() {
            if leaving {
                left[func] = true;
                graph.bottom_up.push(func);
            } else if std::mem::replace(&mut entered[func], true) {
                graph.has_cycle |= !left[func];
            } else {
                let mut callees: Vec<Func> = module.functions[func].callees().collect();
                callees.sort();
                callees.dedup();
                stack.push((func, true));
                stack.extend(callees.iter().map(|&callee| (callee, false)));
                graph.callees[func] = callees;
            }
        }
        graph
    }

    pub fn callees(&self, func: Func) -> &[Func] {
        &self.callees[func]
    }

    pub fn is_recursive(&self, func: Func) -> bool {
        let mut seen: SecondaryMap<Func, bool> = SecondaryMap::new();
        let mut pending = if self.has_cycle { self.callees[func].clone() } else { Vec::new() };
        while let Some(callee) = pending.pop() {
            if !std::mem::replace(&mut seen[callee], true) {
                pending.extend(&self.callees[callee]);
            }
        }
        seen[func]
    }
}
