//! Runs commands on threads of our own, one at a time, in the order in which they were enqueued and became ready.
//!
//! Whoever runs a command holds the *turn*. A launch that waits for another queue gives the turn up for a while, and
//! a further thread is started if need be.

use super::command::Command;
use super::launch::Waiter;
use super::lent::Lent;
use super::queue::may_commands_overlap;
use super::races::{Clock, History, Touch};
use super::{Event, Status, seal};
use crate::host::{Shift, end_program};
use crate::{HostCall, device, lock, managed, misuse, notice, sink};
use gridstep_engine::{Outside, Wait};
use gridstep_report::Kind;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Deep expressions and nested types are walked recursively.
const STACK_SIZE: usize = 16 << 20;
/// How often a waiting host looks whether its wait can ever end.
const DEADLOCK_POLL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Scheduler {
    state: Mutex<State>,
    /// For our threads, and for the program's.
    work_changed: Condvar,
    command_ended: Condvar,
    /// Whether a thread has ever failed to start.
    lacks_threads: AtomicBool,
}

#[derive(Default)]
struct State {
    next_command: u64,
    waiting: BTreeMap<u64, Command>,
    ready: BTreeSet<u64>,
    /// For each command that has not ended, its event and the host's clock when it was enqueued.
    unfinished: BTreeMap<u64, (Arc<Event>, Clock)>,
    is_turn_taken: bool,
    idle_threads: usize,
    /// Launches that want the turn back.
    resuming: usize,
    blocked_hosts: usize,
    /// The last command before the program began to exit. Its exit handlers may enqueue more.
    last_before_exit: u64,
    last_activity: Option<Instant>,
    /// How often launches have waited for others, and how often a debugger had stopped the program by the last time.
    waits: u64,
    debugger_stops: u64,
    /// The waits of launches that could get no further by themselves.
    stalls: u64,
    /// One for all of the program's threads, which may be ordered among themselves in ways that we cannot see.
    host: Clock,
    history: History,
    lent: Lent,
    /// The latest copy to the host that did not block.
    download: Option<(Arc<Event>, HostCall)>,
}

impl State {
    fn release(&mut self, dependents: Vec<u64>) {
        for number in dependents {
            if let Some(command) = self.waiting.get_mut(&number) {
                command.unmet -= 1;
                self.ready.extend((command.unmet == 0).then_some(number));
            }
        }
        self.last_activity = Some(Instant::now());
    }

    fn forget_the_past(&mut self) {
        self.history.forget(self.unfinished.values().next().map_or(&self.host, |(_, clock)| clock));
    }

    fn is_busy(&self) -> bool {
        self.unfinished.len() > self.waiting.len() - self.ready.len()
    }
}

pub(crate) fn is_on_our_thread() -> bool {
    std::thread::current().name().is_some_and(|name| name.starts_with("gridstep-"))
}

impl Scheduler {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Gives the command's number.
    pub(super) fn submit(&self, mut command: Command) -> u64 {
        let mut state = self.state();
        state.next_command += 1;
        let (number, host) = (state.next_command, state.host.clone());
        let is_watched = !command.is_blocking && device().settings.checks.contains(Kind::HostRace);
        state.lent.lend(number, &command.call, &command.host_memory, is_watched);
        if is_watched && command.work.copies_to_host() {
            state.download = Some((Arc::clone(&command.event), command.call.clone()));
        }
        // The one more is met at once, by the release below.
        command.unmet = 1 + command.earlier_events().filter(|event| event.add_dependent(number)).count();
        state.unfinished.insert(number, (Arc::clone(&command.event), host));
        state.waiting.insert(number, command);
        state.release(vec![number]);
        self.dispatch(&mut state);
        number
    }

