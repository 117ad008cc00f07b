//! What a proof rests on.

use super::Prover;
use super::doubts::listed;
use crate::Proof;
use crate::trace::{Area, Home, Object};
use gridstep_ir::{Function, Inst, Loc, Op, Query, Team};
use gridstep_report::Kind;
use std::collections::BTreeMap;

impl Prover<'_> {
    /// "kernel.cl:3, kernel.cl:7".
    fn places(&self, locs: impl Iterator<Item = Loc>) -> String {
        let mut places: Vec<_> = locs.map(|loc| self.location(loc)).collect();
        places.sort_by_key(|at| (at.file.clone(), at.line));
        places.dedup_by_key(|at| at.to_string());
        places.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
    }

    /// Of the objects that meet the test, which is also given each one's index.
    fn names(&self, is_it: impl Fn(usize, &Object) -> bool) -> Vec<&str> {
        let chosen = self.trace.objects.iter().enumerate().filter(|&(index, object)| is_it(index, object));
        let mut names: Vec<&str> = chosen.map(|(_, object)| &object.name[..]).collect();
        names.dedup();
        names
    }

    fn is_accessed(&self, object: usize) -> bool {
        self.trace.accesses.iter().any(|access| access.object == object)
    }

    pub(super) fn summarise(&self) -> Proof {
        let unsized_names =
            self.names(|index, object| object.size.is_none() && object.home != Home::Image && self.is_accessed(index));
        let has_images = self.trace.objects.iter().any(|object| object.home == Home::Image && object.size != Some(0));
        let mut assumptions = Vec::from_iter(self.on_pointers());
        if !unsized_names.is_empty() {
            assumptions.push(format!(
                "accesses to {} are in bounds, of a length that was not given and is 4 GiB at most",
                listed(&unsized_names)
            ));
        }
        assumptions.extend(self.on_input());
        assumptions.extend(self.on_annotations());
        assumptions.extend(self.on_sub_groups());
        assumptions.extend(has_images.then(|| "coordinates lie within their images, where they must".to_owned()));
        let assumes_bounds = self.assumed.iter().any(|&(kind, ..)| kind != Kind::DivisionByZero);
        Proof { assumptions, covers_bounds: unsized_names.is_empty() && !has_images && !assumes_bounds }
    }

    fn on_pointers(&self) -> Option<String> {
        let is_apart = |index: usize, object: &Object| {
            let is_tested = object.home == Home::Global && self.trace.addressed.contains(&index);
            let is_used = is_tested || self.is_accessed(index);
            is_used && object.home != Home::Local && matches!(object.area, Area::Own(..))
        };
        match &self.names(is_apart)[..] {
            [] => None,
            [only] => Some(format!("`{only}` is not null, and points into memory of its own")),
            several => Some(format!("{} are not null, and do not overlap", listed(several))),
        }
    }

    fn on_input(&self) -> Vec<String> {
        let mut by_subject = BTreeMap::<_, Vec<Loc>>::new();
        for &(kind, object, loc) in &self.assumed {
            by_subject.entry((kind, object.map(|object| &self.trace.objects[object].name))).or_default().push(loc);
        }
        let sentences = by_subject.into_iter().map(|(subject, locs)| {
            let places = self.places(locs.into_iter());
            match subject {
                (Kind::OutOfBounds, Some(name)) => format!("the input keeps `{name}` in bounds at {places}"),
                (Kind::DivisionByZero, _) => format!("the input keeps the divisor from zero at {places}"),
                _ => format!("the input keeps the pointer from null at {places}"),
            }
        });
        sentences.collect()
    }

    fn on_annotations(&self) -> Vec<String> {
        let sentence = |(is_required, name): (bool, &str)| {
            let premises = self.trace.premises.iter().filter(|premise| premise.is_required == is_required);
            let places = self.places(premises.map(|premise| premise.at.loc));
            (!places.is_empty()).then(|| format!("`{name}` holds at {places}"))
        };
        [(true, "__requires"), (false, "__assume")].into_iter().filter_map(sentence).collect()
    }

    fn on_sub_groups(&self) -> Option<String> {
        let (module, setting) = (self.task.module, self.task.setting);
        let needs_sub_groups = |inst: &Inst| match inst.op {
            Op::Barrier(meeting) => meeting.team != Team::Group,
            _ => inst.op == Op::Query(Query::FullSubGroupSize),
        };
        let size_matters = module.kernels[setting.kernel].required_sub_group_size.is_none()
            && module.functions.values().flat_map(Function::insts).any(needs_sub_groups);
        size_matters.then(|| format!("a sub-group has {} work-items", setting.sub_group_size))
    }
}
