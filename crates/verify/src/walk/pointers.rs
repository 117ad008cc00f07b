//! A pointer is an object and an offset. It has an address only where the program asks for one.

use super::state::{Datum, Pointer};
use super::{Key, Walker};
use crate::terms::{Node, Range, Role, Spread, Term};
use crate::trace::{Area, Home, Object};
use gridstep_ir::{Op, Type};

/// No object lies outside these.
const ADDRESSES: Range = Range { low: 1 << 12, high: 1 << 57 };
/// The ends of a pointer's reach, if no array member bounds it.
pub(super) const FAR: i128 = 1 << 65;

impl Walker<'_> {
    pub(super) fn start_of(&mut self, object: usize) -> Pointer {
        let [object, low, high] = [object as i128, -FAR, FAR].map(|number| self.terms.number(number));
        Pointer { object, offset: Term::ZERO, low, high }
    }

    /// The objects that a pointer may point into, each with the condition that it does.
    pub(super) fn targets(&mut self, pointer: Pointer) -> Vec<(usize, Term)> {
        let mut objects = Vec::new();
        for leaf in self.terms.reach(&[pointer.object], &mut Default::default(), Node::branches) {
            if !matches!(self.terms.node(leaf), Node::Choice(..)) {
                let Range { low, high } = self.terms.range(leaf);
                objects.extend(low..=high.min(self.trace.objects.len() as i128 - 1));
            }
        }
        objects.sort_unstable();
        objects.dedup();
        objects.into_iter().map(|object| (object as usize, self.terms.is(pointer.object, object))).collect()
    }

    /// Gives each target's own value where the pointer points into that.
    pub(super) fn by_target(&mut self, pointer: Pointer, mut each: impl FnMut(&mut Self, usize) -> Datum) -> Datum {
        let mut chosen = None;
        for (object, is_it) in self.targets(pointer) {
            let own = each(self, object);
            chosen = Some(chosen.map_or(own, |others| Datum::choose(&mut self.terms, is_it, own, others)));
        }
        chosen.unwrap_or_else(|| each(self, Object::WILD))
    }

    fn base_key(&self, object: usize) -> Key {
        let area = self.trace.objects[object].area;
        Key::Base(area, if area == Area::Unshared { object } else { self.trace.objects[object].start as usize })
    }

    pub(super) fn address(&mut self, pointer: Pointer) -> Term {
        let base = self.by_target(pointer, |walker, object| {
            let spread = match walker.trace.objects[object].home {
                Home::Null | Home::Wild => return Datum::Plain(Term::ZERO),
                Home::Private => Spread::Item,
                Home::Local => Spread::Group,
                Home::Global | Home::Image => Spread::Launch,
            };
            walker.trace.addressed.insert(object);
            Datum::Plain(walker.function(walker.base_key(object), (Role::Opaque, spread, ADDRESSES), &[]))
        });
        let base = self.plain(base);
        self.terms.add(base, pointer.offset)
    }

    /// It is wild unless the address is visibly that of one object, plus something.
    pub(super) fn pointer_at(&mut self, address: Term) -> Pointer {
        let address = self.terms.reduce(address, 1 << 64);
        let owner = |&(part, count): &(Term, i128)| {
            let symbol = self.terms.symbol_of(part).filter(|_| count == 1 && self.terms.range(part) == ADDRESSES)?;
            let mut objects = 0..self.trace.objects.len();
            Some((objects.find(|&object| self.symbols.get(&self.base_key(object)) == Some(&symbol))?, part))
        };
        let owners: Vec<_> = self.terms.parts(address).0.iter().filter_map(owner).collect();
        let bases = |offset: Term| {
            self.terms.within(&[offset]).into_iter().filter(|&term| self.terms.range(term) == ADDRESSES).count()
        };
        match owners[..] {
            [(object, base)] if bases(address) == 1 => {
                Pointer { offset: self.terms.subtract(address, base), ..self.start_of(object) }
            }
            _ if address == Term::ZERO => self.start_of(Object::NULL),
            _ => Pointer { offset: address, ..self.start_of(Object::WILD) },
        }
    }

    /// Whether so many bytes from the offset lie between two others.
    pub(super) fn lies_between(&mut self, (offset, size): (Term, Term), [low, high]: [Term; 2]) -> Term {
        let end = self.terms.add(offset, size);
        let sides = [self.terms.at_most(low, offset), self.terms.at_most(end, high)];
        let cases = [self.terms.all(sides), self.terms.is_zero(size)];
        self.terms.any(cases)
    }

    /// The same for an object's ends, if its size is known.
    pub(super) fn is_inside(&mut self, object: usize, bytes: (Term, Term)) -> Term {
        let Some(size) = self.trace.objects[object].size else { return Term::TRUE };
        let size = self.terms.number(size.into());
        self.lies_between(bytes, [Term::ZERO, size])
    }

    pub(super) fn on_pointer(&mut self, op: &Op, args: &[Datum], types: &[Type]) -> Datum {
        let mut pointer = self.pointer(args[0]);
        match op {
            &Op::Offset(scale) => {
                let index = self.plain(args[1]);
                let index = if types[1] == Type::I64 { index } else { self.terms.wrap(index, types[1].bits(), true) };
                pointer.offset = self.terms.sum([(pointer.offset, 1), (index, scale.into())], 0);
            }
            Op::Narrow(member) => {
                let (start, size) = (self.terms.wrap(pointer.offset, 64, true), self.terms.number(member.size.into()));
                let is_inside =
                    self.by_target(pointer, |walker, object| Datum::Plain(walker.is_inside(object, (start, size))));
                let fits = [self.plain(is_inside), self.lies_between((start, size), [pointer.low, pointer.high])];
                let (fits, end) = (self.terms.all(fits), self.terms.add(start, size));
                (pointer.low, pointer.high) =
                    (self.terms.choose(fits, start, pointer.low), self.terms.choose(fits, end, pointer.high));
            }
            &Op::Enclose(size) => {
                let (start, size) = (self.terms.wrap(pointer.offset, 64, true), self.terms.number(size.into()));
                let (end, member) = (self.terms.add(start, size), self.terms.subtract(pointer.high, pointer.low));
                let encloses = [self.terms.less(member, size), self.lies_between((pointer.low, member), [start, end])];
                let (encloses, whole) = (self.terms.all(encloses), self.start_of(Object::NULL));
                pointer.low = self.terms.choose(encloses, whole.low, pointer.low);
                pointer.high = self.terms.choose(encloses, whole.high, pointer.high);
            }
            _ => {
                return self.by_target(pointer, |walker, object| match &walker.trace.objects[object] {
                    Object { home: Home::Local, .. } => walker.constant(Type::I32, 1),
                    Object { home: Home::Private, .. } => walker.constant(Type::I32, 2),
                    Object { home: Home::Global, area: Area::Numbered(_) | Area::Own(..), .. } => {
                        Datum::Plain(Term::ZERO)
                    }
                    _ => Datum::Plain(walker.fresh(Spread::Item, Range::new(0, 3))),
                });
            }
        }
        Datum::Pointer(pointer)
    }
}
