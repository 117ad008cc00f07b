//! The places that a finding points to.

use crate::expression;
use serde::{Deserialize, Serialize};
use std::fmt;
use std::ops::Range;
use std::path::Path;

/// A place in a kernel or in the host program. What is not known is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub file: Option<String>,
    /// Lines and byte columns count from 1.
    pub line: Option<u32>,
    pub column: Option<u32>,
    pub function: Option<String>,
    pub role: Role,
    /// The text of the line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The bytes in the expression that starts at the column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub length: Option<u32>,
    /// What to write under the expression. A report quotes the lines that have a label, even an empty one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// What a location has to do with its finding. Each host call is followed by its callers, under the same role.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    /// The faulty access or operation.
    #[default]
    Fault,
    Caller,
    /// The other access of a race, or the other barrier.
    Other,
    /// A further line with the same cause.
    Also,
    /// Where an undefined value came from.
    Origin,
    Declared,
    Created,
    Released,
    Mapped,
    Launched,
    /// The host call that is at fault.
    Call,
    /// The other host call of a race.
    OtherCall,
}

impl Location {
    /// Adds the line's text, and moves the column from where a compiler put it to the start of its expression.
    pub fn quoting(mut self, text: Option<&str>) -> Self {
        self.source = text.map(|text| text.trim_end().to_owned());
        if let Some(span) = self.source.as_deref().map(|text| expression::around(text, self.column)) {
            (self.column, self.length) = (Some(span.start as u32 + 1), Some(span.len() as u32));
        }
        self
    }

    /// Whether it is a line of the user's own.
    pub fn is_users(&self) -> bool {
        self.line.is_some() && !self.file.as_deref().is_some_and(is_library)
    }

    pub fn labelled(self, label: impl Into<String>) -> Self {
        Self { label: Some(label.into()), ..self }
    }

    /// The bytes of the line that the expression takes.
    pub(crate) fn span(&self) -> Option<Range<usize>> {
        let start = self.column?.checked_sub(1)? as usize;
        Some(start..start + self.length? as usize)
            .filter(|span| self.source.as_ref().and_then(|text| text.get(span.clone())).is_some())
    }

    pub fn expression(&self) -> Option<&str> {
        self.source.as_ref()?.get(self.span()?)
    }

    /// Words for a host call and its callers, to follow a verb: "at util.c:9, from main.c:20".
    pub fn describe_call(locations: &[Self], role: Role) -> Option<String> {
        const MOST_SHOWN: usize = 3;
        let frames: Vec<&Self> = locations.iter().filter(|location| location.role == role).collect();
        let own = frames.iter().position(|at| at.is_users()).unwrap_or(0);
        let with_lines: Vec<String> =
            frames[own..].iter().filter(|at| at.line.is_some()).map(ToString::to_string).collect();
        if !with_lines.is_empty() {
            return Some(format!("at {}", with_lines[..with_lines.len().min(MOST_SHOWN)].join(", from ")));
        }
        Some(format!("in {} (build the host with -g to see the line)", frames.first()?))
    }
}

/// Whether a file is a header of a library such as Thrust, whose lines mean little to its users.
pub fn is_library(file: &str) -> bool {
    let folders = [
        "/usr/include/",
        "/include/c++/",
        "/include/cuda/",
        "/lib/clang/",
        "/thrust/",
        "/cub/",
        "/libcudacxx/",
        "/gridstep-toolkit-",
        "/include/sycl/",
        "/include/oneapi/",
        "/include/dpct/",
        "/include/syclcompat/",
    ];
    let is_source = [".cu", ".cl", ".c", ".cc", ".cpp", ".cxx"].iter().any(|ending| file.ends_with(ending));
    !is_source && folders.iter().any(|folder| file.contains(folder))
}

/// The path from the working folder, if the file lies under it.
pub fn short_path(file: &str) -> &str {
    let folder = std::env::current_dir().ok().filter(|folder| folder.parent().is_some());
    folder.and_then(|folder| Path::new(file).strip_prefix(folder).ok()?.to_str()).unwrap_or(file)
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (&self.file, self.line, &self.function) {
            (Some(file), Some(line), _) => write!(out, "{}:{line}", short_path(file)),
            (_, _, Some(function)) => write!(out, "`{function}`"),
            _ => write!(out, "an unnamed function"),
        }
    }
}
