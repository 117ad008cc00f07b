//! The device code that `gridstep cc` stores in objects and programs, and the driver reads. The layout is a promise
//! to users: see docs/formats.md.

use xxhash_rust::xxh3::xxh3_64;

pub const MAGIC: &[u8; 16] = b"gridstep device\0";
pub const HEADER_SIZE: usize = 44;
const VERSION: u32 = 1;
const RELOCATABLE: u32 = 1;
const HAS_MANAGED: u32 = 2;

/// The section by which the headers mark a `__managed__` variable.
const MANAGED_MARK: &str = "section \".gridstep.managed\"";

/// What one source became.
#[derive(Clone, PartialEq)]
pub struct Unit {
    pub llvm: String,
    /// The absolute path and the text of each of the user's own files.
    pub files: Vec<(String, String)>,
}

/// What is known of a bundle without unpacking it.
#[derive(Clone, Copy)]
pub struct Header {
    /// Whether it is yet to be linked with other device code.
    pub is_relocatable: bool,
    pub has_managed_variables: bool,
    /// `__CUDA_ARCH__`, such as 750.
    pub architecture: u32,
    /// The bytes that follow the header.
    pub length: usize,
    hash: u64,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("it was built by nvcc, whose output gridstep cannot run; rebuild it with `gridstep cc`")]
    Foreign,
    #[error("it was built by a newer gridstep, in format {0}; upgrade gridstep, or rebuild it with this one")]
    Newer(u32),
    #[error("its device code is damaged; rebuild it with `gridstep cc`")]
    Damaged,
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (first, rest) = self.0.split_first_chunk().ok_or(Error::Damaged)?;
        self.0 = rest;
        Ok(*first)
    }

    fn word(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    fn long(&mut self) -> Result<u64, Error> {
        self.array().map(u64::from_le_bytes)
    }

    fn text(&mut self) -> Result<String, Error> {
        let length = self.long()? as usize;
        let bytes = self.0.split_off(..length).ok_or(Error::Damaged)?;
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        (0..self.word()?).map(|_| item(self)).collect()
    }
}

impl Header {
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or(Error::Foreign)?);
        match reader.word()? {
            VERSION => {}
            0 => return Err(Error::Damaged),
            newer => return Err(Error::Newer(newer)),
        }
        let flags = reader.word()?;
        Ok(Self {
            is_relocatable: flags & RELOCATABLE != 0,
            has_managed_variables: flags & HAS_MANAGED != 0,
            architecture: reader.word()?,
            length: reader.long()? as usize,
            hash: reader.long()?,
        })
    }

    /// Takes the bytes after the header, and may be given more.
    pub fn unpack(&self, rest: &[u8]) -> Result<Vec<Unit>, Error> {
        let packed = rest.get(..self.length).filter(|packed| xxh3_64(packed) == self.hash).ok_or(Error::Damaged)?;
        // The stated size is allocated at once, and LZ4 packs no more than 255 bytes into one.
        if Reader(packed).word()? as usize > 255 * packed.len() {
            return Err(Error::Damaged);
        }
        let body = lz4_flex::decompress_size_prepended(packed).map_err(|_| Error::Damaged)?;
        Reader(&body).list(|reader| {
            Ok(Unit { llvm: reader.text()?, files: reader.list(|reader| Ok((reader.text()?, reader.text()?)))? })
        })
    }
}

pub fn pack(units: &[Unit], architecture: u32, is_relocatable: bool) -> Vec<u8> {
    fn put_text(body: &mut Vec<u8>, text: &str) {
        body.extend_from_slice(&(text.len() as u64).to_le_bytes());
        body.extend_from_slice(text.as_bytes());
    }
    let mut body = (units.len() as u32).to_le_bytes().to_vec();
    for unit in units {
        put_text(&mut body, &unit.llvm);
        body.extend((unit.files.len() as u32).to_le_bytes());
        unit.files.iter().flat_map(|(path, text)| [path, text]).for_each(|text| put_text(&mut body, text));
    }
    let packed = lz4_flex::compress_prepend_size(&body);
    let has_managed = units.iter().any(|unit| unit.llvm.contains(MANAGED_MARK));
    let flags = (u32::from(is_relocatable) * RELOCATABLE) | (u32::from(has_managed) * HAS_MANAGED);
    let words = [VERSION, flags, architecture].map(u32::to_le_bytes);
    let longs = [packed.len() as u64, xxh3_64(&packed)].map(u64::to_le_bytes);
    [MAGIC, words.as_flattened(), longs.as_flattened(), &packed].concat()
}

/// Each bundle in an object or an archive, with the bytes that follow its header.
pub fn find_all(file: &[u8]) -> impl Iterator<Item = Result<(Header, &[u8]), Error>> {
    memchr::memmem::find_iter(file, MAGIC)
        .map(|start| Ok((Header::read(&file[start..])?, &file[start + HEADER_SIZE..])))
}
