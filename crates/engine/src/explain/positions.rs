//! From positions in the code to the locations that a report shows.

use gridstep_ir::{DebugInfo, Loc};
use gridstep_report::{Location, Role, is_library};

const MOST_FRAMES: usize = 16;

pub(crate) fn location(debug: &DebugInfo, loc: Loc) -> Location {
    let (at, function) = (debug.position(loc), debug.function_name(loc).map(str::to_owned));
    let (line, column) = (Some(at.line).filter(|&line| line != 0), Some(at.column).filter(|&column| column != 0));
    let file = line.map(|_| debug.files[at.file].path.clone());
    Location { file, line, column, function, ..Location::default() }.quoting(debug.line_text(at))
}

/// A position and then each call that led there, inlined or not, with its place in the trail.
pub(super) fn frames<'a>(debug: &'a DebugInfo, trail: &'a [Loc]) -> impl Iterator<Item = (usize, Loc)> + Clone + 'a {
    let chain = move |(depth, &loc): (usize, &Loc)| debug.inline_chain(loc).map(move |loc| (depth, loc));
    trail.iter().enumerate().flat_map(chain).filter(|&(_, loc)| debug.position(loc).line != 0)
}

/// The innermost position that is the user's own, else the innermost of all. It comes with its place in the trail.
pub(crate) fn leading(debug: &DebugInfo, trail: &[Loc]) -> (usize, Loc) {
    let is_users = |&(_, loc): &(usize, Loc)| !is_library(&debug.files[debug.position(loc).file].path);
    frames(debug, trail).find(is_users).or_else(|| frames(debug, trail).next()).unwrap_or((0, trail[0]))
}

/// The innermost of these positions and their inlined calls that is the user's own.
pub fn leading_location(debug: &DebugInfo, trail: &[Loc]) -> Location {
    location(debug, leading(debug, trail).1)
}

/// The leading position with this role, and then its callers.
pub(super) fn call_stack(debug: &DebugInfo, trail: &[Loc], role: Role) -> Vec<Location> {
    let lead = leading(debug, trail);
    let mut frames: Vec<Loc> = frames(debug, trail).skip_while(|&frame| frame != lead).map(|(_, loc)| loc).collect();
    // Recursion repeats a call many times over.
    frames.dedup();
    let mut stack: Vec<Location> =
        frames.iter().take(MOST_FRAMES).map(|&loc| Location { role: Role::Caller, ..location(debug, loc) }).collect();
    stack.resize_with(stack.len().max(1), Location::default);
    stack[0].role = role;
    stack
}
