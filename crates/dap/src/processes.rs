//! Leaving no process behind.

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};

fn parent_of(process: u32) -> Option<u32> {
    let status = std::fs::read(format!("/proc/{process}/status")).ok()?;
    String::from_utf8_lossy(&status).lines().find_map(|line| line.strip_prefix("PPid:")?.trim().parse().ok())
}

fn children_of(process: u32) -> impl Iterator<Item = u32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let all = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    all.filter(move |&other| parent_of(other) == Some(process))
}

/// Kills a process and all that descend from it. False if it is not ours to kill.
pub fn kill_tree(process: u32) -> bool {
    let Some(pid) = Pid::from_raw(process as i32) else { return false };
    // Once it is stopped, it cannot start another child.
    let _ = kill_process(pid, Signal::STOP);
    children_of(process).for_each(|child| _ = kill_tree(child));
    kill_process(pid, Signal::KILL).is_ok()
}

/// Makes a descendant our child when its parent ends, so that none gets out of sight.
pub fn adopt_orphans() -> std::io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

pub fn end_descendants() {
    let kill_all = || children_of(std::process::id()).filter(|&child| kill_tree(child)).count();
    while kill_all() != 0 && wait(WaitOptions::empty()).is_ok() {
        while matches!(wait(WaitOptions::NOHANG), Ok(Some(_))) {}
    }
}
