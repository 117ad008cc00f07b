//! Buffers, images and variables, as the host describes them to a launch.

use super::Storage;
use crate::ImageShape;
use gridstep_report::Location;
use std::ops::Range;
use std::sync::Arc;

/// What pointers to global or constant memory point into, as it stands for one launch.
#[derive(Clone)]
pub struct Object {
    pub address: u64,
    pub size: u64,
    /// None once the object has been released.
    pub storage: Option<Arc<Storage>>,
    /// Where the object starts in its storage.
    pub offset: u64,
    pub readable: bool,
    pub writable: bool,
    /// Whether the host finds it at the same address.
    pub is_shared: bool,
    pub mappings: Vec<Mapping>,
    pub image: Option<ImageShape>,
    /// None for what the host did not create, such as a program's variable.
    pub history: Option<Arc<dyn History>>,
}

/// Bytes of a storage that the host has mapped.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapping {
    pub range: Range<u64>,
    pub for_writing: bool,
}

/// How the host made and used an object. It is asked only for reports.
pub trait History: Send + Sync {
    /// Such as "buffer".
    fn noun(&self) -> &'static str;
    /// The host's calls, each with its callers. Their roles tell them apart.
    fn calls(&self) -> Vec<Location>;
}

impl Object {
    /// All of a storage, with no history.
    pub fn whole(address: u64, storage: Storage, writable: bool) -> Self {
        let size = storage.size();
        let (storage, mappings) = (Some(Arc::new(storage)), Vec::new());
        Self {
            address,
            size,
            storage,
            offset: 0,
            readable: true,
            writable,
            is_shared: false,
            mappings,
            image: None,
            history: None,
        }
    }

    /// Objects in the host's memory can be adjacent, so one that holds an address comes before one that it ends.
    pub fn holds(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) < self.size
    }

    /// Whether the address is in the object or just past its end.
    pub fn reaches(&self, address: u64) -> bool {
        address.wrapping_sub(self.address) <= self.size
    }
}
