//! gdb traces only the process that it started. A descendant that uses the device asks to be attached to.

use crate::protocol::Notice;
use crate::{is_attached, x86};
use rustix::process::{PTracer, set_ptracer};
use std::io::Read;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};

/// The last process that has asked. One that the user has detached from stays so.
static ASKED_BY: AtomicU32 = AtomicU32::new(0);

/// Waits until the gdb that listens on this socket has attached, or has refused to.
pub fn seek_debugger(socket: &str) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let process = std::process::id();
    if ASKED_BY.load(Ordering::Acquire) != process {
        let _alone = crate::lock(&ONE_AT_A_TIME);
        if ASKED_BY.load(Ordering::Acquire) != process && !is_attached() {
            let _ = ask(socket);
        }
        ASKED_BY.store(process, Ordering::Release);
    }
}

fn ask(socket: &str) -> std::io::Result<()> {
    let mut stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(socket)?)?;
    let gdb = rustix::net::sockopt::socket_peercred(&stream)?;
    // Any user can bind an abstract socket's name once it is free.
    if gdb.uid == rustix::process::getuid() {
        // Yama lets only ancestors attach, and the parent may have exited.
        let _ = set_ptracer(PTracer::ProcessID(gdb.pid));
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}

/// As the process exits, lets gdb go back to the one that started it.
pub fn leave() {
    crate::on_api_return(|| None);
    x86::notify(&Notice::Exit);
}
