//! Build options, .sim files and gdb's machine interface.

use crate::FIXTURES;
use gridstep_frontend::Options;
use gridstep_workbench::{Launch, Number, Signature, Source};
use std::io::{Cursor, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::{Arc, LazyLock, Once};

pub fn build_options(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    let describe = |text: &str| Options::parse(text).map(|options| format!("{options:?}")).map_err(|e| e.to_string());
    let parsed = describe(&text);
    let words = shlex::split(&text.replace('\r', " "));
    if let Some(requoted) = words.and_then(|words| shlex::try_join(words.iter().map(String::as_str)).ok()) {
        assert_eq!(describe(&requoted), parsed, "the manner of quoting makes no difference");
    }
    parsed.is_ok()
}

/// It is tried with each kernel of `signatures.cl`.
pub fn sim(input: &[u8]) -> bool {
    static SIGNATURES: LazyLock<Vec<Signature>> = LazyLock::new(|| {
        let path = Path::new(FIXTURES).join("signatures.cl");
        let source = Source { path, folder: FIXTURES.into(), options: String::new() };
        let compiled = source.compile(&source.read().unwrap(), None).unwrap();
        compiled.kernels.expect(&compiled.log)
    });
    let text = String::from_utf8_lossy(input);
    // A buffer within the limit of 4 GiB rightly takes that much memory.
    let is_large = |rest: &str| {
        let word = rest.split(|letter: char| letter.is_whitespace() || "<>#".contains(letter)).next().unwrap_or(rest);
        let sizes = [word, word.trim_end_matches('f')].map(Number::parse);
        sizes.iter().flatten().any(|size| (65536.0..=4294967296.0).contains(&size.real()))
    };
    !text.split("size=").skip(1).any(is_large)
        && SIGNATURES.iter().any(|signature| Launch::check_sim(&text, FIXTURES.as_ref(), signature).is_ok())
}

/// Lines that start with `>` come from the front end, and the others from gdb.
pub fn mi(input: &[u8]) -> bool {
    // Rust's own `main` ignores this signal, and libFuzzer's does not.
    static SPARED: Once = Once::new();
    SPARED.call_once(|| _ = signal_hook::flag::register(signal_hook::consts::SIGPIPE, Arc::default()).unwrap());
    let lines = input.split_inclusive(|&byte| byte == b'\n');
    let commands: Vec<u8> = lines.clone().filter_map(|line| line.strip_prefix(b">")).flatten().copied().collect();
    let records: Vec<u8> = lines.filter(|line| !line.starts_with(b">")).flatten().copied().collect();
    let (mut gdb, link) = UnixStream::pair().unwrap();
    gdb.write_all(&records).and_then(|()| gdb.shutdown(Shutdown::Write)).unwrap();
    let (mut to_front_end, mut to_gdb) = (Vec::new(), Vec::new());
    gridstep_dap::mi::relay_between(Cursor::new(commands.clone()), &mut to_front_end, link.into()).unwrap();
    // The relay may leave records unread, which resets the link once all that it sent has been read.
    let _ = gdb.read_to_end(&mut to_gdb);
    let count = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
    assert!(count(&to_gdb) >= count(&commands), "no command is lost");
    !to_front_end.is_empty() && !to_gdb.is_empty()
}
