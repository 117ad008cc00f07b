//! Turns what was observed of a launch into the source's terms.

use super::{profile, walk};
use crate::exec::Observed;
use crate::launch::Plan;
use gridstep_ir::debug::File;
use gridstep_ir::{DebugInfo, Loc};
use gridstep_report::observations::{Interest, Observation, SourceLine};
use std::collections::BTreeMap;

/// The text of each line, found once.
pub(super) struct Lines<'a> {
    debug: &'a DebugInfo,
    texts: BTreeMap<File, Vec<&'a str>>,
}

impl Lines<'_> {
    pub fn at(&mut self, loc: Loc) -> SourceLine {
        let at = self.debug.position(loc);
        let file = &self.debug.files[at.file];
        let texts =
            self.texts.entry(at.file).or_insert_with(|| file.text.as_deref().unwrap_or_default().lines().collect());
        let source = texts.get(at.line as usize - 1).map_or("", |text| text.trim()).to_owned();
        SourceLine { file: file.path.clone(), line: at.line, source }
    }
}

pub(crate) fn describe(plan: &Plan, interest: Interest, observed: Observed) -> Observation {
    let lines = &mut Lines { debug: &plan.module.debug, texts: BTreeMap::new() };
    match interest {
        Interest::WorkItem(id) => Observation::WorkItem(walk::describe(plan, lines, &observed, id)),
        Interest::Profile => Observation::Profile(profile::describe(plan, lines, &observed)),
    }
}
