//! Words for undefined values, arithmetic hazards and missing features.

use super::subject::declaration;
use super::{Scene, Wording, location};
use crate::fault::{Purpose, line_of};
use crate::memory::{Source, Window};
use gridstep_ir::{Hazard, Loc};
use gridstep_report::{Location, Role};

impl Scene<'_> {
    pub(super) fn uninitialized(&self, purpose: Purpose, source: Source, read_at: Loc) -> Wording {
        let debug = &self.plan.module.debug;
        let consequence = match purpose {
            Purpose::Branch => "decides a branch",
            Purpose::Address => "decides an address",
            Purpose::Divisor => "is a divisor",
            Purpose::Print => "is printed",
            Purpose::Store => "is stored to global memory",
            Purpose::Atomic => "takes part in an atomic operation",
        };
        let about = |name: &str| {
            Wording::brief(format!("an uninitialized value from {name} {consequence}"), "the value is undefined here")
        };
        match source {
            Source::Variable(variable) => {
                let name = format!("`{}`", debug.variables[variable].name);
                let declared = Location { role: Role::Origin, ..declaration(debug, variable) }
                    .labelled("declared here, and not given a value on every path");
                Wording { locations: vec![declared], ..about(&name) }
            }
            Source::Temporary => about("an unnamed temporary").noted(
                "a function that ends without `return` gives such a value, and so does a vector's unset component",
            ),
            Source::Absent => {
                let origin = Location { role: Role::Origin, ..location(debug, read_at) };
                let label = format!("this reads from a {} that does not take part", self.terms.item);
                Wording { locations: vec![origin.labelled(label)], ..about("a shuffle") }
            }
            Source::Shared(address) => {
                let subject = self.object(address);
                let origin = Location { role: Role::Origin, ..location(debug, read_at) };
                let is_here =
                    line_of(debug, read_at) == line_of(debug, self.fault.trail[0]) && origin.column == self.at.column;
                let reading = "read here, before anything was written to it";
                let help = match Window::Local.offset_of(address) {
                    Some(_) => {
                        format!("{} memory starts out undefined in every {}", self.terms.local, self.terms.work_group)
                    }
                    None => {
                        format!("{} starts out undefined: fill it, or write to it, before this launch", subject.name)
                    }
                };
                let wording = about(&subject.name).helped(help);
                subject.add_to(match is_here {
                    true => Wording { label: reading.to_owned(), locations: vec![origin], ..wording },
                    false => Wording { locations: vec![origin.labelled(reading)], ..wording },
                })
            }
        }
    }
}

pub(super) fn hazard(hazard: Hazard) -> Wording {
    match hazard {
        Hazard::SignedOverflow => Wording::brief("signed integer overflow", "the result does not fit its type"),
        Hazard::ConversionOutOfRange => {
            Wording::brief("a floating-point value does not fit the integer type that it is converted to", "")
                .helped("the `convert_` functions that end in `_sat` saturate")
        }
        Hazard::MadeNan => Wording::brief("this operation makes a NaN from operands that are not NaN", ""),
        Hazard::MadeInfinity => Wording::brief("this operation makes an infinity from finite operands", ""),
    }
}

pub(super) fn unsupported(feature: &str) -> Wording {
    Wording::brief(format!("gridstep cannot run {feature}"), "")
        .noted("it was skipped, so the kernel's results are not to be trusted")
}

pub(super) fn deep_recursion(depth: u32) -> Wording {
    Wording::brief(format!("gridstep cannot run recursion that is {depth} calls deep"), "")
        .noted("the launch was abandoned")
        .helped("check that the recursion ends; if it must go this deep, use a loop and a stack of your own")
}
