//! What the verifier is told of a launch. Whatever is left open may be anything.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Setting {
    /// Its place among the module's kernels.
    pub kernel: usize,
    pub dimensions: usize,
    /// In work-items. Unused dimensions have size 1.
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
    /// For a kernel that requires none.
    pub sub_group_size: u64,
    /// One for each parameter.
    pub arguments: Vec<Given>,
    /// CUDA's dynamic shared memory.
    pub shared_bytes: Option<u64>,
}

/// What a program was built from, if that was one text in OpenCL C.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub text: String,
    pub options: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Given {
    /// Of a value or a sampler, as far as they are known. Eight zeros make a pointer null.
    pub bytes: Vec<Option<u8>>,
    /// What a pointer or an image points into, or the pointers in a struct. One without a view has memory of its own.
    pub views: Vec<View>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct View {
    /// Where the pointer lies in its argument.
    pub member: u64,
    pub memory: Memory,
    /// The object's place in that memory.
    pub start: u64,
    pub size: Option<u64>,
    /// How far into the object the pointer is.
    pub distance: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Memory {
    /// Views that may overlap have the same number.
    Numbered(usize),
    /// The program's variable with this index.
    Variable(u32),
}

impl Given {
    pub fn value(bytes: &[u8]) -> Self {
        Self { bytes: bytes.iter().copied().map(Some).collect(), views: Vec::new() }
    }

    /// A pointer to the start of the memory with this number.
    pub fn memory(number: usize, size: Option<u64>) -> Self {
        Self {
            bytes: Vec::new(),
            views: vec![View { member: 0, memory: Memory::Numbered(number), start: 0, size, distance: 0 }],
        }
    }
}
