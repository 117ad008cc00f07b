//! Images. A read may blend any pixels. A write has a byte of its own for each.

use super::memory::Span;
use super::operations::Form;
use super::state::{Datum, Pointer, State};
use super::{Key, Walker};
use crate::terms::{Range, Role, Spread, Term};
use crate::trace::Home;
use gridstep_ir::{ImageOp, Type};

impl Walker<'_> {
    pub(super) fn on_image(
        &mut self,
        op: ImageOp,
        image: Pointer,
        (args, types): (&[Datum], &[Type]),
        forms: &[Form],
        state: &mut State,
    ) -> Vec<Datum> {
        let object = self.place_of(image).map(|(object, _)| object);
        let Some(object) = object.filter(|&object| self.trace.objects[object].home == Home::Image) else {
            self.obstruct(state.guard, "a texture or image that may lie in any memory");
            return self.any_results(forms);
        };
        let area = self.trace.objects[object].area;
        let shares_memory = self.trace.objects.iter().filter(|other| other.area == area).count() > 1;
        let writes = matches!(op, ImageOp::Write(_));
        if op != ImageOp::Describe && self.changing.contains(&area) && (shares_memory || !writes) {
            self.obstruct(state.guard, "an image whose memory is written and also used in another way");
        }
        if writes {
            let coordinates = [1, 2, 3].map(|index| {
                let coordinate = self.plain(args[index]);
                (self.terms.wrap(coordinate, 32, true), 1 << (32 * (index - 1)))
            });
            let values = args.iter().zip(types).skip(4).map(|(&datum, ty)| (self.plain(datum), ty.bits())).collect();
            let (offset, span) = (self.terms.sum(coordinates, 0), Span::pixel(values));
            self.record(object, (state.guard, Term::TRUE), offset, &span, state);
        }
        let extent = (Role::Opaque, Spread::Launch, Range::new(0, i32::MAX.into()));
        let result = |(index, &(ty, is_signed)): (usize, &Form)| match op {
            ImageOp::Describe => Datum::Plain(self.function(Key::Extent(object, index), extent, &[])),
            _ => self.anything(ty, is_signed),
        };
        forms.iter().enumerate().map(result).collect()
    }
}
