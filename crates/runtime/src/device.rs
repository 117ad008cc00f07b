//! The device's state, and the settings that it was started with.

use crate::allocated::Registry;
use crate::commands::Scheduler;
use crate::host;
use crate::sink::Sink;
use gridstep_channel::Settings;
use gridstep_report::Kinds;
use std::sync::{LazyLock, Mutex};

/// The process's one device. It is never dropped, so static destructors can still use it.
pub(crate) struct Device {
    pub(crate) settings: Settings,
    pub(crate) sink: Mutex<Sink>,
    pub(crate) scheduler: Scheduler,
    pub(crate) allocations: Mutex<Registry>,
    threads: usize,
}

/// Readies the device, so that crashes from now on are reported.
pub fn start() {
    device();
}

/// What the device is to be like.
pub fn traits() -> &'static gridstep_channel::Device {
    &device().settings.device
}

pub(crate) fn device() -> &'static Device {
    static DEVICE: LazyLock<Device> = LazyLock::new(|| {
        let settings = Settings::inherited();
        let threads = settings.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from));
        host::install_hooks();
        gridstep_debug::install(&crate::debugging::Buffers);
        Device {
            settings,
            sink: Mutex::default(),
            scheduler: Scheduler::default(),
            allocations: Mutex::default(),
            threads,
        }
    });
    &DEVICE
}

impl Device {
    pub(crate) fn launch_settings(&self, kernel: &str) -> gridstep_engine::Settings {
        let Settings { checks, strict_races, seed, timeout, .. } = self.settings;
        let is_chosen = self.settings.chooses_kernel(kernel);
        let checks = if is_chosen { checks } else { Kinds::UNCHECKED.intersection(checks) };
        gridstep_engine::Settings {
            checks,
            strict_races,
            seed,
            interest: self.settings.interest.filter(|_| is_chosen),
            signs_output: self.settings.signs_output,
            sample: self.settings.sample.unwrap_or(1.0),
            threads: self.threads,
            timeout,
            sub_group_size: self.settings.device.group_multiple,
        }
    }
}
