//! Turns choices into arguments. The first alternative is always the most ordinary.

use super::Host;
use super::calls::Kind;
use super::driver::{HOST_BYTES, host_memory};
use opencl_sys::*;
use std::ffi::CStr;

const SIZES: &[u64] = &[
    16,
    4096,
    0,
    1,
    2,
    3,
    4,
    8,
    32,
    64,
    127,
    128,
    256,
    1000,
    1024,
    4095,
    HOST_BYTES,
    1 << 32,
    (1 << 32) + 16,
    1 << 62,
    1 << 63,
    u64::MAX - 15,
    u64::MAX,
];
const SOURCE: &str = include_str!("../../fixtures/api.cl");
const SPIRV: &[u8] = include_bytes!("../../inputs/spirv/specialized.spv");
/// In words. No reply is longer.
const REPLY_ROOM: usize = 1024;

/// One parameter, or several that must agree.
pub(super) enum Argument {
    Handle(Kind),
    Retained(Kind),
    Released(Kind),
    /// A count and a list, which is usually empty.
    Waits,
    /// A count and a list, which usually has one entry.
    List(Kind),
    /// Where handles are to be put.
    New(Kind),
    /// Where a number is to be put.
    Out,
    Size,
    /// A size that is usually 0.
    Offset,
    Origin,
    Region,
    /// A pointer to three sizes, which is usually null.
    GroupSize,
    Blocking,
    /// Stands for no parameter. The call may wait for user events, or lose them.
    MayWait,
    OneOf(&'static [u64]),
    /// A number from this one up, such as the name of a query.
    From(u32),
    /// Bits among the lowest so many, or one above.
    Flags(u32),
    /// Pairs with these names, in a list that is usually null.
    Properties(&'static [(u32, &'static [u64])]),
    Text(&'static [&'static CStr]),
    /// A pointer to the host's memory.
    Data,
    /// The same, but usually null.
    MaybeData,
    /// A function and its data.
    Callback,
    /// A reply's room, the reply and its size.
    Reply,
    /// A size and a pointer.
    KernelValue,
    /// A pointer to numbers.
    Numbers,
    ImageFormat,
    ImageDescription,
    /// A count, the strings and their lengths.
    Sources,
    /// A count, the devices, the lengths and the binaries.
    Binaries,
    /// A pointer and a length.
    Module,
}

extern "C" fn ignore() {}

fn address<T: ?Sized>(of: &'static T) -> u64 {
    std::ptr::from_ref(of).expose_provenance() as u64
}

impl Host {
    fn choose(&mut self) -> u64 {
        self.choices.next().unwrap_or(0).into()
    }

    fn pick<T: Copy>(&mut self, among: &[T]) -> T {
        among[self.choose() as usize % among.len()]
    }

    /// Half of all choices give the usual one.
    fn size(&mut self, usual: u64) -> u64 {
        match self.choose() {
            0 | 128.. => usual,
            choice => SIZES[choice as usize % SIZES.len()],
        }
    }

    fn array(&mut self, mut words: Vec<u64>) -> u64 {
        let start = words.as_mut_ptr().expose_provenance() as u64;
        self.arrays.push(words);
        start
    }

    fn sizes(&mut self, usual: [u64; 3]) -> u64 {
        let sizes = usual.map(|usual| self.size(usual));
        let start = self.array(sizes.into());
        if sizes == [u64::MAX; 3] { 0 } else { start }
    }

    fn handle(&mut self, kind: Kind) -> u64 {
        let (choice, all) = (self.choose(), self.all(kind));
        let newest_first = |index: u64| all.iter().rev().cycle().nth(index as usize).copied().unwrap_or(0);
        match choice {
            255 => 0,
            254 => host_memory(),
            224..240 if matches!(kind, Kind::Svm | Kind::Usm | Kind::Mapping) => {
                newest_first(choice % 2) + [1, 16, 4080, 4096][choice as usize / 2 % 4]
            }
            240.. => self.made[self.made.len().saturating_sub(254 - choice as usize)].1,
            _ => newest_first(choice),
        }
    }

    fn list(&mut self, kind: Kind, usual: u64) -> Vec<u64> {
        let choice = self.choose();
        let handles: Vec<u64> = (0..(choice + usual) % 4).map(|_| self.handle(kind)).collect();
        let (count, start) = (handles.len() as u64, self.array(handles));
        vec![count, if (count == 0) == (choice < 248) { 0 } else { start }]
    }

    fn data(&mut self) -> u64 {
        let start = host_memory();
        self.pick(&[start, start + 4096, start + 1, start + 64, start + HOST_BYTES - 16, start - 1, 0, 8])
    }

