//! A launch under a debugger, in terms that belong to no debugger in particular.
//!
//! The plain code runs on one thread, a block at a time. One work-item has the *focus*.

mod backward;
mod calls;
mod changes;
mod conditions;
mod errors;
mod focus;
mod forward;
mod points;
mod timeline;
mod transcript;
mod views;
mod watches;

pub use calls::CallError;
pub use changes::Changes;
pub use conditions::Condition;
pub use focus::{Arrival, Survey};
pub(crate) use points::Mark;
pub use points::{Point, Points, return_type};
pub use views::{Area, Census, Standing};
pub use watches::{Trigger, Watchpoint};

use crate::exec::{Event, Machine, Worker};
use crate::explain::{self, Announced};
use crate::lanes::{LANES, Mask};
use crate::launch::{Attempt, Host, Launch, LaunchError, Outcome, Plan};
use crate::program::Habits;
use gridstep_report::Finding;
use std::sync::Arc;
use timeline::Timeline;

/// A work-item of the launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Item {
    /// Its group's place in the schedule.
    pub(crate) position: u64,
    pub(crate) index: u32,
}

/// A call that a work-item is in.
pub struct Call {
    /// In a caller, the one that the callee returns to.
    pub point: usize,
    /// The address of each of the function's slots.
    pub slots: Vec<u64>,
}

/// How far to run forwards. Errors and watchpoints stop any run.
#[derive(Clone, Copy, PartialEq)]
pub enum Forwards {
    /// All work-items, until one meets a breakpoint.
    Continue,
    /// The one in focus, until it meets a breakpoint whatever its condition.
    Alone,
    /// The same, or until it comes to another line or call.
    Line,
    /// All work-items, until one comes to any point.
    Anywhere,
}

/// How far to go back. Breakpoints and watchpoints stop any such run.
#[derive(Clone, Copy, PartialEq)]
pub enum Backwards {
    Continue,
    /// To the start of a line, with the work-item in focus in at most so many calls.
    Line(usize),
    /// To the point where it was last in fewer calls than this.
    Call(usize),
}

/// Why a run stopped.
pub enum Halt {
    Breakpoint,
    Arrived,
    Error(Arc<Finding>),
    /// With the watchpoint's index, and the bytes before and after in the direction of the run, unless undefined.
    Watch {
        index: usize,
        old: Option<Vec<u8>>,
        new: Option<Vec<u8>>,
    },
    Interrupted,
    /// There is nothing earlier to go back to.
    Beginning,
    /// The work-item that ran alone has finished.
    Finished,
    /// So has the launch.
    End,
}

pub struct Debuggee<'w> {
    timeline: Timeline<'w>,
    points: &'w Points,
    focus: Item,
    /// For each wave, the lanes that have been shown where they are, and so do not stop there again.
    shown: Vec<(Item, Mask)>,
    /// For each point. A work-item stops if any of them may hold.
    breakpoints: Vec<Vec<conditions::Bound>>,
    /// The only work-item that stops at breakpoints, if one was chosen. This launch may not have it.
    chosen: Option<Option<Item>>,
    watches: Vec<watches::Armed>,
    errors: errors::Errors,
    announced: Announced,
}

impl Item {
    pub(crate) fn lane(self) -> Mask {
        1 << (self.index as usize % LANES)
    }

    pub(crate) fn wave_start(self) -> Self {
        Self { index: self.index - self.index % LANES as u32, ..self }
    }
}

impl Launch {
    /// Hands the launch to `session`, and runs whatever that leaves of it.
    pub fn debug(&self, host: &dyn Host, session: impl FnOnce(&mut Debuggee)) -> Result<Outcome, LaunchError> {
        let points = self.kernel.program.points();
        let steppable = points.steppable(self.kernel.index);
        let plan = Plan::new(self, &points.module, &steppable.code)?;
        let mut attempt = Attempt::new(&plan, host, &Habits { updates_anything: true, ..Habits::default() }, false);
        attempt.keeps_journals = true;
        let timeline = Timeline::new(Machine::new(Worker::new(&attempt), &steppable.marks));
        let (focus, shown, chosen, watches, errors, announced) = Default::default();
        let breakpoints = vec![Vec::new(); points.all.len()];
        let mut debuggee = Debuggee { timeline, points, focus, shown, breakpoints, chosen, watches, errors, announced };
        session(&mut debuggee);
        debuggee.run_out();

        let Debuggee { mut timeline, announced, .. } = debuggee;
        let faults = timeline.machine.faults();
        explain::report(&attempt, &faults, &announced, None);
        Ok(self.conclude(&attempt, &faults, &timeline.take_logs(), vec![timeline.machine.worker.touched]))
    }
}

impl<'w> Debuggee<'w> {
    fn machine(&self) -> &Machine<'w> {
        &self.timeline.machine
    }

    pub fn focus(&self) -> Item {
        self.focus
    }

    /// Takes points, each with a condition that is known not to hold for most work-items that it passes over.
    pub fn set_breakpoints<'a>(&mut self, breakpoints: impl Iterator<Item = (usize, &'a Condition)>) {
        self.breakpoints.iter_mut().for_each(Vec::clear);
        for (point, condition) in breakpoints {
            self.breakpoints[point].push(condition.bind(&self.points.module, &self.points.all[point]));
        }
    }

    /// From now on, only the work-item with this global id stops at breakpoints.
    pub fn choose(&mut self, id: Option<[u64; 3]>) {
        self.chosen = id.map(|id| self.item_with(id));
    }

    /// Writes to memory as the work-item in focus sees it.
    pub fn edit(&mut self, address: u64, bytes: &[u8]) {
        self.timeline.act(Event::Edit(self.focus, address, bytes.iter().map(|&byte| (byte, 0)).collect()));
    }

    /// Lets the group at this place in the schedule run next.
    pub fn favour(&mut self, position: u64) {
        self.timeline.act(Event::Favour(position));
    }

    fn shown_in(&self, wave: Item) -> Mask {
        self.shown.iter().find(|(first, _)| *first == wave).map_or(0, |&(_, lanes)| lanes)
    }

    fn show(&mut self, item: Item) {
        let (wave, lanes) = (item.wave_start(), self.shown_in(item.wave_start()) | item.lane());
        self.shown.retain(|(first, _)| *first != wave);
        self.shown.push((wave, lanes));
        self.focus = item;
    }
}
