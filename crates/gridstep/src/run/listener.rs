//! The socket on which the program's processes report.

use super::collector::{Collector, Process};
use anyhow::{Context, Result};
use gridstep_channel::Message;
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::Scope;
use std::time::Duration;

pub struct Listener {
    socket: UnixListener,
    name: String,
    is_closed: AtomicBool,
}

impl Listener {
    /// An abstract socket leaves no file behind, and has no path that could be too long.
    pub fn bind() -> Result<Self> {
        let name = format!("gridstep-{:016x}", RandomState::new().hash_one(std::process::id()));
        let socket = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)
            .context("cannot open a socket for the program's reports")?;
        Ok(Self { socket, name, is_closed: AtomicBool::new(false) })
    }

    pub fn name(&self) -> String {
        self.name.clone()
    }

    /// Takes messages for as long as `wait` lasts, and then those that are still on their way.
    pub fn serve_during<R>(&self, collector: &Collector, wait: impl FnOnce() -> R) -> R {
        std::thread::scope(|scope| {
            scope.spawn(move || self.accept_all(scope, collector));
            let result = wait();
            self.is_closed.store(true, Ordering::SeqCst);
            let _ = rustix::net::shutdown(&self.socket, rustix::net::Shutdown::Both);
            result
        })
    }

    /// When descriptors have run out, a process waits until another has ended.
    fn accept(&self) -> Option<UnixStream> {
        loop {
            match self.socket.accept() {
                Ok((stream, _)) => return Some(stream),
                Err(_) if self.is_closed.load(Ordering::SeqCst) => return None,
                Err(_) => std::thread::sleep(Duration::from_millis(10)),
            }
        }
    }

    /// Gives each process a thread, until the socket is shut down.
    fn accept_all<'scope>(&self, scope: &'scope Scope<'scope, '_>, collector: &'scope Collector) {
        let mut open: Vec<Weak<UnixStream>> = Vec::new();
        for stream in std::iter::from_fn(|| self.accept()).map(Arc::new) {
            // Any user can reach an abstract socket.
            let peer = rustix::net::sockopt::socket_peercred(&*stream).ok();
            let Some(peer) = peer.filter(|peer| peer.uid == rustix::process::geteuid() || peer.uid.is_root()) else {
                continue;
            };
            open.retain(|stream| stream.strong_count() != 0);
            open.push(Arc::downgrade(&stream));
            scope.spawn(move || converse(&stream, peer.pid.as_raw_pid() as u32, collector));
        }
        // A process that outlives the program prints its own findings from now on.
        open.iter().filter_map(Weak::upgrade).for_each(|stream| _ = stream.shutdown(Shutdown::Read));
    }
}

fn converse(mut stream: &UnixStream, process_id: u32, collector: &Collector) {
    let mut process = Process::new(process_id, String::new());
    for line in BufReader::new(stream).lines().map_while(|line| line.ok()) {
        let Ok(message) = serde_json::from_str::<Message>(&line) else { break };
        let is_acknowledged = message.is_acknowledged();
        collector.receive(&mut process, message);
        if is_acknowledged {
            let _ = stream.write_all(&[0]);
        }
    }
}
