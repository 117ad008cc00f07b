//! The shared object that stands in for a program.

mod cuda;
mod dwarf;
mod elf;
mod types;
mod unwinding;

use crate::protocol::Notice;
use crate::{lock, x86};
use anyhow::{Context, Result};
use gridstep_engine::Program;
use gridstep_engine::debug::Points;
use gridstep_ir::{EntityRef, Func, Global, Module};
use std::collections::BTreeSet;
use std::io::Write;
use std::ops::Range;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

pub struct StandIn {
    /// The address of each point's slot, rising.
    pub slots: Vec<u64>,
    pub table: elf::Table,
}

/// Where things lie, from the start of the object.
struct Layout {
    text: Vec<u8>,
    text_start: u64,
    slots: Vec<u64>,
    functions: Vec<Placed>,
}

/// A function's thunk and slots.
struct Placed {
    func: Func,
    addresses: Range<u64>,
    points: Range<usize>,
}

impl Layout {
    fn new(points: &Points) -> Self {
        let text_start = elf::text_start(Self::table_length(points));
        let mut layout = Self { text: Vec::new(), text_start, slots: Vec::new(), functions: Vec::new() };
        for own in points.all.chunk_by(|a, b| a.function == b.function) {
            let (start, first) = (layout.end(), layout.slots.len());
            layout.text.extend(x86::thunk(own[0].function.as_u32(), (start - elf::TABLE) as u32));
            for _ in own {
                layout.slots.push(layout.end());
                layout.text.extend(x86::SLOT);
            }
            layout.functions.push(Placed {
                func: own[0].function,
                addresses: start..layout.end(),
                points: first..layout.slots.len(),
            });
        }
        layout
    }

    fn end(&self) -> u64 {
        self.text_start + self.text.len() as u64
    }

    /// Of the word that holds a variable's address. The first of the table is for calls.
    fn table_entry(global: Global) -> usize {
        1 + global.index()
    }

    fn first_of_ids(points: &Points) -> usize {
        1 + points.module.globals.len()
    }

    fn table_length(points: &Points) -> usize {
        Self::first_of_ids(points) + cuda::WORDS
    }
}

/// Saves the shared object in the cache, and gives its path.
fn save(points: &Points, layout: &Layout) -> Result<PathBuf> {
    let bytes = elf::write(&layout.text, layout.text_start, &dwarf::write(points, layout)?)?;
    let folder = gridstep_channel::folders::cache_folder().join("debug");
    let path = folder.join(format!("kernels-{:016x}.so", xxhash_rust::xxh3::xxh3_64(&bytes)));
    // It is written anew even if it is there, or gdb would warn that the sources are more recent.
    let write = || -> std::io::Result<()> {
        std::fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&folder)?;
        file.write_all(&bytes)?;
        Ok(file.persist(&path).map(drop)?)
    };
    if !elf::is_open(&path) {
        write().with_context(|| format!("cannot write to {}", folder.display()))?;
    }
    Ok(path)
}

/// A file whose symbols tell gdb of a program's kernels before any process has loaded them.
pub fn preview(module: &Module) -> Result<PathBuf> {
    let points = Points::new(module);
    save(&points, &Layout::new(&points))
}

impl StandIn {
    fn load(points: &Points) -> Result<Self> {
        let layout = Layout::new(points);
        let path = save(points, &layout)?;
        let (base, table) = elf::open(&path, Layout::table_length(points))?;
        table.set(0, x86::call_handler());
        Ok(Self { slots: layout.slots.iter().map(|slot| base + slot).collect(), table })
    }

    pub fn point_at(&self, address: u64) -> Option<usize> {
        let point = self.slots.partition_point(|&slot| slot <= address).checked_sub(1)?;
        (address - self.slots[point] <= x86::PAST_BREAKPOINT).then_some(point)
    }

    /// Takes what [`cuda::words`] does.
    pub fn set_ids(&self, points: &Points, vectors: [[u64; 3]; 4], warp_size: u64) {
        (Layout::first_of_ids(points)..)
            .zip(cuda::words(vectors, warp_size))
            .for_each(|(index, word)| self.table.set(index, word));
    }

    pub fn set_address(&self, global: Global, address: u64) {
        self.table.set(Layout::table_entry(global), address);
    }
}

fn loaded(points: &Points) -> Notice {
    let files: BTreeSet<_> = (0..points.all.len()).map(|point| points.line(point).0).collect();
    let paths = files.into_iter().map(|file| points.module.debug.files[file].path.clone());
    Notice::Loaded {
        files: paths.filter(|path| !path.is_empty()).collect(),
        functions: points.module.kernels.iter().map(|kernel| kernel.name.clone()).collect(),
    }
}

/// Loads it at the first call. None if that failed, which the user has been told.
pub fn of(program: &Arc<Program>) -> Option<Arc<StandIn>> {
    type Known = (Weak<Program>, Option<Arc<StandIn>>);
    static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());
    let mut known = lock(&KNOWN);
    if let Some((_, stand_in)) = known.iter().find(|(other, _)| other.as_ptr() == Arc::as_ptr(program)) {
        return stand_in.clone();
    }
    let stand_in = StandIn::load(program.points()).map(Arc::new);
    match &stand_in {
        Ok(_) => x86::notify(&loaded(program.points())),
        Err(error) => crate::say(format!(
            "gridstep: this program's kernels cannot be debugged: {error:#}; \
             set GRIDSTEP_HOME to a folder that you can write to and run programs from"
        )),
    }
    let stand_in = stand_in.ok();
    known.retain(|(other, _)| other.strong_count() != 0);
    known.push((Arc::downgrade(program), stand_in.clone()));
    stand_in
}
