//! A finding, its identity, and the comments that silence it.

use crate::{Kind, Location, Role, Severity};
use serde::{Deserialize, Serialize};
use std::hash::{Hash, Hasher};

/// What a line's comment holds to silence findings there. Kinds may follow; without any, it means all.
const SILENCER: &str = "gridstep: ignore";

/// One bug, however many work-items, launches and processes met it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    pub kind: Kind,
    pub severity: Severity,
    pub message: String,
    /// Of work-items, summed over launches; or of host calls.
    pub count: u64,
    /// The first is the fault itself.
    pub locations: Vec<Location>,
    pub kernel: Option<String>,
    /// The global id of the work-item that the report describes.
    pub work_item: Option<[u64; 3]>,
    pub notes: Vec<String>,
    pub help: Option<String>,
    /// The command lines of the processes that met it.
    pub processes: Vec<String>,
    pub id: Id,
}

/// The same for the same bug in any launch or process.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Id(String);

impl Id {
    pub fn of(kind: Kind, cause: impl Hash) -> Self {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        (kind, cause).hash(&mut hasher);
        Self(format!("{:016x}", hasher.finish()))
    }
}

impl Finding {
    pub fn new(kind: Kind, id: Id, message: String, locations: Vec<Location>) -> Self {
        let (kernel, work_item, notes, help, processes) = Default::default();
        Self {
            kind,
            severity: kind.severity(),
            message,
            count: 1,
            locations,
            kernel,
            work_item,
            notes,
            help,
            processes,
            id,
        }
    }

    /// The locations of the fault itself and of its callers, as against those that only tell its story.
    pub fn places_of_fault(&self) -> impl Iterator<Item = &Location> {
        self.locations.iter().filter(|at| {
            matches!(at.role, Role::Fault | Role::Caller | Role::Other | Role::Call | Role::OtherCall)
                || (self.kind, at.role) == (Kind::Leak, Role::Created)
        })
    }

    pub fn is_silenced_by_comment(&self) -> bool {
        self.places_of_fault().filter_map(|at| at.source.as_deref()).any(|line| silences(line, self.kind))
    }
}

/// The kinds end where a reason starts, at `--` or a colon.
fn silences(line: &str, kind: Kind) -> bool {
    let Some((code, rest)) = line.split_once(SILENCER) else { return false };
    let is_comment = ["//", "/*", "#"].iter().any(|opener| code.contains(opener));
    let list = ["--", ":", "*/", "\\n", "\""].iter().fold(rest, |rest, end| rest.split(end).next().unwrap_or(rest));
    let mut named = list.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).peekable();
    is_comment && (named.peek().is_none() || named.any(|word| word.parse() == Ok(kind)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_silence_the_kinds_that_they_name() {
        for (line, expected) in [
            ("a[0] = i; // gridstep: ignore", true),
            ("a[0] = i; /* gridstep: ignore */", true),
            ("a[0] = i; // gridstep: ignore misaligned, data-race -- any winner will do", true),
            ("a[0] = i; // gridstep: ignore: any winner will do", true),
            ("a[0] = i; // gridstep: ignore misaligned -- not a data-race", false),
            ("a[0] = i; // gridstep: ignore data-rase", false),
            ("printf(\"gridstep: ignore\");", false),
        ] {
            assert_eq!(silences(line, Kind::DataRace), expected, "{line}");
        }
    }
}
