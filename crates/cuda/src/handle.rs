//! Handles are numbers that are never used twice, so the use of a destroyed one is reported and does not crash.

use crate::error::{Error, Result};
use gridstep_runtime::lock;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const FIRST: u64 = 0x6_0000_0000;
static NEXT: AtomicU64 = AtomicU64::new(FIRST);

pub(crate) struct Handles<T> {
    /// Such as "a stream".
    noun: &'static str,
    live: Mutex<BTreeMap<u64, Arc<T>>>,
}

pub(crate) fn new_handle() -> u64 {
    NEXT.fetch_add(16, Relaxed)
}

impl<T> Handles<T> {
    pub const fn new(noun: &'static str) -> Self {
        Self { noun, live: Mutex::new(BTreeMap::new()) }
    }

    pub fn add(&self, value: T) -> u64 {
        self.add_as(new_handle(), value)
    }

    pub fn add_as(&self, handle: u64, value: T) -> u64 {
        lock(&self.live).insert(handle, Arc::new(value));
        handle
    }

    fn unknown(&self, handle: u64, name: &str) -> Error {
        match handle {
            0 => misuse!(InvalidResourceHandle, "`{name}` is null, and must be {}", self.noun),
            _ if (FIRST..NEXT.load(Relaxed)).contains(&handle) => {
                misuse!(InvalidResourceHandle, "`{name}` is {} that has been destroyed", self.noun)
            }
            _ => misuse!(InvalidResourceHandle, "`{name}` is {handle:#x}, which is not {} that exists", self.noun),
        }
    }

    /// `name` is the parameter's.
    pub fn get(&self, handle: u64, name: &str) -> Result<Arc<T>> {
        self.find(handle).ok_or_else(|| self.unknown(handle, name))
    }

    pub fn find(&self, handle: u64) -> Option<Arc<T>> {
        lock(&self.live).get(&handle).cloned()
    }

    pub fn remove(&self, handle: u64, name: &str) -> Result<Arc<T>> {
        lock(&self.live).remove(&handle).ok_or_else(|| self.unknown(handle, name))
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        lock(&self.live).values().cloned().collect()
    }

    pub fn take_all(&self) -> Vec<Arc<T>> {
        std::mem::take(&mut *lock(&self.live)).into_values().collect()
    }
}
