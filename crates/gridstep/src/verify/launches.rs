//! `gridstep run --verify`: the distinct launches that a program has made.

use super::saving::{self, Provenance};
use super::verifier::{self, Verifier, tell};
use anyhow::Result;
use gridstep_channel::Message;
use gridstep_channel::setting::{Origin, Setting};
use gridstep_ir::Module;
use gridstep_report::{Finding, Id, Kind, Location, Role};
use gridstep_verify::{Proof, Verdict};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

#[derive(Default)]
pub struct Launches {
    programs: HashMap<u64, (String, Option<Origin>)>,
    seen: HashSet<(u64, Setting)>,
    /// In the order of their first launches.
    kernels: Vec<Launched>,
}

struct Launched {
    program: u64,
    kernel: usize,
    /// Each with the host's call.
    launches: Vec<(Setting, Vec<Location>)>,
}

/// Whether they tell of one fault, though the inputs differ.
pub fn are_alike(a: &Finding, b: &Finding) -> bool {
    let places = |finding: &Finding| {
        let own = finding.locations.iter().filter(|at| matches!(at.role, Role::Fault | Role::Other));
        own.map(|at| (at.file.clone(), at.line, at.column)).collect::<HashSet<_>>()
    };
    a.kind == b.kind && places(a) == places(b)
}

fn contradiction(kernel: &str, place: Location) -> Finding {
    let id = Id::of(Kind::Assertion, (kernel, place.to_string()));
    let message = "a precondition cannot hold in this launch".to_owned();
    Finding {
        kernel: Some(kernel.to_owned()),
        help: Some("correct it, or the launch's sizes and arguments".to_owned()),
        ..Finding::new(Kind::Assertion, id, message, vec![place.labelled("")])
    }
}

impl Launches {
    pub fn receive(&mut self, message: Message) {
        match message {
            Message::Program { key, text, origin } => _ = self.programs.insert(key, (text, origin)),
            Message::Distinct { program, setting, call } if self.seen.insert((program, setting.clone())) => {
                let kernel = setting.kernel;
                match self.kernels.iter_mut().find(|known| (known.program, known.kernel) == (program, kernel)) {
                    Some(known) => known.launches.push((setting, call)),
                    None => self.kernels.push(Launched { program, kernel, launches: vec![(setting, call)] }),
                }
            }
            _ => {}
        }
    }

    pub fn verify(self, mut verifier: Verifier, report: &mut dyn FnMut(Finding)) {
        // These were passed on to the program, which has ended.
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
            let _ = signal_hook::flag::register_conditional_default(signal, Arc::new(AtomicBool::new(true)));
        }
        let mut modules = HashMap::new();
        for launched in &self.kernels {
            let Some((text, origin)) = self.programs.get(&launched.program) else { continue };
            let outcome = match modules.entry(launched.program).or_insert_with(|| gridstep_ir::text::parse(text)) {
                Ok(module) => launched.verify(&mut verifier, module, origin.as_ref(), report),
                Err(error) => Err(anyhow::anyhow!("{error}")),
            };
            tell(&outcome.unwrap_or_else(|error| {
                format!("warning: a kernel is unknown, as it could not be verified: {error:#}")
            }));
        }
    }
}

impl Launched {
    /// Stops at the first launch that is refuted, or once those that are unknown have used up the time limit.
    fn verify(
        &self,
        verifier: &mut Verifier,
        module: &Module,
        origin: Option<&Origin>,
        report: &mut dyn FnMut(Finding),
    ) -> Result<String> {
        let (name, mut doubted_since) = (&module.kernels[self.kernel].name, None);
        let mut all = Proof { assumptions: Vec::new(), covers_bounds: true };
        for (setting, call) in &self.launches {
            let mut report = |mut finding: Finding| {
                finding
                    .notes
                    .extend(Location::describe_call(call, Role::Launched).map(|place| format!("launched {place}")));
                finding.locations.extend(call.iter().cloned());
                report(finding);
            };
            let started = Instant::now();
            match verifier.verify(module, setting, false)? {
                Verdict::Proved(Proof { assumptions, covers_bounds }) => {
                    all.covers_bounds &= covers_bounds;
                    for text in assumptions {
                        if !all.assumptions.contains(&text) {
                            all.assumptions.push(text);
                        }
                    }
                }
                Verdict::Refuted(mut example) => {
                    let conclusion = saving::present(
                        &mut example,
                        (module, setting),
                        &Provenance::of(module, self.kernel, origin),
                        None,
                    );
                    example.findings.into_iter().for_each(report);
                    return Ok(conclusion);
                }
                Verdict::Unknown(warnings) => {
                    warnings.into_iter().for_each(report);
                    if doubted_since.get_or_insert(started).elapsed() >= verifier.time_limit {
                        break;
                    }
                }
                Verdict::Contradictory(place) => {
                    report(contradiction(name, place));
                    return Ok(format!("error: `{name}` cannot be verified, since its preconditions cannot hold"));
                }
            }
        }
        let launches = match &self.launches[..] {
            [(only, _)] => verifier::shape(module, only),
            several => format!("{} distinct launches", several.len()),
        };
        Ok(if doubted_since.is_some() { verifier::unknown(name) } else { verifier::proved(name, &launches, &all) })
    }
}
