//! Where undefined bits came from. Only values that have such bits pay for this.

use gridstep_ir::Loc;
use gridstep_ir::debug::Variable;
use rustc_hash::FxHashMap;

/// Memory that was never given a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Source {
    Variable(Variable),
    Temporary,
    /// A work-item that took no part in a shuffle.
    Absent,
    /// A local or global object, by its address.
    Shared(u64),
}

/// A source and the place where it was read, as an index into [`Origins`]. The lowest bit marks a plain copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(u16);

impl Origin {
    /// In memory: nothing was stored here, so the memory itself is the source.
    pub const HERE: Self = Self(0);
    /// The after-effect of a fault that has been reported. It draws no finding.
    pub const EXCUSED: Self = Self(2);

    /// Of bits that were undefined in global memory and have only been moved since.
    pub fn copied(self) -> Self {
        Self(self.0 | 1)
    }

    pub fn computed(self) -> Self {
        Self(self.0 & !1)
    }

    pub fn is_copied(self) -> bool {
        self.0 & 1 != 0
    }
}

#[derive(Default)]
pub(crate) struct Origins {
    entries: Vec<(Source, Loc)>,
    indices: FxHashMap<(Source, Loc), Origin>,
}

impl Origins {
    const FIRST: usize = 2;

    /// When the table is full, new origins share the last index, which stands for an unnamed source.
    pub fn intern(&mut self, source: Source, read_at: Loc) -> Origin {
        *self.indices.entry((source, read_at)).or_insert_with(|| {
            let index = (Self::FIRST + self.entries.len()).min(usize::from(u16::MAX / 2));
            self.entries.extend((index < usize::from(u16::MAX / 2)).then_some((source, read_at)));
            Origin(index as u16 * 2)
        })
    }

    pub fn get(&self, origin: Origin) -> (Source, Loc) {
        let entry = usize::from(origin.0 / 2).checked_sub(Self::FIRST).and_then(|index| self.entries.get(index));
        entry.copied().unwrap_or((Source::Temporary, Loc::default()))
    }
}
