//! Copies and fills, and which of them make the host wait.

use crate::device::check_ordinal;
use crate::error::Result;
use crate::memory::{self, Extent, Pitched};
use crate::modules;
use crate::pointer::Data;
use crate::schedule::Operation;
use crate::stream::Stream;
use gridstep_runtime::{Allocation, Grid, HostBytes, Side, Work};
use std::sync::Arc;

/// Of `cudaMemcpyKind`. The other values are made of the two bits, and `DIRECTIONS` has their names.
const DEFAULT_DIRECTION: u32 = 4;
const TO_DEVICE: u32 = 1;
const FROM_DEVICE: u32 = 2;
const DIRECTIONS: [&str; 4] = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"];

/// The stream of a function whose name ends in `Async`.
pub(crate) type Asynchronous = Option<u64>;

/// One end of a copy, before it has been checked.
pub(crate) struct End {
    /// The parameter's.
    name: &'static str,
    memory: Memory,
    grid: Grid,
}

enum Memory {
    Known(Arc<Allocation>),
    Pageable(Data),
}

#[derive(Clone)]
enum Checked {
    Known(Arc<Allocation>),
    Pageable(HostBytes),
}

impl End {
    pub fn within(allocation: Arc<Allocation>, grid: Grid, name: &'static str) -> Self {
        Self { name, memory: Memory::Known(allocation), grid }
    }

    fn at(pointer: Data, grid: Grid, name: &'static str) -> Result<Self> {
        require!(pointer.0 != 0, InvalidValue, "`{name}` is null");
        Ok(match memory::locate(pointer, name)? {
            Some((allocation, offset)) => {
                Self::within(allocation, Grid { offset: grid.offset.saturating_add(offset), ..grid }, name)
            }
            None => Self {
                name,
                memory: Memory::Pageable(Data(pointer.0.saturating_add(grid.offset))),
                grid: Grid { offset: 0, ..grid },
            },
        })
    }

    pub fn flat(pointer: Data, name: &'static str) -> Result<Self> {
        Self::at(pointer, Grid::at(0), name)
    }