    /// Sees to it that a thread takes up what is ready.
    fn dispatch(&self, state: &mut State) {
        if state.is_turn_taken || (state.ready.is_empty() && state.resuming == 0) {
            return;
        }
        self.work_changed.notify_all();
        if state.idle_threads == 0 && !state.ready.is_empty() {
            match std::thread::Builder::new()
                .name("gridstep-device".into())
                .stack_size(STACK_SIZE)
                .spawn(|| device().scheduler.serve())
            {
                Ok(_) => state.idle_threads += 1,
                Err(_) if self.lacks_threads.swap(true, Relaxed) => {}
                Err(error) => notice(&format!(
                    "gridstep: warning: cannot start the device's thread, so commands run as they are enqueued: {error}"
                )),
            }
        }
    }

    fn serve(&self) {
        gridstep_engine::prepare_thread();
        let mut state = self.state();
        loop {
            state = self
                .work_changed
                .wait_while(state, |state| state.is_turn_taken || state.ready.is_empty())
                .unwrap_or_else(PoisonError::into_inner);
            state.idle_threads -= 1;
            state = self.run_next(state);
            if state.idle_threads > 1 {
                state.idle_threads -= 1;
                // The thread that stays may be asleep, and know nothing of what this command has made ready.
                return self.dispatch(&mut state);
            }
        }
    }

    /// Has the program's thread run what is ready, if none of ours could be started. The caller must hold no lock.
    pub(super) fn stand_in(&self) {
        if self.lacks_threads.load(Relaxed) {
            let mut state = self.state();
            while state.idle_threads == 0 && !state.is_turn_taken && !state.ready.is_empty() {
                state = self.run_next(state);
                state.idle_threads -= 1;
            }
            self.dispatch(&mut state);
        }
    }

