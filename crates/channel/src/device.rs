//! What the virtual GPU says that it is, and the limits that it enforces.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Device {
    /// Of the platform too.
    pub vendor: String,
    pub vendor_id: u32,
    pub group_size: u64,
    /// In each dimension, as far as the group's size allows.
    pub group_extent: [u64; 3],
    /// The multiple that it prefers for a group's size.
    pub group_multiple: u64,
    /// These three are in bytes.
    pub local_memory: u64,
    pub constant_memory: u64,
    pub largest_buffer: u64,
    pub missing_extensions: Vec<String>,
}

impl Device {
    /// In bytes, for a kernel that has not asked for more.
    pub fn cuda_shared_memory(&self) -> u64 {
        self.local_memory.min(48 << 10)
    }

    pub fn cuda_constant_memory(&self) -> u64 {
        self.constant_memory.min(64 << 10)
    }
}

impl Default for Device {
    fn default() -> Self {
        Self {
            vendor: "gridstep".into(),
            vendor_id: 0,
            group_size: 1024,
            group_extent: [1024; 3],
            group_multiple: 32,
            local_memory: 64 << 10,
            constant_memory: 4 << 30,
            largest_buffer: 4 << 30,
            missing_extensions: Vec::new(),
        }
    }
}
