//! The host's writes through a mapped pointer that does not allow them: one for reading, or one that was unmapped.
//!
//! The pointer leads to the object's own bytes, so here such a write arrives, where a GPU would lose it. A *seal* is a
//! hash of those bytes from when the host must leave them alone. The next command that uses the object compares it.

use super::Mapped;
use crate::{Allocation, HostCall, device, lock, misuse, sink};
use gridstep_engine::Storage;
use gridstep_report::{Finding, Kind, Location, Role};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use xxhash_rust::xxh3::Xxh3;

/// A larger mapping is not watched.
const MOST_SEALED_BYTES: u64 = 64 << 20;

static EXCUSES: AtomicU64 = AtomicU64::new(0);

pub(crate) struct Seal {
    /// Within the whole storage.
    mapped: Mapped,
    hash: u64,
    /// The one after which the host was not to write.
    call: HostCall,
    excuses: u64,
    /// Whether the unmapping has run, with no excuse since the hash was taken.
    is_binding: bool,
}

/// What is still mapped may have been changed with good right: by a command, or before a user event let it be unmapped.
pub(super) fn excuse_changes() {
    EXCUSES.fetch_add(1, SeqCst);
}

fn hash(storage: &Storage, mapped: Mapped) -> u64 {
    let (mut hasher, mut block) = (Xxh3::new(), [0; 4096]);
    for row in mapped.grid.rows(mapped.extent) {
        for start in row.clone().step_by(block.len()) {
            let len = block.len().min((row.end - start) as usize);
            storage.read(start, &mut block[..len]);
            hasher.update(&block[..len]);
        }
    }
    hasher.digest()
}

impl Allocation {
    /// Takes the place of any earlier seal.
    pub(super) fn seal(self: &Arc<Self>, mapped: Mapped, call: &HostCall) {
        let is_watched = device().settings.checks.contains(Kind::AccessViolation)
            && mapped.extent.iter().product::<u64>() <= MOST_SEALED_BYTES
            && !self.storage.is_host_memory()
            && self.sharing().is_none()
            && !gridstep_debug::is_attached();
        let (mut seal, excuses) = (lock(&self.root().seal), EXCUSES.load(SeqCst));
        let new = || Seal { mapped, hash: hash(&self.storage, mapped), call: call.clone(), excuses, is_binding: false };
        *seal = (is_watched && self.is_mapped_only_as(mapped)).then(new);
    }

    /// As the unmapping runs.
    pub(super) fn bind_seal(self: &Arc<Self>, mapped: Mapped) {
        if let Some(seal) = lock(&self.root().seal).as_mut().filter(|seal| seal.mapped == mapped) {
            seal.is_binding = seal.excuses == EXCUSES.load(SeqCst);
        }
    }

    pub(super) fn remove_seal(self: &Arc<Self>) -> Option<Seal> {
        lock(&self.root().seal).take()
    }

    /// Before the command of this call uses the memory.
    pub(super) fn check_seal(self: &Arc<Self>, user: &HostCall) {
        let is_broken = |seal: &Seal| seal.is_binding && seal.hash != hash(&self.storage, seal.mapped);
        if let Some(seal) = self.remove_seal().filter(is_broken) {
            sink::report_once(seal.finding(self.root(), user));
        }
    }
}

impl Seal {
    fn finding(&self, memory: &Allocation, user: &HostCall) -> Finding {
        let (message, label, help) = match self.mapped.for_writing {
            true => (
                "the host wrote through a mapped pointer after unmapping it",
                "the pointer is not valid after this",
                "unmap it after the last write, or map it again",
            ),
            false => (
                "the host wrote through a pointer that was mapped for reading",
                "the pointer is only for reading",
                "map it with CL_MAP_WRITE too",
            ),
        };
        let mut finding = misuse::about(Kind::AccessViolation, &self.call, "", message.into(), label.into());
        let ((description, created), used) = (memory.allocated.describe(), user.locations(Role::OtherCall));
        let place = Location::describe_call(&used, Role::OtherCall).map(|at| format!(" {at}")).unwrap_or_default();
        finding.notes.push(format!("it points into {description}"));
        finding.notes.push(format!("on a GPU, `{}`{place} may not see what was written", user.name()));
        finding.locations.extend(used.into_iter().chain(created));
        Finding { help: Some(help.into()), ..finding }
    }
}
