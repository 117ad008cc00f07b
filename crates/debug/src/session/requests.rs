//! What the script asks of a launch that has stopped, and the user's calls of its functions.

use super::Session;
use crate::protocol::{Id, Reply, Request, Stop};
use crate::x86::Prompt;
use crate::x86::abi::{Arguments, Results};
use crate::{DEVICE, buffers, control, say};
use anyhow::anyhow;
use gridstep_engine::debug::{Arrival, Backwards, CallError, Forwards, return_type};
use gridstep_ir::Func;
use std::ops::Range;

fn moved(stop: Stop, text: Option<String>) -> Reply {
    Reply { text, stop: Some(stop), ..Reply::default() }
}

impl Session<'_, '_> {
    fn switch(&mut self, id: Id) -> Reply {
        let Some(item) = self.debuggee.item_with(id) else {
            return Reply::saying(Err(anyhow!("There is no such work-item.")));
        };
        let name = self.name_of(item);
        match self.debuggee.switch_to(item) {
            Arrival::InPlace => moved(Stop::Arrived, None),
            Arrival::Started(halt) => moved(self.reason(&halt), None),
            Arrival::Elsewhere => moved(Stop::Arrived, Some(format!("{name} does not come to this line."))),
            Arrival::Replayed => {
                moved(Stop::Arrived, Some(format!("{name} had finished, so the launch has gone back.")))
            }
            Arrival::Gone => Reply::saying(Err(anyhow!(
                "{name} finished before others wrote to the launch's memory, which cannot be undone."
            ))),
        }
    }

    fn go_back(&mut self, how: Backwards) -> Reply {
        self.arm(Forwards::Continue);
        let halt = self.debuggee.run_back(how);
        moved(self.reason(&halt), None)
    }

    fn who_wrote(&mut self, addresses: Range<u64>) -> Reply {
        if self.debuggee.go_to_write(addresses.clone()) {
            return moved(Stop::Arrived, Some(format!("{} writes it here.", self.name_of(self.debuggee.focus()))));
        }
        let earlier = DEVICE.get().and_then(|device| device.last_write(addresses));
        Reply::saying(match earlier {
            _ if control::take_interrupt() => Err(anyhow!("Interrupted.")),
            Some(earlier) => Ok(format!("This launch has not written it. {earlier}")),
            None => Ok("No work-item has written it.".into()),
        })
    }

    fn start_survey(&mut self, low: Id, high: Id) {
        let rows = (low[2]..=high[2]).flat_map(|z| (low[1]..=high[1]).map(move |y| (y, z)));
        let ids = rows.flat_map(|(y, z)| (low[0]..=high[0]).map(move |x| [x, y, z]));
        let others: Vec<_> =
            ids.filter_map(|id| self.debuggee.item_with(id)).filter(|&item| item != self.debuggee.focus()).collect();
        self.survey = Some(self.debuggee.start_survey(others.into_iter()));
    }

    fn survey_next(&mut self) -> Reply {
        let has_more = self.survey.as_mut().is_some_and(|survey| self.debuggee.survey_next(survey));
        Reply { stop: has_more.then_some(Stop::Arrived), ..Reply::default() }
    }

    fn glance(&mut self, id: Id) -> Reply {
        self.survey = self.debuggee.item_with(id).and_then(|item| self.debuggee.glance_at(item));
        if self.survey.is_some() {
            return moved(Stop::Arrived, None);
        }
        self.start_survey(id, id);
        self.survey_next()
    }

    pub(super) fn end_survey(&mut self) {
        if let Some(survey) = self.survey.take() {
            self.debuggee.end_survey(survey);
        }
    }
}

impl Prompt for Session<'_, '_> {
    fn request(&mut self, request: Request) -> Reply {
        self.apply_edits();
        let reply = match request {
            Request::Buffers | Request::Inventory | Request::Save { .. } => buffers::serve(request),
            Request::Census => Reply::saying(Ok(self.census())),
            Request::Listing { by_thread: true } => Reply::saying(Ok(self.list_threads())),
            Request::Listing { by_thread: false } => Reply::saying(Ok(self.list_blocks())),
            Request::Switch { id } => self.switch(id),
            Request::ReverseContinue => self.go_back(Backwards::Continue),
            Request::ReverseLine { depth } => self.go_back(Backwards::Line(depth)),
            Request::ReverseCall { depth } => self.go_back(Backwards::Call(depth)),
            Request::WhoWrote { start, end } => self.who_wrote(start..end),
            Request::StartSurvey { low, high } => {
                self.start_survey(low, high);
                Reply::default()
            }
            Request::SurveyNext => self.survey_next(),
            Request::Glance { id } => self.glance(id),
            Request::EndSurvey => {
                self.end_survey();
                moved(Stop::Arrived, None)
            }
        };
        control::take_interrupt();
        // Between the stops of a survey, the focus may be on a work-item that is not under way.
        if self.survey.is_none() || reply.stop.is_some() {
            self.publish();
            self.announced = Some(self.debuggee.focus());
        }
        reply
    }

    fn call(&mut self, table: u64, function: u32, arguments: Arguments) -> Results {
        let (module, function) = (&self.points.module, Func::from_u32(function));
        if table != self.stand_in.table.address() {
            say(format!("The function was not called, so its result means nothing: {}.", CallError::NoWorkItem));
            return arguments.failure();
        }
        self.apply_edits();
        let (debug, callee) = (&module.debug, &module.functions[function]);
        let variables = callee.slots.values().filter_map(|slot| Some(&debug.variables[slot.variable?]));
        let mut parameters: Vec<_> = variables.filter_map(|variable| variable.parameter.zip(variable.ty)).collect();
        parameters.sort();
        let (types, returns) = (Vec::from_iter(parameters.into_iter().map(|(_, ty)| ty)), return_type(debug, callee));
        let given: Vec<_> = types.iter().copied().zip(arguments.read(debug, returns, &types)).collect();
        let result = self.debuggee.call(function, &given, self.survey.is_none()).unwrap_or_else(|error| {
            say(format!("The call of `{}` was undone, so its result means nothing: {error}.", callee.name));
            vec![0; returns.and_then(|ty| debug.size_of(ty)).unwrap_or(0) as usize]
        });
        self.publish();
        returns.map(|ty| arguments.give(debug, ty, &result)).unwrap_or_default()
    }
}