    /// Takes the names of the pointer and of the pitch.
    pub fn rows(pointer: Data, pitch: u64, width: u64, (name, pitch_name): (&'static str, &str)) -> Result<Self> {
        if width > pitch {
            let error = misuse!(InvalidPitchValue, "`{pitch_name}` is {pitch}, and a row has {width} bytes");
            return Err(error.helped("pitches and widths are both in bytes"));
        }
        Self::at(pointer, Grid { offset: 0, row_pitch: pitch, slice_pitch: 0 }, name)
    }

    pub fn pitched(
        pitched: Pitched,
        [x, y, z]: [u64; 3],
        [width, height, depth]: [u64; 3],
        name: &'static str,
    ) -> Result<Self> {
        let Pitched { pointer, pitch, height: rows, .. } = pitched;
        require!(
            x.saturating_add(width) <= pitch,
            InvalidPitchValue,
            "the pitch of `{name}` is {pitch}, and a row has {width} bytes from offset {x}"
        );
        require!(
            y.saturating_add(height) <= rows || (z, depth) == (0, 1),
            InvalidValue,
            "a slice of `{name}` has {rows} rows, and the call uses {height} from row {y}"
        );
        let slice_pitch = pitch.saturating_mul(rows);
        let offset = x.saturating_add(y.saturating_mul(pitch)).saturating_add(z.saturating_mul(slice_pitch));
        Self::at(pointer, Grid { offset, row_pitch: pitch, slice_pitch }, name)
    }

    fn symbol(symbol: Data, offset: u64) -> Result<Self> {
        Ok(Self::within(modules::variable(symbol)?, Grid::at(offset), "symbol"))
    }

    fn size(&self, extent: [u64; 3]) -> u64 {
        self.grid.end(extent).map_or(u64::MAX, |end| end - self.grid.offset)
    }

    fn is_pageable(&self) -> bool {
        matches!(self.memory, Memory::Pageable(_))
    }

    fn is_device_only(&self) -> bool {
        matches!(&self.memory, Memory::Known(allocation) if !allocation.allocated.is_shared)
    }

    fn check(&self, extent: [u64; 3], is_written: bool) -> Result<Checked> {
        match &self.memory {
            Memory::Known(allocation) => {
                memory::check_fit(allocation, self.grid.offset, self.size(extent), self.name)?;
                require!(
                    !(is_written && allocation.is_constant),
                    InvalidValue,
                    "`{}` points to read-only memory",
                    self.name
                );
                Ok(Checked::Known(Arc::clone(allocation)))
            }
            Memory::Pageable(pointer) => pointer.lend(self.size(extent), is_written, self.name).map(Checked::Pageable),
        }
    }
}

impl Checked {
    fn side(&self) -> Side {
        match self {
            Self::Known(allocation) => Side::Device(Arc::clone(allocation)),
            Self::Pageable(bytes) => Side::Host(*bytes),
        }
    }
}

fn check_direction(to: &End, from: &End, kind: u32) -> Result {
    require!(kind <= DEFAULT_DIRECTION, InvalidMemcpyDirection, "`kind` is {kind}, which is no cudaMemcpyKind");
    let Some(claimed) = DIRECTIONS.get(kind as usize) else { return Ok(()) };
    let actual = DIRECTIONS[2 * usize::from(from.is_device_only()) + usize::from(to.is_device_only())];
    let help = |end: &End| match end.memory {
        Memory::Pageable(pointer) if modules::is_variable(pointer) => {
            "for a __device__ or __constant__ variable, use cudaMemcpyToSymbol or cudaMemcpyFromSymbol".to_owned()
        }
        _ if to.is_pageable() && from.is_pageable() => {
            "neither end is on the device: pass the pointer that cudaMalloc gave, and not its address".to_owned()
        }
        _ => format!("the destination comes first; if these are the right way round, use cudaMemcpy{actual}"),
    };
    let wrong = |end: &End, owner: &str| {
        misuse!(InvalidValue, "`kind` is cudaMemcpy{claimed}, and `{}` points to the {owner}'s memory", end.name)
            .helped(help(end))
    };
    let ends = [(to, kind & TO_DEVICE != 0), (from, kind & FROM_DEVICE != 0)];
    if let Some((end, _)) = ends.iter().find(|(end, is_device)| *is_device && end.is_pageable()) {
        return Err(wrong(end, "host"));
    }
    if let Some((end, _)) = ends.iter().find(|(end, is_device)| !is_device && end.is_device_only()) {
        wrong(end, "device").report_and_go_on();
    }
    Ok(())
}

fn check_apart(to: &End, from: &End, extent: [u64; 3]) {
    if let (Memory::Known(target), Memory::Known(source), [size, 1, 1]) = (&to.memory, &from.memory, extent)
        && Arc::ptr_eq(target, source)
        && (1..size).contains(&to.grid.offset.abs_diff(from.grid.offset))
    {
        misuse!(InvalidValue, "`{}` and `{}` overlap", to.name, from.name).about(&target.allocated).report_and_go_on();
    }
}

/// The extent is in bytes, rows and slices. `ends` gives the destination and the source, unless there is nothing to do.
pub(crate) fn copy(
    extent: [u64; 3],
    kind: u32,
    stream: Asynchronous,
    ends: impl FnOnce() -> Result<(End, End)>,
) -> Result {
    let (is_asynchronous, stream) = (stream.is_some(), Stream::get(stream.unwrap_or(0))?);
    if extent.contains(&0) {
        return Ok(());
    }
    let (to, from) = ends()?;
    check_direction(&to, &from, kind)?;
    let (target, source) = (to.check(extent, true)?, from.check(extent, false)?);
    check_apart(&to, &from, extent);
    let (target_grid, source_grid) = (to.grid, from.grid);
    let work = move |source: Side| Work::Copy { from: (source, source_grid), to: (target.side(), target_grid), extent };

    // Between two places on the device, not even cudaMemcpy waits. With pageable memory, even cudaMemcpyAsync does.
    let returns_at_once = is_asynchronous || (to.is_device_only() && from.is_device_only());
    match &source {
        _ if is_asynchronous && stream.is_capturing() => stream.submit(Operation::new(move || Ok(work(source.side())))),
        _ if !returns_at_once || to.is_pageable() => stream.submit_and_wait(work(source.side())),
        Checked::Pageable(bytes) => stream.submit_now(work(Side::Staged(bytes.to_vec()))),
        Checked::Known(_) => stream.submit_now(work(source.side())),
    }
}

fn copy_flat(to: Data, from: Data, size: u64, kind: u32, stream: Asynchronous) -> Result {
    copy([size, 1, 1], kind, stream, || Ok((End::flat(to, "dst")?, End::flat(from, "src")?)))
}

fn copy_peer(
    (to, to_device): (Data, i32),
    (from, from_device): (Data, i32),
    size: u64,
    stream: Asynchronous,
) -> Result {
    check_ordinal(to_device, "dstDevice").and(check_ordinal(from_device, "srcDevice"))?;
    copy_flat(to, from, size, DEFAULT_DIRECTION, stream)
}

fn copy_rows(to: (Data, u64), from: (Data, u64), [width, height]: [u64; 2], kind: u32, stream: Asynchronous) -> Result {
    let ends =
        || Ok((End::rows(to.0, to.1, width, ("dst", "dpitch"))?, End::rows(from.0, from.1, width, ("src", "spitch"))?));
    copy([width, height, 1], kind, stream, ends)
}

fn check_reaches_device(kind: u32, device_bit: u32) -> Result {
    require!(
        kind >= DEFAULT_DIRECTION || kind & device_bit != 0,
        InvalidMemcpyDirection,
        "`kind` is cudaMemcpy{}, and `symbol` is on the device",
        DIRECTIONS[kind as usize]
    );
    Ok(())
}

fn copy_to_symbol(symbol: Data, from: Data, size: u64, offset: u64, kind: u32, stream: Asynchronous) -> Result {
    check_reaches_device(kind, TO_DEVICE)?;
    copy([size, 1, 1], kind, stream, || Ok((End::symbol(symbol, offset)?, End::flat(from, "src")?)))
}

fn copy_from_symbol(to: Data, symbol: Data, size: u64, offset: u64, kind: u32, stream: Asynchronous) -> Result {
    check_reaches_device(kind, FROM_DEVICE)?;
    copy([size, 1, 1], kind, stream, || Ok((End::flat(to, "dst")?, End::symbol(symbol, offset)?)))
}

fn fill(value: i32, extent: [u64; 3], stream: Asynchronous, end: impl FnOnce() -> Result<End>) -> Result {
    let (is_asynchronous, stream) = (stream.is_some(), Stream::get(stream.unwrap_or(0))?);
    if extent.contains(&0) {
        return Ok(());
    }
    let end = end()?;
    if let Memory::Pageable(pointer) = end.memory {
        return memory::locate_on_device(pointer, end.name).map(drop);
    }
    let (Checked::Known(allocation), grid) = (end.check(extent, true)?, end.grid) else { return Ok(()) };
    let work = move || Work::Fill { to: (Arc::clone(&allocation), grid), extent, pattern: vec![value as u8] };
    match (is_asynchronous, end.is_device_only()) {
        (true, _) => stream.submit(Operation::new(move || Ok(work()))),
        (false, true) => stream.submit_now(work()),
        (false, false) => stream.submit_and_wait(work()),
    }
}

fn fill_rows(to: Data, pitch: u64, value: i32, [width, height]: [u64; 2], stream: Asynchronous) -> Result {
    fill(value, [width, height, 1], stream, || End::rows(to, pitch, width, ("devPtr", "pitch")))
}

fn fill_box(to: Pitched, value: i32, Extent(extent): Extent, stream: Asynchronous) -> Result {
    fill(value, extent, stream, || End::pitched(to, [0; 3], extent, "pitchedDevPtr"))
}

device_entries! {
    cudaMemcpy(to: Data, from: Data, size: u64, kind: u32) => copy_flat(to, from, size, kind, None);
    cudaMemcpyAsync(to: Data, from: Data, size: u64, kind: u32, stream: u64)
        => copy_flat(to, from, size, kind, Some(stream));
    cudaMemcpyPeer(to: Data, to_device: i32, from: Data, from_device: i32, size: u64)
        => copy_peer((to, to_device), (from, from_device), size, None);
    cudaMemcpyPeerAsync(to: Data, to_device: i32, from: Data, from_device: i32, size: u64, stream: u64)
        => copy_peer((to, to_device), (from, from_device), size, Some(stream));
    cudaMemcpy2D(to: Data, to_pitch: u64, from: Data, from_pitch: u64, width: u64, height: u64, kind: u32)
        => copy_rows((to, to_pitch), (from, from_pitch), [width, height], kind, None);
    cudaMemcpy2DAsync(
        to: Data, to_pitch: u64, from: Data, from_pitch: u64, width: u64, height: u64, kind: u32, stream: u64
    )
        => copy_rows((to, to_pitch), (from, from_pitch), [width, height], kind, Some(stream));
    cudaMemcpyToSymbol(symbol: Data, from: Data, size: u64, offset: u64, kind: u32)
        => copy_to_symbol(symbol, from, size, offset, kind, None);
    cudaMemcpyToSymbolAsync(symbol: Data, from: Data, size: u64, offset: u64, kind: u32, stream: u64)
        => copy_to_symbol(symbol, from, size, offset, kind, Some(stream));
    cudaMemcpyFromSymbol(to: Data, symbol: Data, size: u64, offset: u64, kind: u32)
        => copy_from_symbol(to, symbol, size, offset, kind, None);
    cudaMemcpyFromSymbolAsync(to: Data, symbol: Data, size: u64, offset: u64, kind: u32, stream: u64)
        => copy_from_symbol(to, symbol, size, offset, kind, Some(stream));
    cudaMemset(to: Data, value: i32, size: u64) => fill(value, [size, 1, 1], None, || End::flat(to, "devPtr"));
    cudaMemsetAsync(to: Data, value: i32, size: u64, stream: u64)
        => fill(value, [size, 1, 1], Some(stream), || End::flat(to, "devPtr"));
    cudaMemset2D(to: Data, pitch: u64, value: i32, width: u64, height: u64)
        => fill_rows(to, pitch, value, [width, height], None);
    cudaMemset2DAsync(to: Data, pitch: u64, value: i32, width: u64, height: u64, stream: u64)
        => fill_rows(to, pitch, value, [width, height], Some(stream));
    cudaMemset3D(to: Pitched, value: i32, extent: Extent) => fill_box(to, value, extent, None);
    cudaMemset3DAsync(to: Pitched, value: i32, extent: Extent, stream: u64)
        => fill_box(to, value, extent, Some(stream));
}
