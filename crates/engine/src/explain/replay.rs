//! Runs the faulty groups again, unoptimised, to see their variables at the moment of each fault.

use crate::exec::{Probe, Worker};
use crate::fault::{Detail, Fault};
use crate::launch::{Attempt, Plan, Stop};
use crate::memory::UndoLog;
use crate::program::Habits;
use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// Values are a help, and not worth a longer wait.
const BUDGET: Duration = Duration::from_secs(2);

/// The names and values of the variables on the line of each fault. Memory is left as it was found.
pub(super) fn values(attempt: &Attempt, faults: &[&Fault], logs: &[UndoLog]) -> Vec<Vec<(String, String)>> {
    let launch = attempt.plan.launch;
    let shows_in_a_step = |fault: &&&Fault| !matches!(fault.detail, Detail::Hang(_) | Detail::Divergence(_));
    let wanted: Vec<&Fault> = faults.iter().filter(shows_in_a_step).copied().collect();
    if wanted.is_empty() || attempt.was_interrupted.load(Ordering::Relaxed) {
        return Vec::new();
    }
    let Ok(plan) = Plan::new(launch, &launch.kernel.program.plain, launch.kernel.plain_code()) else {
        return Vec::new();
    };
    let mut replay = Attempt::new(&plan, attempt.host, &Habits { updates_anything: true, ..Habits::default() }, false);
    replay.is_replay = true;
    let mut worker = Worker::new(&replay);
    worker.probes = wanted
        .iter()
        .map(|fault| Probe { key: fault.key, group: fault.group, item: fault.item, values: None })
        .collect();

    let redo: Vec<UndoLog> = logs.iter().map(UndoLog::present).collect();
    logs.iter().for_each(UndoLog::restore);
    let started = Instant::now();
    for groups in groups_involved(attempt, &wanted) {
        worker.run(groups, &mut |worker, _| {
            worker.printed.clear();
            if started.elapsed() > BUDGET {
                worker.attempt.stop(Stop::Abandoned);
            }
        });
    }
    worker.undo.restore();
    redo.iter().for_each(UndoLog::restore);

    let found = |fault: &&Fault| worker.probes.iter().find(|probe| probe.key == fault.key)?.values.clone();
    faults.iter().map(|fault| found(fault).unwrap_or_default()).collect()
}

fn groups_involved(attempt: &Attempt, faults: &[&Fault]) -> Vec<Range<u64>> {
    if attempt.may_groups_communicate() {
        return std::iter::once(0..attempt.plan.schedule.groups).collect();
    }
    let groups: std::collections::BTreeSet<u64> = faults.iter().map(|fault| fault.group).collect();
    groups.into_iter().map(|group| group..group + 1).collect()
}
