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

    pub(super) fn summarise(&self) -> Proof {
        let (trace, mut assumptions) = (self.trace, Vec::new());
        let names = |is_it: &dyn Fn(&Object) -> bool| {
            let used =
                trace.objects.iter().enumerate().filter(|&(index, object)| {
                    is_it(object) && trace.accesses.iter().any(|access| access.object == index)
                });
            let mut names: Vec<&str> = used.map(|(_, object)| &object.name[..]).collect();
            names.dedup();
            names
        };
        let is_apart = |object: &Object| object.home != Home::Local && matches!(object.area, Area::Own(..));
        match &names(&is_apart)[..] {
            [] => {}
            [only] => assumptions.push(format!("`{only}` is not null, and points into memory of its own")),
            several => assumptions.push(format!("{} are not null, and do not overlap", listed(several))),
        }
        let unsized_names = names(&|object| object.size.is_none() && object.home != Home::Image);
        if !unsized_names.is_empty() {
            assumptions.push(format!(
                "accesses to {} are in bounds, of a length that was not given and is 4 GiB at most",
                listed(&unsized_names)
            ));
        }
        let mut by_subject = BTreeMap::<_, Vec<Loc>>::new();
        self.assumed.iter().for_each(|&(kind, object, loc)| {
            by_subject.entry((kind, object.map(|object| &trace.objects[object].name))).or_default().push(loc)
        });
        for ((kind, name), locs) in by_subject {
            let places = self.places(locs.into_iter());
            assumptions.push(match (kind, name) {
                (Kind::OutOfBounds, Some(name)) => format!("the input keeps `{name}` in bounds at {places}"),
                (Kind::DivisionByZero, _) => format!("the input keeps the divisor from zero at {places}"),
                _ => format!("the input keeps the pointer from null at {places}"),
            });
        }
        for (is_required, name) in [(true, "__requires"), (false, "__assume")] {
            let places =
                self.places(trace.premises.iter().filter(|own| own.is_required == is_required).map(|own| own.at.loc));
            assumptions.extend((!places.is_empty()).then(|| format!("`{name}` holds at {places}")));
        }
        let (module, setting) = (self.task.module, self.task.setting);
        let needs_sub_groups = |inst: &Inst| match inst.op {
            Op::Barrier(meeting) => meeting.team != Team::Group,
            _ => inst.op == Op::Query(Query::FullSubGroupSize),
        };
        if module.kernels[setting.kernel].required_sub_group_size.is_none()
            && module.functions.values().flat_map(Function::insts).any(needs_sub_groups)
        {
            assumptions.push(format!("a sub-group has {} work-items", setting.sub_group_size));
        }
        let has_images = trace.objects.iter().any(|object| object.home == Home::Image && object.size != Some(0));
        assumptions.extend(has_images.then(|| "coordinates lie within their images, where they must".to_owned()));
        Proof {
            assumptions,
            covers_bounds: unsized_names.is_empty()
                && !has_images
                && self.assumed.iter().all(|own| own.0 == Kind::DivisionByZero),
        }
    }
}
