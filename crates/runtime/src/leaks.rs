//! Memory that was never released, once for each place that created it.

use crate::{Allocated, device, lock, misuse, sink};
use gridstep_engine::History;
use gridstep_report::words::counted;
use gridstep_report::{Finding, Id, Kind, Location, Role};
use std::collections::BTreeMap;

pub(crate) fn report_leaks() {
    report_allocations();
    report_heap();
}

/// The message and the label.
fn wording(count: u64, bytes: u64, noun: &str) -> (String, String) {
    let (verb, sum) = if count == 1 { ("was", "") } else { ("were", " in all") };
    (format!("{} created here {verb} never released", counted(count, noun)), format!("{}{sum}", counted(bytes, "byte")))
}

fn report_allocations() {
    let all = lock(&device().allocations).all();
    let mut by_place: BTreeMap<_, Vec<&Allocated>> = BTreeMap::new();
    all.iter()
        .filter(|known| known.is_leak())
        .for_each(|leak| by_place.entry(leak.created.return_addresses()).or_default().push(leak));
    let mut groups: Vec<_> = by_place.into_values().collect();
    groups.sort_by_key(|leaks| leaks[0].address);
    for leaks in groups {
        let (count, bytes) = (leaks.len() as u64, leaks.iter().map(|leak| leak.size).sum());
        let (message, label) = wording(count, bytes, leaks[0].noun());
        sink::report_once(Finding { count, ..misuse::about(Kind::Leak, &leaks[0].created, "", message, label) });
    }
}

/// What kernels allocated with `malloc` or `new`.
fn report_heap() {
    let mut by_place = BTreeMap::new();
    for (at, size) in gridstep_engine::clear_heap() {
        let (_, count, bytes) = by_place.entry((at.file.clone(), at.line, at.column)).or_insert((at, 0, 0));
        (*count, *bytes) = (*count + 1, *bytes + size);
    }
    for (place, (at, count, bytes)) in by_place {
        let (message, label) = wording(count, bytes, "heap block");
        let locations = vec![Location { role: Role::Created, ..at }.labelled(label)];
        sink::report_once(Finding { count, ..Finding::new(Kind::Leak, Id::of(Kind::Leak, place), message, locations) });
    }
}