    /// Takes the turn, which must be free, and leaves the thread counted as idle.
    fn run_next<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let Some((number, command)) = state.ready.pop_first().and_then(|number| state.waiting.remove_entry(&number))
        else {
            state.idle_threads += 1;
            return state;
        };
        state.is_turn_taken = true;
        state.lent.before_running(number);
        let is_left_behind = number <= state.last_before_exit;
        drop(state);
        self.run(number, command, is_left_behind);
        self.state()
    }

    fn run(&self, number: u64, command: Command, is_left_behind: bool) {
        let _shift = Shift::of_work();
        let (due, _) = command.event.advance(Status::Running);
        due.run(&command.event);
        let (status, touches) = command.run(is_left_behind);
        let clock = self.enter_in_history(number, &command, touches);
        let _ = command.event.clock.set(clock);
        self.end(number, command, status);
    }

    /// Reports the command's races with earlier ones, and gives what is ordered before its end.
    fn enter_in_history(&self, number: u64, command: &Command, touches: Vec<Touch>) -> Clock {
        let mut state = self.state();
        let mut clock = state.unfinished.get(&number).map(|(_, host)| host.clone()).unwrap_or_default();
        command.earlier_events().filter_map(|event| event.clock.get()).for_each(|earlier| clock.join(earlier));
        let own = if command.host_memory.is_empty() { Vec::new() } else { touches.clone() };
        let (stamp, clashes) = state.history.enter(&mut clock, &command.call, touches);
        state.lent.after_running(number, &command.host_memory, stamp, &own);
        drop(state);
        clashes.iter().for_each(|clash| sink::report_once(clash.finding()));
        clock
    }

    /// Memory is given back, and callbacks run, before a waiting host is woken. A callback may call the API and wait,
    /// so the turn is given up first.
    fn end(&self, number: u64, Command { work, event, .. }: Command, status: Status) {
        let mut state = self.state();
        let (due, dependents) = event.advance(status);
        state.is_turn_taken = false;
        state.release(dependents);
        let runs_callbacks = !due.is_empty();
        state.idle_threads += usize::from(!runs_callbacks);
        if runs_callbacks {
            self.dispatch(&mut state);
            self.command_ended.notify_all();
        }
        drop(state);
        drop(work);
        due.run(&event);

        let mut state = self.state();
        state.idle_threads += usize::from(runs_callbacks);
        state.unfinished.remove(&number);
        state.forget_the_past();
        if state.resuming != 0 {
            self.work_changed.notify_all();
        }
        if state.blocked_hosts != 0 {
            self.command_ended.notify_all();
        }
    }

    pub(super) fn end_user_event(&self, event: &Event, status: Status) -> bool {
        let mut state = self.state();
        if event.clock.set(state.host.clone()).is_err() {
            return false;
        }
        let (due, dependents) = event.advance(status);
        // What the host wrote until now may be meant for the commands that were waiting.
        state.lent.excuse_unfinished();
        seal::excuse_changes();
        state.release(dependents);
        self.dispatch(&mut state);
        self.command_ended.notify_all();
        drop(state);
        due.run(event);
        self.stand_in();
        true
    }

    fn block_until(&self, limit: Option<Duration>, is_over: impl Fn(&State) -> bool) {
        let _shift = Shift::of_rest();
        let mut state = self.state();
        state.blocked_hosts += 1;
        self.dispatch(&mut state);
        let limit = limit.unwrap_or(Duration::MAX);
        (state, _) = self
            .command_ended
            .wait_timeout_while(state, limit, |state| !is_over(state))
            .unwrap_or_else(PoisonError::into_inner);
        state.blocked_hosts -= 1;
    }

    pub(super) fn wait_for(&self, event: &Event) {
        while event.peek() < Status::Complete {
            self.block_until(Some(DEADLOCK_POLL), |_| event.peek() >= Status::Complete);
            if event.peek() < Status::Complete && self.can_never_end(event) {
                sink::report_once(misuse::endless_wait(&HostCall::here()));
                end_program();
            }
        }
    }

    /// Whether nothing runs, and the process has no thread besides the caller and our idle ones.
    fn can_never_end(&self, event: &Event) -> bool {
        let state = self.state();
        let threads = || std::fs::read_dir("/proc/self/task").map_or(0, Iterator::count);
        device().settings.checks.contains(Kind::Hang)
            && !state.is_busy()
            && event.peek() < Status::Complete
            && threads() == 1 + state.idle_threads
    }

    /// Waits for a launch for as long as it can get anywhere without this thread.
    pub(super) fn wait_for_debugger(&self, number: u64, event: &Event, waiter: &Waiter) {
        let waits = self.state().waits;
        self.block_until(None, |state| {
            let is_held_up = state.waiting.contains_key(&number) && !state.ready.contains(&number);
            let mut caller = lock(waiter);
            if event.peek() >= Status::Complete || (is_held_up && (!state.is_busy() || state.waits != waits)) {
                *caller = None;
            }
            caller.is_none()
        });
    }

    /// Waits for commands for as long as they can get anywhere without this thread, and is not ordered after them.
    pub(crate) fn let_finish(&self, events: &[Arc<Event>], limit: Option<Duration>) {
        let stalls = self.state().stalls;
        self.block_until(limit, |state| {
            let is_idle = !state.is_turn_taken && state.ready.is_empty();
            is_idle || state.stalls != stalls || events.iter().all(|event| event.peek() >= Status::Complete)
        });
    }

    /// The same for all commands.
    pub(crate) fn let_all_finish(&self) {
        let stalls = self.state().stalls;
        self.block_until(None, |state| !state.is_busy() || state.stalls != stalls);
    }

    /// One that the host is not ordered after, and whose use of these addresses conflicts with the host's.
    pub(crate) fn command_that_touched(&self, addresses: Range<u64>, writes: bool) -> Option<(HostCall, Touch)> {
        let state = self.state();
        state.history.unordered_touch(&state.host, addresses, writes)
    }

    /// Waits for all that can still run, as the process ends. False if the time ran out.
    pub(crate) fn drain(&self, limit: Option<Duration>) -> bool {
        if is_on_our_thread() {
            return true;
        }
        let mut state = self.state();
        let last = state.next_command;
        state.last_before_exit = last;
        drop(state);
        // Other threads may go on enqueuing for as long as the process lasts.
        let is_over = |state: &State| !state.is_busy() || state.unfinished.range(..=last).next().is_none();
        self.block_until(limit, is_over);
        is_over(&self.state())
    }

    pub(crate) fn is_host_after(&self, event: &Event) -> bool {
        event.clock.get().is_some_and(|clock| self.state().host.includes(clock))
    }

    /// The call of the latest copy to the host, unless the host has waited for it.
    pub(crate) fn unawaited_download(&self) -> Option<HostCall> {
        let (event, call) = self.state().download.take()?;
        (!self.is_host_after(&event)).then_some(call)
    }

    pub(super) fn order_host_after(&self, event: &Event) {
        let mut guard = self.state();
        let state = &mut *guard;
        let Some(clock) = event.clock.get().filter(|clock| !state.host.includes(clock)) else { return };
        state.host.join(clock);
        state.forget_the_past();
        let intrusions = state.lent.settle(&state.host);
        drop(guard);
        managed::reopen();
        intrusions.iter().for_each(|intrusion| sink::report_once(intrusion.finding(&HostCall::here())));
    }

    /// A destructor's callback tells the host that it may reuse the memory.
    pub(crate) fn give_back_host_memory(&self) {
        self.state().lent.excuse_finished();
    }

    pub(super) fn let_others_run(&self, wait: Wait) -> Outside {
        let mut state = self.state();
        // Time at a debugger's prompt is no sign of a hang.
        let stops = gridstep_debug::stop_count();
        if std::mem::replace(&mut state.debugger_stops, stops) != stops || wait.has_written {
            state.last_activity = Some(Instant::now());
        }
        state.waits += 1;
        state.stalls += u64::from(wait.is_stalled);
        self.command_ended.notify_all();
        let before = state.last_activity;
        if wait.is_stalled || !state.ready.is_empty() || state.resuming != 0 {
            state.is_turn_taken = false;
            self.dispatch(&mut state);
            drop(state);
            std::thread::sleep(Duration::from_millis(1));
            state = self.state();
            state.resuming += 1;
            state = self
                .work_changed
                .wait_while(state, |state| state.is_turn_taken)
                .unwrap_or_else(PoisonError::into_inner);
            (state.is_turn_taken, state.resuming) = (true, state.resuming - 1);
        }
        // What the program's threads will yet do cannot be known, so the less likely help is, the shorter the wait.
        let patience = match (state.blocked_hosts != 0, wait.uses_host_memory || may_commands_overlap()) {
            (true, false) => Duration::from_millis(200),
            (false, false) | (true, true) => Duration::from_secs(5),
            (false, true) => Duration::MAX,
        };
        let is_quiet = state.ready.is_empty() && state.last_activity.is_none_or(|last| last.elapsed() > patience);
        match is_quiet {
            true => Outside::Nobody,
            false if wait.uses_host_memory || state.last_activity != before => Outside::MayHaveWritten,
            false => Outside::MayWriteLater,
        }
    }

    pub(crate) fn freeze(&'static self) -> Frozen {
        Frozen(self.state())
    }
}

/// The scheduler, held still while the process forks.
pub(crate) struct Frozen(MutexGuard<'static, State>);

impl Frozen {
    /// The child has none of our threads. What they were doing is the parent's business, and fails here.
    pub fn thaw_in_child(mut self) {
        let old = std::mem::take(&mut *self.0);
        old.unfinished.values().for_each(|(event, _)| std::mem::forget(event.advance(Status::Failed)));
        (self.0.next_command, self.0.host, self.0.history) = (old.next_command, old.host, old.history);
        // Dropping the commands could call the program's destructors.
        std::mem::forget(old.waiting);
    }
}
