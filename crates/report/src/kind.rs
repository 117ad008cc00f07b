//! The kinds of findings, and sets of them.

use serde::{Deserialize, Serialize};
use strum::{VariantArray, VariantNames};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantArray,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    OutOfBounds,
    NullPointer,
    UseAfterFree,
    Misaligned,
    Uninitialized,
    DataRace,
    BarrierDivergence,
    AccessViolation,
    DivisionByZero,
    Assertion,
    Hang,
    HostRace,
    ApiMisuse,
    Leak,
    Overflow,
    Nan,
    Unsupported,
    Undecided,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// A set of kinds. The default one holds those that are checked unless the user says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Kinds(u32);

impl Kind {
    pub const ALL: &[Self] = <Self as VariantArray>::VARIANTS;
    pub const NAMES: &[&str] = <Self as VariantNames>::VARIANTS;

    pub fn severity(self) -> Severity {
        if matches!(self, Self::Leak | Self::Overflow | Self::Nan | Self::Undecided) {
            Severity::Warning
        } else {
            Severity::Error
        }
    }

    /// The kind's section of the manual, without its heading: what it means, an example and its fix.
    pub fn explanation(self) -> &'static str {
        let manual = include_str!("../../../docs/findings.md");
        let section = manual.split_once(&format!("\n## {self}\n")).map_or("", |(_, rest)| rest);
        section.split("\n## ").next().unwrap_or(section).trim()
    }

    /// The first sentence of the explanation.
    pub fn summary(self) -> String {
        let text = self.explanation().replace('\n', " ");
        text.split_inclusive(". ").next().unwrap_or_default().trim().to_owned()
    }
}

impl Kinds {
    /// What is reported even for a kernel that is not to be checked, since it did not run to its end.
    pub const UNCHECKED: Self = Self(1 << Kind::Hang as u32 | 1 << Kind::Unsupported as u32);

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub fn contains(self, kind: Kind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    pub fn with(self, kind: Kind) -> Self {
        Self(self.0 | 1 << kind as u32)
    }

    pub fn without(self, kind: Kind) -> Self {
        Self(self.0 & !(1 << kind as u32))
    }
}

impl Default for Kinds {
    fn default() -> Self {
        Kind::ALL.iter().copied().fold(Self(0), Self::with).without(Kind::Overflow).without(Kind::Nan)
    }
}
