//! Walks a loop turn by turn while that is exact and cheap, and sums up whatever turns remain.

use super::flow::Frame;
use super::state::{Datum, Way};
use super::{Walked, Walker};
use crate::terms::Term;
use gridstep_ir::analysis::Loop;
use gridstep_ir::{Loc, Value};
use rustc_hash::FxHashSet;

/// The ways out of a loop in one turn, and what each value that outlives the loop then is.
pub(super) struct Departure {
    pub ways: Vec<Way>,
    pub values: Vec<Option<Datum>>,
}

/// A loop, with the values that are made in it and used after it.
pub(super) struct Body<'l> {
    pub found: &'l Loop,
    pub loc: Loc,
    outliving: Vec<Value>,
}

impl<'l> Body<'l> {
    fn of(frame: &Frame, found: &'l Loop, before: Loc) -> Self {
        let (blocks, header) = (&frame.function.blocks, found.header);
        let inside = found.blocks.iter().map(|&block| &blocks[block]);
        let made = inside.flat_map(|data| data.params.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)));
        let mut made: FxHashSet<Value> = made.copied().collect();
        let outside = frame.shape.flow.order.iter().filter(|&&block| !frame.shape.loops.contains(header, block));
        let outliving = outside.flat_map(|&block| blocks[block].uses()).filter(|value| made.remove(value)).collect();
        let loc = Some(blocks[header].exit.loc).filter(|&loc| loc != Loc::default()).unwrap_or(before);
        Self { found, loc, outliving }
    }
}

impl<'a> Walker<'a> {
    /// Gives the way into the next turn, if there can be one.
    pub(super) fn run_turn(
        &mut self,
        frame: &mut Frame<'a>,
        body: &Body,
        entry: Way,
    ) -> Walked<(Option<Way>, Departure)> {
        body.outliving.iter().for_each(|&value| frame.values[value] = None);
        let all = self.region(frame, Some(body.found), entry)?;
        let (back, ways) = all.into_iter().partition(|way| way.target == Some(body.found.header));
        let values = body.outliving.iter().map(|&value| frame.values[value]).collect();
        Ok((self.join(back), Departure { ways, values }))
    }

    pub(super) fn run_loop(&mut self, frame: &mut Frame<'a>, found: &Loop, entry: Way) -> Walked<Vec<Way>> {
        let body = Body::of(frame, found, self.loc);
        let rehearsal = self.rehearse(frame, &body, &entry)?;
        let (turns, copies) = (self.turns_to_unroll(&rehearsal), self.copies);
        let (mut next, mut departures) = (Some(entry), Vec::new());
        self.copies *= turns.max(1);
        for _ in 0..turns {
            let Some(entry) = next else { break };
            let (back, departure) = self.run_turn(frame, &body, entry)?;
            next = back;
            departures.push(departure);
        }
        self.copies = copies;
        if let Some(entry) = next {
            let rehearsal = if turns == 0 { rehearsal } else { self.rehearse(frame, &body, &entry)? };
            departures.push(self.sum_up(frame, &body, entry, rehearsal)?);
        }
        departures.retain(|departure| !departure.ways.is_empty());
        let is_taken = |departure: &Departure| self.terms.any(departure.ways.iter().map(|way| way.state.guard));
        let guards: Vec<Term> = departures.iter().map(is_taken).collect();
        let conditions = self.terms.factor_out(&guards).1;
        for (index, &value) in body.outliving.iter().enumerate() {
            let cases = departures.iter().zip(&conditions).filter_map(|(own, &when)| Some((own.values[index]?, when)));
            frame.values[value] = cases.rev().fold(None, |later, (own, when)| {
                Some(later.map_or(own, |later| Datum::choose(&mut self.terms, when, own, later)))
            });
        }
        Ok(departures.into_iter().flat_map(|departure| departure.ways).collect())
    }
}
