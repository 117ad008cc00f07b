//! What `gridstep profile` and `gridstep trace` learn of a launch.

use serde::{Deserialize, Serialize};

/// What to learn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Interest {
    Profile,
    /// With its global id.
    WorkItem([u64; 3]),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Observation {
    Profile(Profile),
    WorkItem(Walk),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
    pub source: String,
}

/// docs/workbench.md defines each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub runs: u64,
    pub instructions: u64,
    pub branches: u64,
    pub divergent_branches: u64,
    pub global_read: u64,
    pub global_written: u64,
    pub sectors: u64,
    pub excess_sectors: u64,
    pub local_read: u64,
    pub local_written: u64,
    pub bank_conflicts: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Profile {
    pub kernel: String,
    pub launches: u64,
    pub work_items: u64,
    /// In bytes: what is used, and the device's limit.
    pub local_memory: [u64; 2],
    pub constant_memory: [u64; 2],
    pub private_memory: [u64; 2],
    /// Sorted. The lines of the program that never ran are here too.
    pub lines: Vec<(SourceLine, Counts)>,
}

/// The lines that one work-item ran.
#[derive(Debug, Serialize, Deserialize)]
pub struct Walk {
    pub kernel: String,
    /// Each with what it wrote, such as `y[5] = 2.5`. None if the launch has no such work-item.
    pub steps: Option<Vec<(SourceLine, Vec<String>)>>,
    pub was_cut_short: bool,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        macro_rules! add {
            ($($field:ident)*) => { *self = Self { $($field: self.$field + more.$field),* } };
        }
        add! {
            runs instructions branches divergent_branches global_read global_written sectors excess_sectors
            local_read local_written bank_conflicts
        }
    }
}
