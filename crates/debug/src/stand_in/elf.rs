//! The smallest shared object that the dynamic linker takes: a table of addresses, code, and debug sections.
#![allow(unsafe_code)]

use anyhow::{Result, ensure};
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Writer};
use object::{Endianness, elf};
use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

const PAGE: u64 = 4096;
/// Addresses are offsets in the file. Zeros serve as empty tables of symbols, strings and hashes.
const DYNAMIC: u64 = 0x200;
const ZEROS: u64 = 0x280;
pub const TABLE: u64 = 0x300;
/// The number that [`write_segments`] writes.
const SEGMENTS: u32 = 4;

pub struct Table(&'static [AtomicU64]);

impl Table {
    pub fn address(&self) -> u64 {
        self.0.as_ptr().addr() as u64
    }

    pub fn set(&self, index: usize, address: u64) {
        self.0[index].store(address, Ordering::Relaxed);
    }
}

pub fn text_start(table_entries: usize) -> u64 {
    (TABLE + 8 * table_entries as u64).next_multiple_of(PAGE)
}

fn write_segments(writer: &mut Writer, text_start: u64, text_size: u64) {
    writer.write_align_program_headers();
    for (p_type, p_flags, start, size) in [
        (elf::PT_LOAD, elf::PF_R | elf::PF_W, 0, text_start),
        (elf::PT_LOAD, elf::PF_R | elf::PF_X, text_start, text_size),
        (elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, DYNAMIC, ZEROS - DYNAMIC),
        (elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, 0, 0),
    ] {
        let p_align = if p_type == elf::PT_LOAD { PAGE } else { 8 };
        let (p_offset, p_vaddr, p_paddr, p_filesz, p_memsz) = (start, start, start, size, size);
        writer.write_program_header(&ProgramHeader {
            p_type,
            p_flags,
            p_offset,
            p_vaddr,
            p_paddr,
            p_filesz,
            p_memsz,
            p_align,
        });
    }
}

/// `debug` has the name and content of each debug section.
pub fn write(text: &[u8], text_start: u64, debug: &[(&'static str, Vec<u8>)]) -> Result<Vec<u8>> {
    let (data, code, size) = (elf::SHF_ALLOC | elf::SHF_WRITE, elf::SHF_ALLOC | elf::SHF_EXECINSTR, text.len() as u64);
    let mut sections = vec![
        (".dynamic", elf::SHT_PROGBITS, data, DYNAMIC, ZEROS - DYNAMIC),
        (".data", elf::SHT_PROGBITS, data, ZEROS, text_start - ZEROS),
        (".text", elf::SHT_PROGBITS, code, text_start, size),
    ];
    let mut bytes = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut bytes);
    writer.reserve_file_header();
    writer.reserve_program_headers(SEGMENTS);
    writer.reserve_until(text_start + size);
    for (name, content) in debug {
        let size = content.len() as u64;
        sections.push((name, elf::SHT_PROGBITS, Default::default(), writer.reserve(size, 1), size));
    }
    writer.reserve_null_section_index();
    let names: Vec<_> = sections.iter().map(|section| writer.add_section_name(section.0.as_bytes())).collect();
    sections.iter().for_each(|_| _ = writer.reserve_section_index());
    writer.reserve_shstrtab_section_index();
    writer.reserve_shstrtab()?;
    writer.reserve_section_headers();

    writer.write_file_header(&FileHeader {
        e_type: elf::ET_DYN,
        e_machine: elf::EM_X86_64,
        ..FileHeader::default()
    })?;
    write_segments(&mut writer, text_start, size);
    writer.pad_until(DYNAMIC);
    for (tag, value) in [(elf::DT_HASH, ZEROS), (elf::DT_SYMTAB, ZEROS), (elf::DT_STRTAB, ZEROS), (elf::DT_STRSZ, 1)] {
        writer.write_dynamic(tag, value)?;
    }
    writer.pad_until(text_start);
    writer.write(text);
    debug.iter().for_each(|(_, content)| writer.write(content));
    writer.write_shstrtab();
    writer.write_null_section_header();
    for (name, (_, sh_type, sh_flags, sh_offset, sh_size)) in names.into_iter().zip(sections) {
        let (sh_name, sh_addr) =
            (writer.section_name_offset(Some(name)), if sh_offset <= text_start { sh_offset } else { 0 });
        let (sh_link, sh_info, sh_addralign, sh_entsize) = (0, 0, 1, 0);
        writer.write_section_header(&SectionHeader {
            sh_name,
            sh_type,
            sh_flags,
            sh_addr,
            sh_offset,
            sh_size,
            sh_link,
            sh_info,
            sh_addralign,
            sh_entsize,
        });
    }
    writer.write_shstrtab_section_header();
    Ok(bytes)
}

fn dlopen(path: &Path, flags: i32) -> *mut c_void {
    let Ok(path) = CString::new(path.as_os_str().as_bytes()) else { return std::ptr::null_mut() };
    // SAFETY: a stand-in has no code that runs on loading, and defines no symbol.
    unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_NOW | flags) }
}

pub fn is_open(path: &Path) -> bool {
    !dlopen(path, libc::RTLD_NOLOAD).is_null()
}

/// Loads a stand-in for good, so that breakpoints in it stay. Gives its address, and its table of this length.
pub fn open(path: &Path, table_entries: usize) -> Result<(u64, Table)> {
    let (library, mut link_map) = (dlopen(path, 0), std::ptr::null::<u64>());
    // SAFETY: a failure leaves a message. A link map starts with the object's address, and the table lies within it.
    unsafe {
        let is_open =
            !library.is_null() && libc::dlinfo(library, libc::RTLD_DI_LINKMAP, (&raw mut link_map).cast()) == 0;
        let message = |text: *const libc::c_char| if text.is_null() { c"" } else { CStr::from_ptr(text) };
        ensure!(is_open, "cannot load {}: {}", path.display(), message(libc::dlerror()).to_string_lossy());
        Ok((*link_map, Table(std::slice::from_raw_parts((*link_map + TABLE) as *const AtomicU64, table_entries))))
    }
}
