//! One launch in the engine, with no runtime around it.

use super::input::{Input, Passed, Place};
use crate::{STACK_BYTES, Task};
use gridstep_engine::{
    Addresses, Argument, ChannelOrder, ChannelType, Geometry, Host, ImageShape, Kernel, Launch, Object, Settings,
    Storage,
};
use gridstep_ir::Global;
use gridstep_report::{Finding, Id, Kind, Kinds};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// `CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST`.
const PLAIN_SAMPLER: u64 = 0x12;
/// The engine looks at the clock only now and then, and replays its faults. After this much longer, it is left to itself.
const GRACE: Duration = Duration::from_secs(4);

pub(super) struct Trial {
    pub findings: Vec<Finding>,
    /// How far into each memory the accesses went.
    pub extents: Vec<u64>,
    pub has_hung: bool,
}

#[derive(Default)]
struct Listener(Mutex<Vec<Finding>>);

impl Trial {
    pub fn has(&self, kind: Kind) -> bool {
        self.findings.iter().any(|finding| finding.kind == kind)
    }
}

impl Host for Listener {
    fn report(&self, finding: Finding) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(finding);
    }

    fn repeat(&self, id: Id, count: u64) {
        let mut findings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        findings.iter_mut().filter(|finding| finding.id == id).for_each(|finding| finding.count += count);
    }
}

/// The input's memory on the virtual GPU.
struct Device<'a> {
    kernel: &'a Kernel,
    storages: Vec<Arc<Storage>>,
    objects: Vec<Object>,
    addresses: Vec<Addresses>,
}

impl Device<'_> {
    fn add(&mut self, memory: usize, (offset, size): (u64, u64), image: Option<ImageShape>) -> Option<u64> {
        let storage = &self.storages[memory];
        let is_it = |own: &&Object| {
            own.storage.as_ref().is_some_and(|own| Arc::ptr_eq(own, storage))
                && (own.offset, own.size) == (offset, size)
        };
        if let Some(known) = self.objects.iter().find(is_it) {
            return Some(known.address);
        }
        let (storage, addresses) = (Some(Arc::clone(storage)), Addresses::reserve(size).ok()?);
        let (address, mappings) = (addresses.start(), Vec::new());
        self.addresses.push(addresses);
        self.objects.push(Object {
            address,
            size,
            storage,
            offset,
            readable: true,
            writable: true,
            is_shared: false,
            mappings,
            image,
            history: None,
        });
        Some(address)
    }

    fn address_of(&mut self, place: Place) -> Option<u64> {
        match place {
            Place::Buffer { memory, start, size, distance } => Some(self.add(memory, (start, size), None)? + distance),
            Place::Variable { index, distance } => {
                Some(self.kernel.program().address_of(Global::from_u32(index))? + distance)
            }
        }
    }

    fn pass(&mut self, passed: &Passed) -> Option<Argument> {
        Some(match passed {
            Passed::Value { bytes, pointers } => {
                let mut bytes = bytes.clone();
                for &(member, place) in pointers {
                    bytes
                        .get_mut(member as usize..)?
                        .get_mut(..8)?
                        .copy_from_slice(&self.address_of(place)?.to_le_bytes());
                }
                Argument::Bytes(bytes)
            }
            &Passed::Pointer(place) => Argument::Address(self.address_of(place)?),
            &Passed::Bits(bits) => Argument::Address(bits),
            Passed::Sampler => Argument::Address(PLAIN_SAMPLER),
            &Passed::Local(size) => Argument::Local(size),
            &Passed::Image { memory, dimensions, size } => {
                let pitch = [Passed::PIXEL, Passed::PIXEL * size[0], Passed::PIXEL * size[0] * size[1]];
                let shape = ImageShape {
                    order: ChannelOrder::Rgba,
                    channel: ChannelType::Float,
                    dimensions,
                    is_array: false,
                    size,
                    pitch,
                };
                Argument::Address(self.add(memory, (0, pitch[2] * size[2]), Some(shape))?)
            }
        })
    }
}

/// None if the engine cannot run it.
pub(super) fn run(
    kernel: Kernel,
    Task { setting, strict_races, .. }: Task,
    input: &Input,
    time: Duration,
) -> Option<Trial> {
    let storages = input.memories.iter().map(|memory| Storage::holding(&memory.bytes).ok().map(Arc::new));
    let mut device = Device {
        kernel: &kernel,
        storages: storages.collect::<Option<_>>()?,
        objects: Vec::new(),
        addresses: Vec::new(),
    };
    let mut arguments: Vec<Argument> =
        input.arguments.iter().map(|passed| device.pass(passed)).collect::<Option<_>>()?;
    arguments.push(Argument::Local(input.shared_bytes));
    let settings = Settings {
        checks: Kinds::default().with(Kind::Nan),
        strict_races,
        seed: 0,
        sample: 1.0,
        threads: 1,
        timeout: Some(time),
        sub_group_size: setting.sub_group_size,
        interest: None,
        signs_output: false,
    };
    let geometry = Geometry {
        dimensions: setting.dimensions,
        offset: setting.offset,
        global: setting.global,
        local: setting.local,
    };
    let launch = Launch {
        kernel: kernel.clone(),
        geometry,
        arguments,
        objects: std::mem::take(&mut device.objects),
        settings,
        needs_footprints: true,
        needs_writes: false,
    };
    let (Device { storages, addresses, .. }, (sender, receiver)) = (device, mpsc::channel());
    let perform = move || {
        let (listener, _addresses) = (Listener::default(), addresses);
        let footprints = launch.construct_variables(&listener).and_then(|()| launch.run(&listener)).ok()?.footprints;
        let extent = |storage: &Arc<Storage>| {
            let own = footprints.iter().filter(|footprint| Arc::ptr_eq(&footprint.storage, storage));
            own.filter_map(|footprint| Some(footprint.ranges.last()?.end)).max().unwrap_or(0)
        };
        let findings = listener.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        let has_hung = findings.iter().any(|finding| finding.kind == Kind::Hang);
        sender.send(Trial { findings, extents: storages.iter().map(extent).collect(), has_hung }).ok()
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(perform).ok()?;
    match receiver.recv_timeout(time + GRACE) {
        Err(RecvTimeoutError::Timeout) => Some(Trial { findings: Vec::new(), extents: Vec::new(), has_hung: true }),
        outcome => outcome.ok(),
    }
}
