//! Text that can be compared whatever its spacing and quoting.

use std::sync::Arc;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// A source string or file, with its *letters*: the bytes that are the same whether code stands alone or in a host
/// language's string literals. Spaces, quotes, backslashes and the escapes for spaces are not letters.
pub(super) struct Text {
    pub bytes: Vec<u8>,
    pub letters: Vec<u8>,
    letter_offsets: Vec<u32>,
    line_starts: Vec<u32>,
}

impl Text {
    pub fn new(mut bytes: Vec<u8>) -> Self {
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        let (mut letters, mut letter_offsets, mut line_starts) = (Vec::new(), Vec::new(), vec![0]);
        for offset in 0..bytes.len() {
            // clang takes a carriage return by itself for the end of a line.
            if bytes[offset] == b'\r' && bytes.get(offset + 1) != Some(&b'\n') {
                bytes[offset] = b'\n';
            }
            match bytes[offset] {
                b'\n' => line_starts.push(offset as u32 + 1),
                b'n' | b't' | b'r' if offset > 0 && bytes[offset - 1] == b'\\' => {}
                b'"' | b'\'' | b'\\' | 0..=b' ' => {}
                letter => {
                    letters.push(letter);
                    letter_offsets.push(offset as u32);
                }
            }
        }
        Self { bytes, letters, letter_offsets, line_starts }
    }

    /// The index of the first letter at or after a position.
    pub fn letter_at(&self, line: u32, column: u32) -> Option<usize> {
        let offset = self.line_starts.get(line.checked_sub(1)? as usize)? + column.saturating_sub(1);
        let index = self.letter_offsets.partition_point(|&letter| letter < offset);
        self.letters.len().checked_sub(1).map(|last| index.min(last))
    }

    /// The line and column of a letter.
    pub fn position_of(&self, letter: usize) -> (u32, u32) {
        let offset = self.letter_offsets[letter];
        let line = self.line_starts.partition_point(|&start| start <= offset);
        (line as u32, offset - self.line_starts[line - 1] + 1)
    }

    pub fn for_display(&self) -> Arc<str> {
        String::from_utf8_lossy(&self.bytes).into()
    }
}
