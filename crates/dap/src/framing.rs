//! Cuts the client's bytes into messages, and finds its footing again after a malformed one.

use memchr::memmem;

const LONGEST_HEADER: usize = 8 << 10;
const LONGEST_MESSAGE: usize = 16 << 20;
const LENGTH: &str = "content-length:";

#[derive(Default)]
pub struct Frames {
    bytes: Vec<u8>,
    /// Of the content that is due, once its header has been read.
    length: Option<usize>,
    /// Whether what comes is the rest of something that has been refused.
    is_lost: bool,
}

/// What is left of a bad message may stand before the field.
fn content_length(header: &[u8]) -> Result<usize, String> {
    let header = String::from_utf8_lossy(header).to_ascii_lowercase();
    let (_, rest) = header.rsplit_once(LENGTH).ok_or("The message has no Content-Length header.")?;
    let length = rest.lines().next().and_then(|value| value.trim().parse().ok());
    length
        .filter(|&length| length <= LONGEST_MESSAGE)
        .ok_or_else(|| format!("Content-Length must be a number of bytes, up to {LONGEST_MESSAGE}."))
}

impl Frames {
    pub fn add(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    /// None until more bytes have come.
    pub fn take(&mut self) -> Option<Result<Vec<u8>, String>> {
        if self.length.is_none() {
            let Some(end) = memmem::find(&self.bytes, b"\r\n\r\n") else { return self.shorten().map(Err) };
            let header: Vec<u8> = self.bytes.drain(..end + 4).collect();
            let length = content_length(&header);
            self.is_lost = length.is_err();
            match length {
                Ok(length) => self.length = Some(length),
                Err(complaint) => return Some(Err(complaint)),
            }
        }
        let length = self.length.take_if(|length| *length <= self.bytes.len())?;
        Some(Ok(self.bytes.drain(..length).collect()))
    }

    /// Drops what is too long to be a header, and complains of that once.
    fn shorten(&mut self) -> Option<String> {
        let excess = self.bytes.len().checked_sub(LONGEST_HEADER)?;
        self.bytes.drain(..excess);
        (!std::mem::replace(&mut self.is_lost, true))
            .then(|| "A message must start with a Content-Length header and an empty line.".into())
    }
}
