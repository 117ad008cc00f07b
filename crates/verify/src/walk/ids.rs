//! The work-item's ids, and the launch's sizes.

use super::Walker;
use crate::terms::{Range, Role, Spread, Term};
use crate::trace::Ids;
use gridstep_ir::{Query, Type};

impl Walker<'_> {
    pub(super) fn sub_group_size(&self) -> i128 {
        self.kernel.required_sub_group_size.unwrap_or(self.ground.setting.sub_group_size).into()
    }

    pub(super) fn make_ids(&mut self) {
        let (setting, width) = (self.ground.setting, self.sub_group_size());
        let mut id =
            |spread, count: u64| self.terms.unknown(Role::Id, spread, Range::new(0, i128::from(count) - 1), &[]);
        let group = [0, 1, 2].map(|axis| id(Spread::Group, setting.global[axis].div_ceil(setting.local[axis])));
        let local = setting.local.map(|size| id(Spread::Item, size));
        self.trace.ids = Ids { local, group, ..Ids::default() };
        let (mut linear, mut exists) = (Term::ZERO, Term::TRUE);
        for axis in (0..3).rev() {
            let extent = self.along(Query::LocalSize, axis);
            let (before, is_within) = (self.terms.multiply(linear, extent), self.terms.less(local[axis], extent));
            (linear, exists) = (self.terms.add(before, local[axis]), self.terms.all([exists, is_within]));
        }
        let (sub_group, lane) = (self.terms.divide(linear, width), self.terms.modulo(linear, width));
        self.trace.ids = Ids { local, group, sub_group, lane, exists };
    }

    fn along(&mut self, query: Query, axis: usize) -> Term {
        let (setting, ids) = (self.ground.setting, &self.trace.ids);
        let [global, local, offset] = [(setting.global, 1), (setting.local, 1), (setting.offset, 0)]
            .map(|(sizes, beyond)| i128::from(sizes.get(axis).copied().unwrap_or(beyond)));
        let [item, group] = [ids.local, ids.group].map(|id| id.get(axis).copied().unwrap_or(Term::ZERO));
        let constant = match query {
            Query::GlobalId => return self.terms.sum([(group, local), (item, 1)], offset),
            Query::LocalId => return item,
            Query::GroupId => return group,
            Query::LocalSize if global % local != 0 => {
                let is_last = self.terms.is(group, global / local);
                let [rest, whole] = [global % local, local].map(|size| self.terms.number(size));
                return self.terms.choose(is_last, rest, whole);
            }
            Query::LocalMemory => return self.fresh(Spread::Launch, Range::of_integer(64, false)),
            Query::LocalSize | Query::FullLocalSize => local,
            Query::GlobalSize => global,
            Query::GroupCount => (global + local - 1) / local,
            Query::GlobalOffset => offset,
            Query::Dimensions => setting.dimensions as i128,
            Query::FullSubGroupSize => self.sub_group_size(),
        };
        self.terms.number(constant)
    }

    pub(super) fn answer(&mut self, query: Query, axis: Term, ty: Type) -> Term {
        let (axis, beyond) = (self.terms.wrap(axis, ty.bits(), false), self.along(query, 3));
        (0..3).fold(beyond, |others, index| {
            let (is_it, own) = (self.terms.is(axis, index as i128), self.along(query, index));
            self.terms.choose(is_it, own, others)
        })
    }
}
