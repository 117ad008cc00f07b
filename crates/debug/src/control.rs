//! The block of memory that the script in gdb reads and writes. Its `driver.py` has the same layout.

use crate::protocol::{self, Notice, Request, View, Wishes};
use crate::{lock, x86};
use gridstep_engine::Debugger;
use serde::de::DeserializeOwned;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU8, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex};

#[repr(C)]
pub struct Control {
    /// How often the user has had the prompt.
    stops: AtomicU64,
    /// Set by Ctrl-C.
    is_interrupted: AtomicU64,
    running_launches: AtomicU64,
    /// These two change when the wishes and the view do.
    wishes_serial: AtomicU64,
    view_serial: AtomicU64,
    /// The address of the encoded view, or 0.
    view: AtomicU64,
    /// Each ends with a zero byte.
    request: [AtomicU8; 1 << 16],
    wishes: [AtomicU8; 1 << 20],
}

#[allow(unsafe_code)]
// SAFETY: no other library has a symbol with this name.
#[unsafe(export_name = "gridstep_control")]
static CONTROL: Control = Control {
    stops: AtomicU64::new(0),
    is_interrupted: AtomicU64::new(0),
    running_launches: AtomicU64::new(0),
    wishes_serial: AtomicU64::new(0),
    view_serial: AtomicU64::new(0),
    view: AtomicU64::new(0),
    request: [const { AtomicU8::new(0) }; _],
    wishes: [const { AtomicU8::new(0) }; _],
};

fn decode<T: DeserializeOwned>(text: &[AtomicU8]) -> Option<T> {
    let bytes: Vec<u8> = text.iter().map(|byte| byte.load(SeqCst)).take_while(|&byte| byte != 0).collect();
    serde_json::from_slice(&bytes).ok()
}

pub fn wishes() -> Arc<Wishes> {
    static KNOWN: LazyLock<Mutex<(u64, Arc<Wishes>)>> = LazyLock::new(Mutex::default);
    if CONTROL.wishes_serial.load(SeqCst) == 0 {
        x86::notify(&Notice::Hello);
    }
    let (serial, mut known) = (CONTROL.wishes_serial.load(SeqCst), lock(&KNOWN));
    // What does not parse is being rewritten, and will get a new serial.
    if known.0 != serial
        && let Some(wishes) = decode(&CONTROL.wishes)
    {
        *known = (serial, Arc::new(wishes));
    }
    Arc::clone(&known.1)
}

pub fn request() -> Option<Request> {
    decode(&CONTROL.request)
}

pub fn stop_count() -> u64 {
    CONTROL.stops.load(SeqCst)
}

pub fn debugger() -> Debugger {
    match x86::is_attached() {
        false => Debugger::Absent,
        true if CONTROL.is_interrupted.load(SeqCst) != 0 => Debugger::TakesOver,
        true => Debugger::Watches,
    }
}

/// Tells whether there was one.
pub fn take_interrupt() -> bool {
    CONTROL.is_interrupted.swap(0, SeqCst) != 0
}

pub fn publish(view: Option<&View>) {
    static TEXT: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    let mut text = lock(&TEXT);
    CONTROL.view.store(0, SeqCst);
    if let Some(view) = view {
        *text = protocol::encode(view);
        CONTROL.view.store(text.as_ptr().addr() as u64, SeqCst);
    }
    CONTROL.view_serial.fetch_add(1, SeqCst);
}

/// Tells Ctrl-C that there is a kernel to stop in, for as long as it lives.
pub struct Running;

impl Running {
    pub fn start() -> Self {
        CONTROL.running_launches.fetch_add(1, SeqCst);
        Self
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        CONTROL.running_launches.fetch_sub(1, SeqCst);
    }
}
