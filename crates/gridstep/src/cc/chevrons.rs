//! Editors that do not know CUDA turn `<<<` into `<< <`, which nvcc takes and clang does not.

use memchr::memmem;

/// The source with the brackets of such launches closed up, if it has any. Nothing changes its line or column.
pub fn closed_up(source: &[u8]) -> Option<Vec<u8>> {
    let mut mended = source.to_vec();
    for start in memmem::find_iter(source, b"<< <") {
        let statement = source[start..].split(|&byte| byte == b';' || byte == b'"').next().unwrap_or_default();
        let is_call = |&end: &usize| statement[end + 4..].trim_ascii_start().starts_with(b"(");
        if let Some(end) = memmem::find_iter(statement, b">> >").find(is_call) {
            mended[start..][..4].copy_from_slice(b"<<< ");
            mended[start + end..][..4].copy_from_slice(b" >>>");
        }
    }
    (mended != source).then_some(mended)
}
