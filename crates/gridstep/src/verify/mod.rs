//! `gridstep verify` and `gridstep run --verify`.

mod launches;
mod request;
mod saving;
mod values;
mod verifier;

pub use launches::{Launches, are_alike};
pub use request::Arguments;
pub use verifier::Verifier;

use crate::options::Options;
use crate::run::Outputs;
use anyhow::{Result, bail};
use gridstep_report::Finding;
use gridstep_verify::Verdict;
use request::Request;
use verifier::tell;

const REFUTED: u8 = 1;
const UNKNOWN: u8 = 3;

pub fn run(arguments: Arguments) -> Result<u8> {
    let mut verifier = Verifier::new(arguments.timeout, arguments.strict_races)?;
    let Request { module, source, settings, proves_bounds } = arguments.read()?;
    let mut options = Options::default();
    (options.json, options.sarif) = (arguments.json, arguments.sarif);
    let (mut outputs, mut findings, mut status) = (Outputs::open(&options)?, Vec::<Finding>::new(), 0);
    outputs.begin()?;
    let mut contradictions = Vec::new();
    for setting in &settings {
        let name = &module.kernels[setting.kernel].name;
        let (found, conclusion) = match verifier.verify(&module, setting, proves_bounds)? {
            Verdict::Proved(proof) => (Vec::new(), verifier::proved(name, &verifier::shape(&module, setting), &proof)),
            Verdict::Refuted(mut example) => {
                // Only the first can have the name that was asked for.
                let wanted = arguments.save.as_deref().filter(|_| status != REFUTED);
                let conclusion = saving::present(&mut example, (&module, setting), &source.clone().into(), wanted);
                status = REFUTED;
                (example.findings, conclusion)
            }
            Verdict::Unknown(warnings) => {
                status = if status == REFUTED { REFUTED } else { UNKNOWN };
                (warnings, verifier::unknown(name))
            }
            Verdict::Contradictory(place) => {
                contradictions.push(format!("no input of `{name}` meets the precondition at {place}"));
                continue;
            }
        };
        found.iter().for_each(verifier::show);
        findings.extend(found);
        tell(&conclusion);
    }
    outputs.finish(&findings.iter().collect::<Vec<_>>())?;
    if !contradictions.is_empty() {
        bail!(
            "{}: it contradicts itself, an earlier one, or the sizes and values given; correct one of them",
            contradictions.join(", and ")
        );
    }
    Ok(status)
}
