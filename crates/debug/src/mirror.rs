//! A copy of the memory that a work-item sees, at the addresses that its pointers hold, for gdb to read and write.
#![allow(unsafe_code)]

use gridstep_engine::debug::{Area, Changes};
use gridstep_engine::{Addresses, Storage};
use std::collections::BTreeMap;
use std::ops::Range;

const PAGE: u64 = 4096;

#[derive(Default)]
pub struct Mirror {
    /// The end of each stretch that has been made accessible, by its start.
    open: BTreeMap<u64, u64>,
    /// Those of the last update. The script reads the shadows of their backings.
    pub areas: Vec<Area>,
}

fn protect(Range { start, end }: Range<u64>, is_open: bool) -> bool {
    let (first, length) =
        ((start / PAGE * PAGE) as *mut libc::c_void, (end.next_multiple_of(PAGE) - start / PAGE * PAGE) as usize);
    // SAFETY: device addresses lie in an arena of ours, in which nothing but a mirror keeps any data.
    Addresses::include(start)
        && unsafe {
            if !is_open {
                libc::madvise(first, length, libc::MADV_DONTNEED);
            }
            libc::mprotect(first, length, if is_open { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE })
                == 0
        }
}

impl Mirror {
    fn bytes(&mut self, addresses: Range<u64>) -> Option<&mut [u8]> {
        self.open.range(..=addresses.start).next_back().filter(|&(_, &end)| addresses.end <= end)?;
        let length = addresses.end.checked_sub(addresses.start)? as usize;
        // SAFETY: the stretch is accessible, and gdb touches it only while this thread is in a slot.
        Some(unsafe { std::slice::from_raw_parts_mut(addresses.start as *mut u8, length) })
    }

    /// What gdb has left there, as far as it lies in an area.
    pub fn read(&mut self, Range { start, end }: Range<u64>) -> Vec<(u64, Vec<u8>)> {
        let areas = std::mem::take(&mut self.areas);
        let content = |area: &Area| {
            let part = start.max(area.addresses.start)..end.min(area.addresses.end);
            let Some((storage, offset)) = area.backing.as_ref().filter(|_| area.is_shared) else {
                return Some((part.start, self.bytes(part)?.to_vec()));
            };
            let mut bytes = vec![0; part.end.checked_sub(part.start)? as usize];
            storage.read(offset + (part.start - area.addresses.start), &mut bytes);
            Some((part.start, bytes))
        };
        let parts = areas.iter().filter_map(content).collect();
        self.areas = areas;
        parts
    }

    pub fn update(&mut self, areas: Vec<Area>, changes: &Changes) {
        if changes.is_everything {
            self.close();
        }
        for area in areas.iter().filter(|area| !area.is_shared) {
            let (Range { start, end }, Some((storage, offset))) = (area.addresses.clone(), &area.backing) else {
                continue;
            };
            let is_new = self.open.get(&start).is_none_or(|&known| known < end);
            if is_new && protect(start..end, true) {
                self.open.insert(start, end);
            }
            let whole = *offset..offset + (end - start);
            let mut copy = |part: Range<u64>| {
                let part = part.start.max(whole.start)..part.end.min(whole.end);
                if !part.is_empty()
                    && let Some(bytes) = self.bytes(start + (part.start - offset)..start + (part.end - offset))
                {
                    storage.read(part.start, bytes);
                }
            };
            if area.is_copy {
                copy(whole.clone());
            } else if is_new {
                // What was never written is zero, like the fresh pages, which then take no memory.
                let chunks =
                    (whole.start / Storage::CHUNK * Storage::CHUNK..whole.end).step_by(Storage::CHUNK as usize);
                chunks.filter(|&chunk| !storage.is_blank(chunk)).for_each(|chunk| copy(chunk..chunk + Storage::CHUNK));
            } else {
                changes.in_storage(storage).for_each(copy);
            }
        }
        self.areas = areas;
    }

    fn close(&mut self) {
        std::mem::take(&mut self.open).into_iter().for_each(|(start, end)| _ = protect(start..end, false));
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        self.close();
    }
}
