//! The wording of races between commands, and between a command and the host.

use super::lent::Intrusion;
use super::races::{Clash, Touch};
use crate::{Allocation, HostCall};
use gridstep_report::words::counted;
use gridstep_report::{Finding, Id, Kind, Location, Role};
use std::ops::Range;

fn verb(writes: bool) -> &'static str {
    if writes { "writes" } else { "reads" }
}

/// A race is identified by its lines.
fn race(message: String, locations: Vec<Location>, notes: Vec<String>, help: &str) -> Finding {
    let mut places: Vec<_> =
        locations.iter().filter(|at| at.role != Role::Created).map(|at| (&at.file, at.line, &at.function)).collect();
    places.sort();
    let id = Id::of(Kind::HostRace, places);
    Finding { notes, help: Some(help.to_owned()), ..Finding::new(Kind::HostRace, id, message, locations) }
}

impl Touch {
    /// The call's frames, the kernel's access if it is one, and notes on them.
    fn locate(&self, call: &HostCall, role: Role) -> (Vec<Location>, Vec<String>) {
        let verb = verb(self.writes);
        let Some((kernel, site)) = &self.site else {
            return call.quoted(role, format!("this command {verb} the bytes"));
        };
        let (mut locations, notes) =
            call.quoted(role, format!("kernel `{}` {verb} the bytes", kernel.signature().name));
        let role = if role == Role::Call { Role::Fault } else { Role::Other };
        let access = Location { role, ..kernel.site_location(*site) };
        locations.push(access.labelled(format!("the kernel {verb} them here")));
        (locations, notes)
    }

    /// What the program's author would call the command.
    fn name(&self, call: &HostCall) -> String {
        match &self.site {
            Some((kernel, _)) if call.has_streams() || call.is_from_sycl() => {
                format!("kernel `{}`", kernel.signature().name)
            }
            _ => format!("`{}`", call.name()),
        }
    }

    /// "bytes 0 to 127 of a 128-byte buffer created at host.c:12"
    fn describe(&self, addresses: &Range<u64>) -> (String, Vec<Location>) {
        let Some(allocated) = &self.allocated else {
            return (format!("{} of the host's memory", counted(addresses.end - addresses.start, "byte")), Vec::new());
        };
        let [first, past] = [addresses.start, addresses.end].map(|at| at.wrapping_sub(allocated.backing) as i64);
        let (text, locations) = allocated.describe();
        (format!("bytes {first} to {} of {text}", past - 1), locations)
    }

    /// Takes the command's call, the host's own access, and the address in the process that both touch.
    pub fn race_with_host(
        &self,
        call: &HostCall,
        (host, host_writes): (&HostCall, bool),
        memory: &Allocation,
        at: u64,
    ) -> Finding {
        let verb = verb(host_writes);
        let (mut locations, mut notes) = host.quoted(Role::Call, format!("the host {verb} the bytes"));
        let (others, other_notes) = self.locate(call, Role::OtherCall);
        let (description, created) = memory.allocated.describe();
        locations.extend(others.into_iter().chain(created));
        notes.extend(other_notes);
        notes.dedup();
        notes.push(format!("both touch byte {} of {description}", at - memory.allocated.backing));
        let user = if self.site.is_some() { "a kernel".to_owned() } else { format!("`{}`", call.name()) };
        let (sort, help) = match call.is_from_sycl() {
            true => ("shared", "wait for the queue, or for the command's event, first"),
            false => ("managed", "synchronise with the device, the stream or an event first"),
        };
        race(format!("the host {verb} {sort} memory that {user} may still be using"), locations, notes, help)
    }
}

impl Clash {
    pub fn finding(&self) -> Finding {
        let Self { earlier: (earlier_call, earlier), later: (call, later), addresses } = self;
        let (mut locations, mut notes) = later.locate(call, Role::Call);
        let (others, other_notes) = earlier.locate(earlier_call, Role::OtherCall);
        let (memory, created) = if later.allocated.is_some() { later } else { earlier }.describe(addresses);
        locations.extend(others.into_iter().chain(created));
        notes.extend(other_notes.into_iter().chain([format!("both touch {memory}")]));
        notes.dedup();
        let (first, second) = (earlier.name(earlier_call), later.name(call));
        let help = if call.has_streams() {
            "record an event after the first and make the second's stream wait for it, or put both in one stream"
        } else if call.is_from_sycl() {
            "make the second depend on the first one's event, wait for that, or use an in-order queue"
        } else {
            "put the first command's event in the second one's wait list, or finish its queue first; \
             a flush orders nothing"
        };
        race(format!("{first} and {second} touch the same memory, and nothing orders them"), locations, notes, help)
    }
}

impl Intrusion {
    /// `wait` is the call at which the host came to be ordered after the command.
    pub fn finding(&self, wait: &HostCall) -> Finding {
        let Self { call, touch, addresses } = self;
        let (mut locations, mut notes) = touch.locate(call, Role::Call);
        let (memory, created) = touch.describe(addresses);
        let waited = wait.locations(Role::OtherCall);
        let until =
            Location::describe_call(&waited, Role::OtherCall).map_or(String::new(), |place| format!(" {place}"));
        notes.push(format!(
            "the host changed or freed {memory} after this call, and before it waited for the command{until}"
        ));
        locations.extend(waited.into_iter().chain(created));
        let help = match call.has_streams() {
            true => "synchronise with the stream or an event before touching the memory",
            false => "wait for the command before touching its memory, or make the call blocking",
        };
        race(
            format!("the host changed memory that `{}` may still have been using", call.name()),
            locations,
            notes,
            help,
        )
    }
}
