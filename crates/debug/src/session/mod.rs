//! One launch under gdb: running it, showing each stop in a slot, and working out how gdb wants to go on.

mod boxes;
mod census;
mod frames;
mod launches;
mod listings;
mod requests;

pub use launches::{Surroundings, run};

use crate::mirror::Mirror;
use crate::protocol::{self, Notice, Stop, Wishes};
use crate::stand_in::StandIn;
use crate::x86::{self, Hop, PAST_BREAKPOINT, RETURN_ADDRESS, Record, has_breakpoint, is_attached};
use crate::{control, say};
use frames::Frames;
use gridstep_engine::Launch;
use gridstep_engine::debug::{Condition, Debuggee, Forwards, Halt, Item, Points, Survey, Trigger, Watchpoint};
use gridstep_report::words::coordinates;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// After Ctrl-C, a launch that ran at full speed starts over in the group that it was in, and runs for this long.
const RUN_UP: Duration = Duration::from_millis(100);

/// The last of gdb's edits that has been carried out.
static LAST_EDIT: AtomicU64 = AtomicU64::new(0);

struct Session<'a, 'w> {
    debuggee: &'a mut Debuggee<'w>,
    launch: &'a Launch,
    /// Counts the launches that gdb has seen, from 1.
    number: u64,
    host: &'a dyn Surroundings,
    points: &'a Points,
    stand_in: &'a StandIn,
    frames: Frames,
    mirror: Mirror,
    /// gdb's number for each watchpoint that is set.
    watch_numbers: Vec<u32>,
    /// The work-item that the script knows to be in focus.
    announced: Option<Item>,
    survey: Option<Survey>,
}

/// Why a launch starts under the debugger's control.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    Run,
    /// The user has stepped into it.
    Enter,
    Catch,
    /// With the place in the schedule that it had got to.
    Interrupt(u64),
}

/// Each point that has a breakpoint, with the condition that the user gave it.
fn breakpoints<'a>(stand_in: &'a StandIn, wishes: &'a Wishes) -> impl Iterator<Item = (usize, Option<&'a str>)> {
    let find =
        |(address, condition): &'a (u64, Option<String>)| Some((stand_in.point_at(*address)?, condition.as_deref()));
    // gdb has others: those of `until` and `dprintf`, and where it waits for a call to return.
    let is_gdbs = |&(_, slot): &(usize, &u64)| {
        has_breakpoint(*slot) && wishes.breakpoints.iter().all(|(address, _)| address != slot)
    };
    let others = stand_in.slots.iter().enumerate().filter(is_gdbs).map(|(point, _)| (point, None));
    wishes.breakpoints.iter().filter_map(find).chain(others)
}

impl<'a, 'w> Session<'a, 'w> {
    fn new(
        debuggee: &'a mut Debuggee<'w>,
        launch: &'a Launch,
        number: u64,
        host: &'a dyn Surroundings,
        stand_in: &'a StandIn,
    ) -> Self {
        Self {
            debuggee,
            launch,
            number,
            host,
            points: launch.kernel.program().points(),
            stand_in,
            frames: Frames::default(),
            mirror: Mirror::default(),
            watch_numbers: Vec::new(),
            announced: None,
            survey: None,
        }
    }

    /// Tells whether the user has stepped out of the kernel, and so expects to stop in the host.
    fn converse(&mut self, opening: Opening) -> bool {
        let (mut how, mut leaves_to_host) = (Forwards::Continue, false);
        self.arm(how);
        let mut halt = match opening {
            Opening::Run => self.debuggee.run(how),
            Opening::Enter | Opening::Catch => self.debuggee.run(Forwards::Anywhere),
            Opening::Interrupt(position) => {
                self.debuggee.favour(position);
                self.debuggee.run_for(RUN_UP)
            }
        };
        // Where gdb waits for the thread while it steps.
        let mut return_address = 0;
        let mut first_stop = (opening == Opening::Catch && matches!(halt, Halt::Arrived)).then_some(Stop::Launch);
        while is_attached() {
            match halt {
                Halt::End => return leaves_to_host,
                Halt::Finished => {
                    say(format!("[{} has finished.]", self.name_of(self.debuggee.focus())));
                    (how, leaves_to_host) = (Forwards::Continue, true);
                }
                _ => {
                    let stops = control::stop_count();
                    let is_seen_by_gdb =
                        matches!((&halt, how), (Halt::Breakpoint, _) | (Halt::Arrived, Forwards::Line));
                    let stop = first_stop.take().or_else(|| (!is_seen_by_gdb).then(|| self.reason(&halt)));
                    let left_by = self.present(stop, (how == Forwards::Line).then_some(return_address));
                    let has_had_prompt = control::stop_count() != stops;
                    leaves_to_host &= !has_had_prompt;
                    if has_had_prompt || (is_seen_by_gdb && how != Forwards::Continue) {
                        (return_address, how) = (left_by, self.intention(left_by));
                        self.frames.keep_for_step();
                    }
                }
            }
            self.arm(how);
            halt = self.debuggee.run(how);
        }
        // The debugger has gone, so the user would not hear of it otherwise.
        if let Halt::Error(finding) = halt {
            self.host.report((*finding).clone());
        }
        false
    }