    pub(super) fn words(&mut self, argument: &Argument) -> Vec<u64> {
        let word = match *argument {
            Argument::Handle(kind) | Argument::Retained(kind) => self.handle(kind),
            Argument::Released(kind) => {
                let handle = self.handle(kind);
                if self.made[..self.lasting].iter().any(|&(_, lasting)| lasting == handle) { 0 } else { handle }
            }
            Argument::Waits => return self.list(Kind::Event, 0),
            Argument::List(kind) => return self.list(kind, 1),
            Argument::New(_) | Argument::Out => {
                let start = self.array(vec![0; 8]);
                self.pick(&[start, start, start, 0])
            }
            Argument::Size => self.size(16),
            Argument::Offset => self.size(0),
            Argument::Origin => self.sizes([0; 3]),
            Argument::Region => self.sizes([4, 1, 1]),
            Argument::GroupSize if self.choose().is_multiple_of(2) => 0,
            Argument::GroupSize => self.sizes([4, 1, 1]),
            Argument::Blocking if self.choose().is_multiple_of(2) => 0,
            Argument::Blocking => {
                self.set_user_events();
                1
            }
            Argument::MayWait => {
                self.set_user_events();
                return Vec::new();
            }
            Argument::OneOf(values) => self.pick(values),
            Argument::From(first) => u64::from(first) + self.choose(),
            Argument::Flags(bits) => match self.choose() {
                choice @ ..128 => choice % (1 << bits),
                choice => 1 << (choice % 16),
            },
            Argument::Properties(pairs) => {
                let mut list = Vec::new();
                for _ in 0..self.choose() % 4 {
                    let (name, values) = self.pick(pairs);
                    list.extend([name.into(), self.pick(values)]);
                }
                if list.is_empty() { 0 } else { self.array([list, vec![0]].concat()) }
            }
            Argument::Text(texts) => match self.choose() {
                255 => 0,
                choice => address(texts[choice as usize % texts.len()]),
            },
            Argument::Data => self.data(),
            Argument::MaybeData if self.choose().is_multiple_of(2) => 0,
            Argument::MaybeData => self.data(),
            Argument::Callback => {
                let function = ignore as *const () as u64;
                return self.pick(&[[0, 0], [function, 0], [function, 1], [0, 1]]).into();
            }
            Argument::Reply => {
                let mut reply = vec![0; REPLY_ROOM];
                // A program's binary is written to where this points.
                reply[0] = host_memory();
                let (room, reply) = (self.size(8 * REPLY_ROOM as u64), self.array(reply));
                return [vec![room, self.pick(&[reply, reply, reply, 0])], self.words(&Argument::Out)].concat();
            }
            Argument::KernelValue => {
                let (size, value) = match self.choose() % 6 {
                    0 => (8, self.handle(Kind::Buffer)),
                    1 => (8, self.handle(Kind::Image)),
                    2 => (8, self.handle(Kind::Sampler)),
                    3 => (4, self.choose()),
                    4 => return vec![self.size(64), 0],
                    _ => return vec![self.size(8), self.data()],
                };
                return vec![size, self.array(vec![value])];
            }
            Argument::Numbers => self.sizes([0, 128, 0]),
            Argument::ImageFormat => {
                let order = u64::from(CL_R) + (self.choose() + 5) % 21;
                let channel = u64::from(CL_SNORM_INT8) + (self.choose() + 2) % 18;
                self.array(vec![order | channel << 32])
            }
            Argument::ImageDescription => {
                let kind = u64::from(CL_MEM_OBJECT_BUFFER) + (self.choose() + 1) % 8;
                let sizes = [4, 4, 4, 4, 0, 0, 0].map(|usual| self.size(usual));
                let parent = self.pick(&[None, Some(Kind::Buffer), None, Some(Kind::Image)]);
                let parent = parent.map_or(0, |kind| self.handle(kind));
                self.array([&[kind], &sizes[..], &[parent]].concat())
            }
            Argument::Sources => {
                let strings = vec![self.pick(&[address(SOURCE), 0])];
                return vec![self.pick(&[1, 0]), self.array(strings), self.array(vec![SOURCE.len() as u64])];
            }
            Argument::Binaries => {
                let (lengths, binaries) = (vec![self.size(8192); 3], vec![self.data(); 3]);
                return [self.list(Kind::Device, 1), vec![self.array(lengths), self.array(binaries)]].concat();
            }
            Argument::Module => return vec![address(SPIRV), self.size(u64::MAX).min(SPIRV.len() as u64)],
        };
        vec![word]
    }
}
