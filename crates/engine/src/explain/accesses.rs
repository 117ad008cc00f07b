//! Words for accesses that were skipped.

use super::subject::Subject;
use super::{Scene, Wording};
use crate::fault::{BadAccess, Problem};
use crate::launch::Argument;
use crate::memory::BadFree;
use gridstep_ir::ParameterKind;
use gridstep_ir::debug::TypeData;
use gridstep_report::identifiers;
use gridstep_report::words::{coordinates, counted, extent};

fn verb(writes: bool) -> &'static str {
    if writes { "write" } else { "read" }
}

impl Scene<'_> {
    pub(super) fn bad_access(&self, access: &BadAccess) -> Wording {
        let action = format!("{} of {}", verb(access.writes), counted(access.size, "byte"));
        let (subject, towards) = (self.subject(access.provenance), if access.writes { "to" } else { "from" });
        let (name, part) = (&subject.name, subject.part(&self.plan.module.debug, access.address, access.size));
        let about = |circumstance: &str| Wording::brief(format!("{action} {towards} {name}{circumstance}"), &part);
        let wording = match access.problem {
            Problem::Null => return self.null_access(&action, access.address),
            Problem::Foreign => {
                return Wording::brief(
                    format!("{action} through a pointer to the host's memory"),
                    format!("address {:#x}", access.address),
                )
                .helped(
                    "copy the data to memory from cudaMalloc, or allocate it with cudaMallocManaged or cudaMallocHost",
                );
            }
            Problem::Wild if self.plan.module.is_sycl() => {
                return wild_access(&action, access.address).helped(
                    "a kernel cannot use the host's ordinary memory: \
                     allocate it with sycl::malloc_shared or malloc_device, or use a buffer",
                );
            }
            Problem::Wild => return wild_access(&action, access.address),
            Problem::Released if self.is_cuda || self.plan.module.is_sycl() || subject.shared_by.is_none() => {
                about(", which has been freed")
            }
            Problem::Released => about(", which has been released").helped(
                "a kernel argument does not keep its buffer alive: \
                 release it after the last launch that uses it is enqueued",
            ),
            Problem::ScopeEnded => {
                Wording { label: "the pointer has outlived the variable".into(), ..about(", whose scope has ended") }
            }
            Problem::OutOfBounds => {
                let message = format!("{action}{} {name}", overshoot(&subject, access));
                Wording { help: self.bounds_help(&subject, access), ..Wording::brief(message, &part) }
            }
            Problem::Misaligned(align) => {
                let offset = access.address - subject.start;
                let label = format!("byte {offset} of {name}, and the type needs a multiple of {align}");
                let help = "to access a vector at the alignment of its components, use vloadN and vstoreN";
                Wording {
                    help: (align > 4 && !self.is_cuda && !self.plan.module.is_sycl()).then(|| help.into()),
                    ..Wording::brief(format!("misaligned {action} {towards} {name}"), label)
                }
            }
            Problem::Forbidden => {
                let limit = if access.writes { "read-only" } else { "write-only" };
                let help = format!("the flags that {name} was created with make it {limit} for kernels");
                Wording { help: subject.shared_by.map(|_| help), ..about(&format!(", which is {limit}")) }
            }
            Problem::Mapped => about(" while the host has it mapped").helped("unmap it before the launch"),
        };
        subject.add_to(wording)
    }

    fn null_access(&self, action: &str, address: u64) -> Wording {
        let label = if address == 0 { "null".to_owned() } else { format!("{} bytes from null", address as i64) };
        let pairs = self.plan.launch.kernel.signature().parameters.iter().zip(&self.plan.launch.arguments);
        let is_null = |(parameter, argument): &(&gridstep_ir::Parameter, &Argument)| {
            matches!((parameter.kind, argument), (ParameterKind::Pointer(_), Argument::Address(0)))
        };
        let mut nulls: Vec<&str> = pairs.filter(is_null).map(|(parameter, _)| &*parameter.name).collect();
        let named = identifiers(self.at.expression().unwrap_or_default()).find(|name| nulls.contains(name));
        nulls.retain(|&name| named.is_none_or(|named| named == name));
        let subject = (!nulls.is_empty()).then(|| format!("the host passed null for `{}`", nulls.join("`, `")));
        Wording { subject, ..Wording::brief(format!("{action} through a null pointer"), label) }
    }

    fn bounds_help(&self, subject: &Subject, access: &BadAccess) -> Option<String> {
        let (debug, launch, name) = (&self.plan.module.debug, self.plan.launch, &subject.name);
        let (items, element, size) = (subject.shared_by?, subject.element_size(debug)?, subject.size);
        let (type_name, offset) = (debug.type_name(subject.element?)?, access.address.checked_sub(subject.start)?);
        let is_scalar_argument = |value: u64| {
            let is_it = |bytes: &[u8]| bytes.len() >= 4 && value.to_le_bytes().starts_with(bytes);
            launch.arguments.iter().any(|argument| matches!(argument, Argument::Bytes(bytes) if is_it(bytes)))
        };
        let is_a_count = |count: u64| count == items || is_scalar_argument(count);
        let own_id = launch.geometry.global_id(self.plan.schedule.group_id(self.fault.group), self.fault.item);
        match debug.underlying(subject.element?)? {
            TypeData::Vector { count: 3, .. }
                if (4 * size).is_multiple_of(3 * element) && is_a_count(4 * size / (3 * element)) =>
            {
                Some(format!(
                    "a {type_name} takes {element} bytes, not {}: \
                     pad the host's elements, or use vload3 and vstore3",
                    element / 4 * 3
                ))
            }
            _ if element > 1 && is_a_count(size) && !is_a_count(size / element) => Some(format!(
                "the size of {name} looks like a count of elements, but it is in bytes: \
                 multiply it by sizeof({type_name})"
            )),
            TypeData::Record { .. }
                if !size.is_multiple_of(element)
                    || (size.is_multiple_of(items) && size / items < element && !is_a_count(size / element)) =>
            {
                let share = if size.is_multiple_of(items) {
                    format!(", and {name} has {} for each {}", size / items, self.terms.item)
                } else {
                    String::new()
                };
                Some(format!(
                    "`{type_name}` takes {element} bytes in the kernel{share}: \
                     the host may lay the struct out differently"
                ))
            }
            _ if (1..items).contains(&(size / element))
                && (launch.geometry.dimensions > 1 || offset / element == own_id[0])
                && items == launch.geometry.items() =>
            {
                Some(format!("the launch has more {}s than {name} has elements", self.terms.item))
            }
            _ => None,
        }
    }

    pub(super) fn bad_free(&self, problem: BadFree, address: u64) -> Wording {
        match problem {
            BadFree::Twice => {
                self.object(address).add_to(Wording::brief("a heap block is freed twice", "it has been freed already"))
            }
            BadFree::NotAllocated => Wording::brief(
                "a pointer is freed that no kernel's `malloc` or `new` returned",
                format!("address {address:#x}"),
            ),
        }
    }

    pub(super) fn bad_pixel(&self, image: u64, at: [i64; 3], writes: bool) -> Wording {
        let subject = self.object(image);
        let shape = self.attempt.region_at(image).and_then(|region| region.object.image);
        let (count, size) = shape.map_or((3, [0; 3]), |shape| (shape.coordinate_count(), shape.size));
        let label = format!("pixel {} of {}", coordinates(&at[..count]), extent(&size[..count]));
        let help =
            (!writes).then(|| "only a sampler that clamps, repeats or mirrors may read outside an image".to_owned());
        let message = format!("{} of a pixel outside {}", verb(writes), subject.name);
        subject.add_to(Wording { help, ..Wording::brief(message, label) })
    }

    pub(super) fn bad_pixel_type(&self, image: u64, writes: bool, as_floats: bool) -> Wording {
        let (subject, verb, towards) = (self.object(image), verb(writes), if writes { "to" } else { "from" });
        let (used, held, functions, example) = match as_floats {
            true => ("floats", "integers", format!("{verb}_imagei or {verb}_imageui"), "CL_UNORM_INT8"),
            false => ("integers", "floats or normalised", format!("{verb}_imagef"), "CL_UNSIGNED_INT8"),
        };
        let message = format!("{verb} of {used} {towards} {}, whose channels are {held}", subject.name);
        let help = format!("use {functions}, or create the image with a channel type such as {example}");
        subject.add_to(Wording::brief(message, "on a GPU, the result is undefined").helped(help))
    }
}

fn wild_access(action: &str, address: u64) -> Wording {
    let help = "a host pointer means nothing on the device, even inside a struct: \
                pass a buffer, and keep indices in place of pointers";
    Wording::brief(format!("{action} at an address that belongs to no object"), format!("address {address:#x}"))
        .helped(help)
}

/// How far out an access is, as words between the action and the object.
fn overshoot(subject: &Subject, access: &BadAccess) -> String {
    let (offset, size) = (i128::from(access.address.wrapping_sub(subject.start) as i64), i128::from(access.size));
    let (gap, side) = if offset < 0 {
        (-offset - size, "before the start of")
    } else {
        (offset - i128::from(subject.size), "past the end of")
    };
    match gap {
        ..0 if offset < 0 => " that begins before the start of".to_owned(),
        ..0 => " that runs past the end of".to_owned(),
        0 => format!(" just {side}"),
        _ => format!(", {} {side}", counted(gap as u64, "byte")),
    }
}