    /// Lets gdb have the thread in the slot of the work-item in focus. Gives the address that it left by.
    fn present(&mut self, stop: Option<Stop>, stepping_from: Option<u64>) -> u64 {
        let slot = self.publish();
        let is_new = self.announced.replace(self.debuggee.focus()) != Some(self.debuggee.focus());
        let (hop, notice) = match (stop, stepping_from) {
            (Some(stop), _) => {
                control::take_interrupt();
                let pc = slot + PAST_BREAKPOINT;
                (Hop::to(pc, self.frames.innermost()), Some(Notice::Stop { stop, pc }))
            }
            (None, Some(address)) => {
                (Hop::to(slot, self.frames.innermost()).from(address, self.frames.stepped_from()), None)
            }
            (None, None) => (Hop::to(slot, self.frames.innermost()), is_new.then_some(Notice::Focus)),
        };
        let left_by = x86::enter(hop.returning(self.result()), notice.as_ref(), Some(self));
        self.end_survey();
        self.apply_edits();
        control::publish(None);
        left_by
    }

    /// What the breakpoints that gdb has just set show it to be doing.
    fn intention(&self, left_by: u64) -> Forwards {
        let calls = self.debuggee.calls();
        let mut returns = calls.iter().skip(1).map(|call| self.stand_in.slots[call.point]);
        // The host may have one at its return address anyway, from a `next` over the launch.
        let leaves_kernel =
            control::wishes().finishes && has_breakpoint(Record::root(self.linked_caller())[RETURN_ADDRESS]);
        if has_breakpoint(left_by) {
            Forwards::Line
        } else if leaves_kernel || returns.any(has_breakpoint) {
            Forwards::Alone
        } else {
            Forwards::Continue
        }
    }

    fn reason(&self, halt: &Halt) -> Stop {
        match halt {
            Halt::Breakpoint => Stop::Breakpoint,
            Halt::Error(finding) => Stop::error(finding),
            Halt::Watch { index, old, new } => {
                Stop::Watch { number: self.watch_numbers[*index], old: old.clone(), new: new.clone() }
            }
            Halt::Interrupted => Stop::Interrupted,
            Halt::Beginning => Stop::Beginning,
            Halt::Arrived | Halt::Finished | Halt::End => Stop::Arrived,
        }
    }

    /// Passes the user's breakpoints and watchpoints on to the engine.
    fn arm(&mut self, how: Forwards) {
        let wishes = if is_attached() { control::wishes() } else { Default::default() };
        // A `next` that was cut short leaves its breakpoint behind.
        let counts = |(point, _): &(usize, _)| how != Forwards::Continue || !self.points.all[*point].is_return;
        let parse = |(point, text): (usize, Option<&str>)| (point, text.map(Condition::parse).unwrap_or_default());
        let conditions: Vec<_> = breakpoints(self.stand_in, &wishes).filter(counts).map(parse).collect();
        self.debuggee.set_breakpoints(conditions.iter().map(|(point, condition)| (*point, condition)));
        self.debuggee.choose(wishes.chosen);
        let convert = |wish: &protocol::Watchpoint| {
            let owner = match wish.owner {
                Some((launch, id)) => self.debuggee.item_with(id).filter(|_| launch == self.number)?,
                None => Item::default(),
            };
            let trigger = match wish.trigger {
                protocol::Trigger::Change => Trigger::Change,
                protocol::Trigger::Read => Trigger::Read,
                protocol::Trigger::Access => Trigger::Access,
            };
            Some((wish.number, Watchpoint { addresses: wish.start..wish.end, owner, trigger }))
        };
        let watchpoints: Vec<Watchpoint>;
        (self.watch_numbers, watchpoints) = wishes.watchpoints.iter().filter_map(convert).unzip();
        self.debuggee.set_watchpoints(&watchpoints);
    }

    /// Carries what gdb wrote to the mirror over to the launch.
    fn apply_edits(&mut self) {
        for &(number, start, length) in &control::wishes().edits {
            if LAST_EDIT.fetch_max(number, Ordering::Relaxed) < number && self.survey.is_none() {
                for (address, bytes) in self.mirror.read(start..start.saturating_add(length)) {
                    self.debuggee.edit(address, &bytes);
                }
            }
        }
    }

    fn name_of(&self, item: Item) -> String {
        let [global, [x, y, z], [block_x, block_y, block_z]] = self.debuggee.ids(item);
        match self.points.module.dialect() {
            gridstep_ir::Dialect::OpenCl => {
                format!("Work-item {}", coordinates(&global[..self.launch.geometry.dimensions]))
            }
            gridstep_ir::Dialect::Cuda => format!("Thread ({x},{y},{z}) of block ({block_x},{block_y},{block_z})"),
        }
    }
}
