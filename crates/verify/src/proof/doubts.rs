//! Words for what stands between a kernel and its proof.

use super::{Case, Concern, Prover};
use crate::terms::{Role, Term};
use gridstep_ir::{Loc, Op};
use gridstep_report::{self as report, Finding, Id, Kind, Location};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reason {
    OutOfTime,
    /// The solver sees a way, but the engine caught nothing on the inputs that it gave.
    NotCaught,
    /// The same, and that way needs a very large argument.
    OnlyWhenLarge,
}

pub(super) struct Doubt {
    pub case: Case,
    pub reason: Reason,
}

/// "`a`, `b` and `c`".
pub(super) fn listed(names: &[&str]) -> String {
    let mut quoted: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    let last = quoted.pop().unwrap_or_default();
    if quoted.is_empty() { last } else { format!("{} and {last}", quoted.join(", ")) }
}

impl Prover<'_> {
    pub(super) fn location(&self, loc: Loc) -> Location {
        gridstep_engine::leading_location(&self.task.module.debug, &[loc])
    }

    /// The message, and a label for each of the case's places.
    fn question(&self, concern: &Concern, reason: Reason) -> (String, Vec<String>) {
        let trace = self.trace;
        let name = |object: Option<usize>| &trace.objects[object.unwrap_or(0)].name;
        let verb = |index: usize| if trace.accesses[index].writes { "writes" } else { "reads" };
        match concern {
            &Concern::Race { accesses: [earlier, later], .. } => (
                format!("cannot tell whether these accesses to `{}` race", name(Some(trace.accesses[later].object))),
                vec![format!("one work-item {} here", verb(later)), format!("another {} here", verb(earlier))],
            ),
            &Concern::Fault { kind, object } => {
                let question = match kind {
                    Kind::BarrierDivergence => "work-items meet at the same barriers".to_owned(),
                    Kind::Assertion => "this assertion holds".to_owned(),
                    Kind::DivisionByZero => "this divisor can be zero".to_owned(),
                    Kind::NullPointer => "this pointer can be null".to_owned(),
                    _ => format!("this access stays within `{}`", name(object)),
                };
                (format!("cannot tell whether {question}"), vec![String::new()])
            }
            Concern::Obstacle(what) if reason == Reason::OutOfTime => {
                (format!("ran out of time on {what}"), vec![String::new()])
            }
            Concern::Obstacle(what) => (format!("the verifier does not support {what}"), vec![String::new()]),
        }
    }

    pub(super) fn describe(&self, Doubt { case, reason }: &Doubt) -> Finding {
        let (trace, kernel) = (self.trace, &self.task.module.kernels[self.task.setting.kernel]);
        let (message, labels) = self.question(&case.concern, *reason);
        let roles = [report::Role::Fault, report::Role::Other];
        let place =
            |((&loc, label), role): ((&Loc, String), _)| Location { role, ..self.location(loc).labelled(label) };
        let mut locations: Vec<Location> = case.locs.iter().zip(labels).zip(roles).map(place).collect();
        if locations.is_empty() {
            let start = self.task.module.functions[kernel.function]
                .insts()
                .map(|inst| inst.loc)
                .find(|&loc| loc != Loc::default());
            locations.push(self.location(start.unwrap_or_default()));
        }
        let present = self.terms.within(&[case.formula]);
        let symbols: Vec<_> = present.iter().filter_map(|&term| self.terms.symbol_of(term)).collect();
        let vague =
            trace.vague_loops.iter().find(|own| own.variables.iter().any(|variable| symbols.contains(variable)));
        let in_loop =
            vague.map(|own| self.location(own.loc).labelled("a variable of this loop follows no known pattern"));
        locations.extend(in_loop.map(|at| Location { role: report::Role::Also, ..at }));

        let id = Id::of(
            Kind::Undecided,
            (&kernel.name, &message, locations.iter().map(|at| (&at.file, at.line, at.column)).collect::<Vec<_>>()),
        );
        let mut finding = Finding::new(Kind::Undecided, id, message, locations);
        let cause = match (reason, &case.concern) {
            (Reason::OutOfTime, _) => format!("the time limit of {:?} ran out", self.task.time_limit),
            (_, Concern::Obstacle(_)) => "the inputs that were run showed no fault".to_owned(),
            (Reason::NotCaught, _) => {
                "the solver cannot rule it out, but the inputs that it gave ran without that fault".to_owned()
            }
            (Reason::OnlyWhenLarge, _) => {
                "only a very large argument could bring it about, and a run with one did not".to_owned()
            }
        };
        finding.notes = vec![format!("in kernel `{}`", kernel.name), cause];
        (finding.kernel, finding.help) =
            (Some(kernel.name.clone()), Some(self.advice(case, *reason, &present, vague.is_some())));
        finding
    }

    fn advice(&self, case: &Case, reason: Reason, present: &[Term], has_vague_loop: bool) -> String {
        let parameters = &self.task.module.kernels[self.task.setting.kernel].parameters;
        let scalars = self.trace.scalars.iter().filter(|scalar| !scalar.is_float && present.contains(&scalar.value));
        let mut names: Vec<&str> = scalars.map(|scalar| &parameters[scalar.piece.parameter].name[..]).collect();
        names.dedup();
        let bound_them = names.first().map(|first| {
            format!("give {} a value with --arg, or a limit as in `__requires({first} <= 4096)`", listed(&names))
        });
        let hands_off = self
            .task
            .module
            .functions
            .values()
            .flat_map(|function| function.insts())
            .any(|inst| matches!(inst.op, Op::Fence(_)));
        let reads = self.terms.depend_on(&[case.formula], |role| matches!(role, Role::Content { .. } | Role::Opaque));
        match (reason, &case.concern, bound_them) {
            (Reason::OutOfTime, _, Some(advice)) => format!("raise the time limit, or {advice}"),
            (Reason::OutOfTime, _, None) => "raise the time limit, or verify a smaller launch".to_owned(),
            (_, Concern::Obstacle(_), _) => "`gridstep run` checks such code, for the inputs that it is given".to_owned(),
            (Reason::OnlyWhenLarge, _, Some(advice)) => advice,
            (_, Concern::Race { .. }, _) if hands_off => {
                "only barriers order accesses in a proof; `gridstep run` also checks hand-offs through fences and atomics".to_owned()
            }
            _ if has_vague_loop => "say what holds in every turn of the loop with `__invariant`, in its condition".to_owned(),
            _ if reads => "this hangs on values from memory or from other work-items; say what holds of them with `__assume`".to_owned(),
            (_, _, Some(advice)) => advice,
            _ => "say what holds here with `__assume`; floating-point results can be anything in a proof".to_owned(),
        }
    }
}
