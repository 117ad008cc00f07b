//! Telling that a program was built by nvcc.

use anyhow::{Result, bail};
use gridstep_bundle::{Error, Header};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ReadCache};
use std::ffi::OsStr;
use std::fs::File;

fn holds_only_nvcc_code(program: &OsStr) -> Option<bool> {
    let cache = ReadCache::new(File::open(which::which(program).ok()?).ok()?);
    let file = ElfFile64::<Endianness, _>::parse(&cache).ok()?;
    let is_foreign = Header::read(file.section_by_name(".nv_fatbin")?.data().ok()?).err()? == Error::Foreign;
    // One that can use OpenCL as well may be here for that.
    let mentions_opencl = |name| {
        let content = file.section_by_name(name).and_then(|section| section.data().ok());
        content.is_some_and(|content| memchr::memmem::find(content, b"libOpenCL").is_some())
    };
    Some(is_foreign && ![".dynstr", ".rodata"].into_iter().any(mentions_opencl))
}

pub fn refuse_nvcc_program(program: &OsStr) -> Result<()> {
    if holds_only_nvcc_code(program) == Some(true) {
        bail!("cannot run `{}`: {}", program.display(), Error::Foreign);
    }
    Ok(())
}
