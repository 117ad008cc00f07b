//! What a run came to, and the lines that end its report.

use gridstep_report::words::counted;

#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Those that were checked.
    pub launches: u64,
    pub unchecked_launches: u64,
    /// Of the launches that were checked.
    pub groups: u64,
    pub sampled_groups: u64,
    pub errors: u64,
    pub warnings: u64,
    pub silenced: u64,
    /// Whether `--fail-fast` ended the program.
    pub was_stopped: bool,
}

impl Tally {
    /// `signal` is the one that ended the program, if any.
    pub fn summary(&self, signal: Option<i32>, requires_launches: bool) -> Vec<String> {
        let mut lines = Vec::new();
        match signal.map(|signal| signal_hook::low_level::signal_name(signal).unwrap_or("a signal")) {
            Some(_) if self.was_stopped => lines.push("stopped the program at its first error".to_owned()),
            Some(name) => lines.push(format!("the program was ended by {name}")),
            None => {}
        }
        if self.launches == 0 {
            let level = if requires_launches { "error" } else { "warning" };
            let reason = if self.unchecked_launches > 0 {
                "no kernel's name matches --kernel"
            } else {
                "the program launched none, or did not use the virtual GPU (try `gridstep doctor`)"
            };
            lines.push(format!("{level}: no kernel was checked: {reason}"));
        }
        lines.push(format!("checked {}: {}", counted(self.launches, "launch"), self.counts().join(", ")));
        lines
    }

    fn counts(&self) -> Vec<String> {
        let mut parts = vec![counted(self.errors, "error")];
        if self.warnings > 0 {
            parts.push(counted(self.warnings, "warning"));
        }
        if self.silenced > 0 {
            parts.push(format!("{} silenced", self.silenced));
        }
        if self.unchecked_launches > 0 {
            parts.push(format!("{} of other kernels not checked", counted(self.unchecked_launches, "launch")));
        }
        if self.sampled_groups < self.groups {
            let passed_over = self.groups - self.sampled_groups;
            parts.push(format!("{passed_over} of {} work-groups not checked for races (--sample)", self.groups));
        }
        parts
    }
}
