//! Formats, as a kernel passes them to `printf` with arguments of many types.

use gridstep_engine::{Addresses, Argument, Geometry, Host, Kernel, Launch, Object, Program, Settings, Storage};
use gridstep_frontend::{Hazards, Unit, link};
use gridstep_report::{Finding, Kinds};
use std::sync::{LazyLock, Mutex};

#[derive(Default)]
struct Console(Mutex<Vec<u8>>);

impl Host for Console {
    fn report(&self, finding: Finding) {
        gridstep_report::render(&finding);
    }

    fn print(&self, text: &[u8]) {
        self.0.lock().unwrap().extend(text);
    }
}

/// The input has no zero at its end unless it brings one.
pub fn printf(input: &[u8]) -> bool {
    static KERNEL: LazyLock<Kernel> = LazyLock::new(|| {
        let unit = Unit::from_cuda(include_str!("../fixtures/print.ll").into(), Vec::new(), Hazards::default());
        Program::new(link(&[&unit]).unwrap(), true).unwrap().kernels().next().unwrap()
    });
    if input.is_empty() {
        return false;
    }
    let (addresses, console) = (Addresses::reserve(input.len() as u64).unwrap(), Console::default());
    let launch = Launch {
        kernel: KERNEL.clone(),
        geometry: Geometry { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3] },
        arguments: vec![Argument::Address(addresses.start())],
        objects: vec![Object::whole(addresses.start(), Storage::holding(input).unwrap(), false)],
        settings: Settings {
            checks: Kinds::default(),
            strict_races: false,
            seed: 0,
            sample: 1.0,
            threads: 1,
            timeout: None,
            sub_group_size: 32,
            interest: None,
            signs_output: false,
        },
        needs_footprints: false,
        needs_writes: false,
    };
    launch.run(&console).unwrap();
    let printed = console.0.into_inner().unwrap();
    let plain = input.split(|byte| b"%\0".contains(byte)).next().unwrap_or(input);
    assert!(printed.starts_with(plain), "text before the first conversion is printed as it is");
    printed.len() > plain.len()
}
