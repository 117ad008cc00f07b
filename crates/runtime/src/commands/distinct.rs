//! Sends each distinct launch to the launcher, which verifies it.

use crate::sink::send_message;
use crate::{HostCall, allocated_at, lock};
use gridstep_channel::Message;
use gridstep_channel::setting::{Given, Memory, Origin, Setting, View};
use gridstep_engine::{Argument, Launch, Program};
use gridstep_ir::ParameterKind;
use gridstep_report::Role;
use rustc_hash::FxHashSet;
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, Weak};

#[derive(Default)]
struct Sent {
    programs: Vec<(Weak<Program>, u64)>,
    launches: FxHashSet<(u64, Setting)>,
    origins: Vec<(Weak<Program>, Origin)>,
}

static SENT: LazyLock<Mutex<Sent>> = LazyLock::new(Mutex::default);

/// A launch file that shows a counterexample has to build the program in the same way.
pub(crate) fn remember_origin(program: &Arc<Program>, text: &[u8], options: &str) {
    let origins = &mut lock(&SENT).origins;
    origins.retain(|(known, _)| known.strong_count() != 0);
    let origin = Origin { text: String::from_utf8_lossy(text).into_owned(), options: options.to_owned() };
    origins.push((Arc::downgrade(program), origin));
}

pub(super) fn send(launch: &Launch, call: &HostCall) {
    let (sent, setting) = (&mut *lock(&SENT), describe(launch));
    let program = sent.key_of(launch.kernel.program());
    if sent.launches.insert((program, setting.clone())) {
        send_message(Message::Distinct { program, setting, call: call.locations(Role::Launched) });
    }
}

impl Sent {
    fn key_of(&mut self, program: &Arc<Program>) -> u64 {
        self.programs.retain(|(known, _)| known.strong_count() != 0);
        if let Some(&(_, key)) = self.programs.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(program)) {
            return key;
        }
        let text = gridstep_ir::text::print(program.module());
        let key = xxhash_rust::xxh3::xxh3_64(text.as_bytes());
        let origin = self.origins.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(program));
        send_message(Message::Program { key, text, origin: origin.map(|(_, origin)| origin.clone()) });
        self.programs.push((Arc::downgrade(program), key));
        key
    }
}

fn describe(launch: &Launch) -> Setting {
    let (parameters, geometry) = (&launch.kernel.signature().parameters, launch.geometry);
    // Until all are known, a view starts at the address of its bytes in the process.
    let view = |member: u64, address: u64| {
        let program = launch.kernel.program();
        let variable = program.module().globals.iter().find_map(|(global, data)| {
            let distance = address.checked_sub(program.address_of(global)?).filter(|&distance| distance < data.size)?;
            Some(View { member, memory: Memory::Variable(global.as_u32()), start: 0, size: Some(data.size), distance })
        });
        variable.or_else(|| {
            let object = allocated_at(address)?;
            let (start, size, distance) = (object.backing, Some(object.size), address - object.address);
            Some(View { member, memory: Memory::Numbered(0), start, size, distance })
        })
    };
    let given = |(index, (parameter, argument)): (usize, (&gridstep_ir::Parameter, &Argument))| match argument {
        Argument::Bytes(bytes) if matches!(parameter.kind, ParameterKind::Aggregate { .. }) => {
            let mut given = Given::value(bytes);
            for (word, member) in bytes.as_chunks().0.iter().zip((0..).step_by(8)) {
                if let Some(view) = view(member, u64::from_le_bytes(*word)) {
                    given.bytes[member as usize..][..8].fill(None);
                    given.views.push(view);
                }
            }
            given
        }
        Argument::Bytes(bytes) => Given::value(bytes),
        &Argument::Local(size) => Given::memory(usize::MAX - index, Some(size)),
        &Argument::Address(address) => match view(0, address) {
            Some(view) => Given { bytes: Vec::new(), views: vec![view] },
            None => Given::value(&address.to_le_bytes()),
        },
    };
    let mut arguments: Vec<Given> = parameters.iter().zip(&launch.arguments).enumerate().map(given).collect();
    number_memories(&mut arguments);
    // CUDA's dynamic shared memory comes after the parameters.
    let shared_bytes = if let Some(&Argument::Local(size)) = launch.arguments.get(parameters.len()) { size } else { 0 };
    Setting {
        kernel: launch.kernel.index(),
        dimensions: geometry.dimensions,
        global: geometry.global,
        local: geometry.local,
        offset: geometry.offset,
        sub_group_size: launch.settings.sub_group_size,
        arguments,
        shared_bytes: Some(shared_bytes),
    }
}

/// Objects whose bytes overlap get one number, which does not depend on where they lie.
fn number_memories(arguments: &mut [Given]) {
    let views = arguments.iter_mut().flat_map(|given| &mut given.views);
    let mut views: Vec<_> = views.filter(|view| view.memory == Memory::Numbered(0)).collect();
    let mut stretches: Vec<Range<u64>> =
        views.iter().map(|view| view.start..view.start + view.size.unwrap_or(0).max(1)).collect();
    stretches.sort_by_key(|stretch| stretch.start);
    stretches.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        earlier.end = earlier.end.max(if overlaps { later.end } else { 0 });
        overlaps
    });
    let starts: Vec<u64> = views.iter().map(|view| view.start).collect();
    for view in &mut views {
        let Some(stretch) = stretches.iter().find(|stretch| stretch.contains(&view.start)) else { continue };
        view.memory = Memory::Numbered(starts.iter().position(|start| stretch.contains(start)).unwrap_or(0));
        view.start -= stretch.start;
    }
}
