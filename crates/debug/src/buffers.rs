//! The requests about buffers, which work in host code too.

use crate::export::save;
use crate::protocol::{Listed, Reply, Request, Shadow, Which};
use crate::table::table;
use anyhow::{Result, anyhow, bail};
use gridstep_engine::Storage;
use gridstep_ir::debug::Encoding;
use std::ops::Range;
use std::sync::Arc;

/// What the debugger needs of the device besides a launch.
pub trait Device: Sync {
    /// Those that the program has not released, in the order of their creation.
    fn buffers(&self) -> Vec<Buffer>;
    /// Says which command last wrote to these addresses, as the end of a sentence.
    fn last_write(&self, addresses: Range<u64>) -> Option<String>;
}

pub struct Buffer {
    /// Counts from 1.
    pub number: u64,
    pub addresses: Range<u64>,
    /// With the offset at which the buffer starts.
    pub backing: (Arc<Storage>, u64),
    pub noun: &'static str,
    pub flags: String,
    /// Each kernel and parameter that it has been passed as.
    pub arguments: Vec<(String, String)>,
    pub element: Option<Element>,
    /// Of an image, in elements.
    pub width: Option<u64>,
    pub created: String,
}

/// A scalar or a vector.
#[derive(Clone, Copy, serde::Deserialize, serde::Serialize)]
pub struct Element {
    pub encoding: Encoding,
    /// Of one component.
    pub size: u64,
    pub components: u64,
}

fn list(buffers: &[Buffer]) -> String {
    if buffers.is_empty() {
        return "There are no buffers.".into();
    }
    let row = |buffer: &Buffer| {
        let arguments: Vec<_> = buffer.arguments.iter().map(|(kernel, name)| format!("{name} in {kernel}")).collect();
        let Range { start, end } = buffer.addresses;
        [
            buffer.number.to_string(),
            buffer.noun.into(),
            format!("{start:#x}"),
            (end - start).to_string(),
            buffer.flags.clone(),
            arguments.join(", "),
            buffer.created.clone(),
        ]
    };
    table(["Num", "Type", "Address", "Bytes", "Flags", "Arguments", "Created"], buffers.iter().map(row))
}

fn listed(buffer: Buffer) -> Listed {
    let Buffer { number, addresses, backing: (storage, offset), noun, arguments, element, width, created, .. } = buffer;
    let (data, shadow) = (storage.host_address(offset).addr() as u64, Shadow::of(&storage, offset));
    let (start, size) = (addresses.start, addresses.end - addresses.start);
    Listed { number, noun, start, size, data, shadow, arguments, element, width, created }
}

/// The buffer, and the offset in it.
fn find<'a>(buffers: &'a [Buffer], which: &Which) -> Result<(&'a Buffer, u64)> {
    let is_meant = |buffer: &&Buffer| match which {
        Which::Number(number) => buffer.number == *number,
        Which::Address(address) => buffer.addresses.contains(address),
        Which::Name(name) => buffer.arguments.iter().any(|(_, known)| known == name),
    };
    match (&buffers.iter().filter(is_meant).collect::<Vec<_>>()[..], which) {
        ([only], Which::Address(address)) => Ok((only, address - only.addresses.start)),
        ([only], _) => Ok((only, 0)),
        ([], _) => bail!("That is no buffer. Give a pointer into one, or a number or argument from `info buffers`."),
        _ => bail!("Several buffers have been passed under that name. Give a number from `info buffers`."),
    }
}

pub fn serve(request: Request) -> Reply {
    let buffers = crate::DEVICE.get().map(|device| device.buffers()).unwrap_or_default();
    Reply::saying(match request {
        Request::Buffers => Ok(list(&buffers)),
        Request::Inventory => return Reply { buffers: buffers.into_iter().map(listed).collect(), ..Reply::default() },
        Request::Save { buffer, element, path, width } => {
            find(&buffers, &buffer).and_then(|(buffer, start)| save(buffer, start, element, &path, width))
        }
        _ => Err(anyhow!("No work-item is stopped on this thread.")),
    })
}
