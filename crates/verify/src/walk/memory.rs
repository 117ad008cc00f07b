//! Records each access, with the duty to stay in bounds.

use super::Walker;
use super::operations::Form;
use super::state::{Datum, LARGEST_BUFFER, Pointer, State};
use crate::terms::Term;
use crate::trace::{Access, Home, Object};
use gridstep_ir::{self as ir, AtomicOp, Mode, Op, Reach, Type};
use gridstep_report::Kind;

/// Bytes of one access that lie side by side.
#[derive(Clone)]
pub(super) struct Span {
    distance: u32,
    length: Term,
    writes: bool,
    mode: Mode,
    values: Vec<(Term, u32)>,
    addition: Option<(Term, Term)>,
    is_async: bool,
}

impl Span {
    fn plain(length: Term, writes: bool) -> Self {
        Self { distance: 0, length, writes, mode: Mode::Plain, values: Vec::new(), addition: None, is_async: false }
    }

    pub fn pixel(values: Vec<(Term, u32)>) -> Self {
        Self { values, ..Self::plain(Term::ONE, true) }
    }

    pub fn copied(length: Term, writes: bool, is_async: bool) -> Self {
        Self { mode: Mode::Copy, is_async, ..Self::plain(length, writes) }
    }
}

impl Walker<'_> {
    pub(super) fn on_memory(
        &mut self,
        op: &Op,
        (args, types): (&[Datum], &[Type]),
        forms: &[Form],
        state: &mut State,
    ) -> Vec<Datum> {
        let pointer = self.pointer(args[0]);
        match op {
            Op::Load(access) => {
                self.transfer(pointer, access, None, state);
                let load = |(&(distance, _), &form): (&(u32, Type), &Form)| {
                    self.load(pointer, distance, (form, access.mode), state)
                };
                access.parts.iter().zip(forms).map(load).collect()
            }
            Op::Store(access) => {
                self.transfer(pointer, access, Some(&args[1..]), state);
                for (&(distance, ty), &datum) in access.parts.iter().zip(&args[1..]) {
                    self.store_privately(pointer, (distance, ty.bytes()), datum, state);
                }
                Vec::new()
            }
            Op::Copy(_) | Op::Fill => {
                let length = self.plain(args[2]);
                let length = self.terms.wrap(length, types[2].bits(), false);
                let source = (*op != Op::Fill).then(|| self.pointer(args[1]));
                let copied = source.and_then(|source| {
                    self.touch(source, length, &[Span::copied(length, false, false)], state);
                    self.copied_cells(pointer, source, length, state)
                });
                self.touch(pointer, length, &[Span::copied(length, true, false)], state);
                self.forget(pointer, state);
                state.slots.extend(copied);
                Vec::new()
            }
            &Op::Atomic(op, reach) => {
                let (ty, operand) = (types[1], self.plain(args[1]));
                let result = self.anything(ty, forms.first().is_some_and(|form| form.1));
                let (length, amount) =
                    (self.terms.number(ty.bytes().into()), self.terms.wrap(operand, ty.bits(), false));
                let addition = (op == AtomicOp::Add).then(|| (self.plain(result), amount));
                self.touch(
                    pointer,
                    length,
                    &[Span { mode: Mode::Atomic(reach), addition, ..Span::plain(length, true) }],
                    state,
                );
                self.forget(pointer, state);
                vec![result]
            }
            Op::Image(op) => self.on_image(*op, pointer, (args, types), forms, state),
            _ => Vec::new(),
        }
    }

    fn transfer(&mut self, pointer: Pointer, access: &ir::Access, stored: Option<&[Datum]>, state: &mut State) {
        let (mut spans, mut end): (Vec<Span>, _) = (Vec::new(), None);
        for (index, &(distance, ty)) in access.parts.iter().enumerate() {
            if end.replace(distance + ty.bytes()) != Some(distance) {
                spans.push(Span { distance, mode: access.mode, ..Span::plain(Term::ZERO, stored.is_some()) });
            }
            let Some(span) = spans.last_mut() else { continue };
            span.length = self.terms.plus(span.length, ty.bytes().into());
            span.values.extend(stored.map(|data| (self.plain(data[index]), ty.bits())));
        }
        let size = self.terms.number(access.size.into());
        self.touch(pointer, size, &spans, state);
    }

    pub(super) fn touch(&mut self, pointer: Pointer, size: Term, spans: &[Span], state: &mut State) {
        let offset = self.terms.wrap(pointer.offset, 64, true);
        let is_in_member = self.lies_between((offset, size), [pointer.low, pointer.high]);
        let largest = [-LARGEST_BUFFER, LARGEST_BUFFER].map(|end| self.terms.number(end));
        for (object, is_it) in self.targets(pointer) {
            let (guard, is_inside) = (self.terms.all([state.guard, is_it]), self.is_inside(object, (offset, size)));
            let &Object { home, size: limit, .. } = &self.trace.objects[object];
            let is_near = if limit.is_some() { is_inside } else { self.lies_between((offset, size), largest) };
            if let Some(level) = self.levels.last_mut() {
                level.in_bounds.push(self.terms.implies(guard, is_near));
            }
            let is_fit = self.terms.all([is_inside, is_in_member]);
            self.demand(
                guard,
                is_fit,
                if home == Home::Null { Kind::NullPointer } else { Kind::OutOfBounds },
                Some(object),
            );
            if matches!(home, Home::Wild | Home::Image) {
                self.obstruct(guard, "a pointer that was read from memory or made of a number");
            }
            for span in spans.iter().filter(|_| matches!(home, Home::Local | Home::Global)) {
                // A struct may be copied through a pointer to its first member.
                self.record(
                    object,
                    (guard, if span.mode == Mode::Copy { is_inside } else { is_fit }),
                    offset,
                    span,
                    state,
                );
            }
        }
    }

    pub(super) fn record(
        &mut self,
        object: usize,
        (guard, is_inside): (Term, Term),
        offset: Term,
        span: &Span,
        state: &mut State,
    ) {
        let &Object { home, area, start, .. } = &self.trace.objects[object];
        let &Span { distance, length, writes, mode, addition, is_async, .. } = span;
        if writes {
            state.dirty.insert((home, Some(area)));
        }
        if !self.is_recording() || guard == Term::FALSE {
            return;
        }
        let atomic = match mode {
            Mode::Atomic(reach) => Some(reach),
            _ if self.ground.strict_races => None,
            Mode::Volatile => (home == Home::Global).then_some(Reach::Device),
            Mode::Seed => Some(Reach::Device),
            Mode::Plain | Mode::Copy => None,
        };
        let at = self.point(guard);
        let offset = self.terms.plus(offset, i128::from(start) + i128::from(distance));
        let (values, phases, turns) = (span.values.clone(), state.phases_for(home), self.turns());
        self.trace.written.extend(writes.then_some(area));
        self.trace.accesses.push(Access {
            at,
            object,
            offset,
            length,
            is_inside,
            writes,
            atomic,
            values,
            addition,
            is_async,
            phases,
            turns,
        });
    }
}
