//! Sequences of OpenCL calls, with arguments that are right, wrong, stale or extreme.
//!
//! The input is cut into records. The first byte of each picks a call, and the rest choose its arguments, with zeros
//! giving a plausible call. Pointers that the driver cannot check always lead to as much memory as the call says.

mod arguments;
mod calls;
mod driver;

use arguments::Argument;
use calls::{CALLS, Call, Kind};
use std::sync::LazyLock;

const RECORD: usize = 32;
const MOST_CALLS: usize = 64;

/// The calls that each sequence starts with, and their first choices.
const PRELUDE: &[(&str, &[u8])] = &[
    ("clCreateCommandQueue", &[0, 0, 3]),
    ("clCreateCommandQueue", &[]),
    ("clCreateImage2D", &[]),
    ("clCreateImage2D", &[]),
    ("clCreateSampler", &[]),
    ("clCreateBuffer", &[0, 0, 1]),
    ("clCreateBuffer", &[0, 0, 1]),
    ("clSVMAlloc", &[0, 0, 1]),
    ("clEnqueueMarker", &[]),
    ("clCreateKernel", &[]),
    ("clSetKernelArg", &[0, 0, 0, 0]),
    ("clSetKernelArg", &[0, 1, 0, 1]),
    ("clSetKernelArg", &[0, 2, 3, 1]),
];

/// What a program holds.
#[derive(Default)]
struct Host {
    /// All that calls have returned, the oldest first. What has been released stays.
    made: Vec<(Kind, u64)>,
    /// The first so many belong to all sequences, and are never released.
    lasting: usize,
    /// Each reference to release at the end.
    owned: Vec<(Kind, u64)>,
    /// The user events that may not have been set.
    unset: Vec<u64>,
    /// The arrays that arguments point to.
    arrays: Vec<Vec<u64>>,
    choices: std::vec::IntoIter<u8>,
}

impl Host {
    fn keep(&mut self, kind: Kind, made: u64) {
        if made != 0 {
            self.made.push((kind, made));
            self.owned.push((kind, made));
        }
    }

    /// Tells whether it succeeded.
    fn call(&mut self, call: &Call, choices: &[u8]) -> bool {
        self.choices = Vec::from(choices).into_iter();
        let mut words = Vec::new();
        let mut results = Vec::new();
        for argument in call.arguments {
            words.extend(self.words(argument));
            if let Argument::New(kind) = argument {
                results.push((*kind, self.arrays.len() - 1));
            }
        }
        let returned = driver::call(call, &words);
        for (kind, array) in results {
            self.arrays[array].clone().into_iter().for_each(|made| self.keep(kind, made));
        }
        let Some(kind) = call.makes else {
            let succeeded = returned as i32 == 0;
            if succeeded && let [Argument::Retained(kind)] = call.arguments {
                self.owned.push((*kind, words[0]));
            }
            return succeeded;
        };
        self.keep(kind, returned);
        self.unset.extend((call.name == "clCreateUserEvent").then_some(returned));
        returned != 0
    }

    fn require(&mut self, name: &str, choices: &[u8]) {
        assert!(self.call(calls::named(name), choices), "{name} failed");
    }

    /// A wait would otherwise rightly last for ever.
    fn set_user_events(&mut self) {
        self.unset.drain(..).for_each(|event| _ = driver::call(calls::named("clSetUserEventStatus"), &[event, 0]));
    }

    fn release_all(mut self) {
        self.set_user_events();
        for &(_, queue) in self.made.iter().filter(|(kind, _)| *kind == Kind::Queue) {
            driver::call(calls::named("clFinish"), &[queue]);
        }
        let context = self.all(Kind::Context)[0];
        for &(kind, made) in self.owned.iter().rev() {
            let Some(name) = kind.released_by() else { continue };
            let words = if matches!(kind, Kind::Svm | Kind::Usm) { [context, made] } else { [made, 0] };
            driver::call(calls::named(name), &words);
        }
    }

    fn all(&self, wanted: Kind) -> Vec<u64> {
        self.made.iter().filter(|(kind, _)| *kind == wanted).map(|&(_, made)| made).collect()
    }
}

pub fn api(input: &[u8]) -> bool {
    // The kernel keeps the program from being built again.
    static LASTING: LazyLock<Vec<(Kind, u64)>> = LazyLock::new(|| {
        let mut host = Host { made: vec![(Kind::Platform, driver::platform())], ..Host::default() };
        for name in ["clGetDeviceIDs", "clCreateContext", "clCreateProgramWithSource", "clBuildProgram"] {
            host.require(name, &[]);
        }
        let lasting = host.made.clone();
        host.require("clCreateKernel", &[]);
        lasting
    });
    let mut host = Host { made: LASTING.clone(), lasting: LASTING.len(), ..Host::default() };
    PRELUDE.iter().for_each(|(name, choices)| host.require(name, choices));
    let records: Vec<&[u8]> = input.chunks(RECORD).take(MOST_CALLS).collect();
    let succeeds =
        |record: &[u8]| CALLS.get(usize::from(record[0] & 127)).is_some_and(|call| host.call(call, &record[1..]));
    let successes = records.iter().copied().map(succeeds).filter(|&succeeded| succeeded).count();
    host.release_all();
    2 * successes >= records.len()
}
