//! Images and samplers. A sampler is its `CLK_` bits in the guise of a pointer.

use super::{Call, one};
use gridstep_ir::{Builder, Conversion, ImageOp, Op, Rounding, Type, Value, Values};

pub(super) fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    match (call.name, call.args) {
        ("__translate_sampler_initializer", [bits]) => {
            let bits = builder.resize(*bits.first()?, Type::I64, false);
            one(builder.bitcast(bits, Type::Ptr))
        }
        ("read_imagef" | "read_imageh" | "read_imagei" | "read_imageui", [image, sampler @ .., at]) => {
            let sampler = match sampler {
                [] => builder.int(Type::I64, 0),
                [sampler] => builder.bitcast(*sampler.first()?, Type::I64),
                _ => return None,
            };
            let lead = [*image.first()?, builder.resize(sampler, Type::I32, false)];
            let (args, to) = ([&lead[..], &coordinates(builder, at)?].concat(), *call.results.first()?);
            let colour =
                builder.emit(Op::Image(ImageOp::Read), &args, &[if to.is_float() { Type::F32 } else { to }; 4]);
            // A depth image gives only the first.
            let colour = colour.iter().take(call.results.len());
            Some(colour.map(|&value| builder.convert(Conversion::Float(Rounding::Nearest), value, to)).collect())
        }
        ("write_imagef" | "write_imageh" | "write_imagei" | "write_imageui", [image, at, colour]) => {
            let mut args = [&image[..], &coordinates(builder, at)?].concat();
            let to = if builder.type_of(colour[0]).is_float() { Type::F32 } else { Type::I32 };
            let widen = |&value| builder.convert(Conversion::Float(Rounding::Nearest), value, to);
            args.extend(colour.iter().cycle().take(4).map(widen));
            Some(builder.emit(Op::Image(ImageOp::Write(call.name == "write_imagei")), &args, &[]))
        }
        (name, [image]) => {
            let wanted: &[usize] = match (name.strip_prefix("get_image_")?, call.results.len()) {
                ("width", _) => &[0],
                ("height", _) => &[1],
                ("depth", _) => &[2],
                ("array_size", _) => &[3],
                ("channel_order", _) => &[4],
                ("channel_data_type", _) => &[5],
                ("dim", 2) => &[0, 1],
                // A 3D image has no layers, which makes the fourth component 0.
                ("dim", _) => &[0, 1, 2, 3],
                _ => return None,
            };
            let facts = builder.emit(Op::Image(ImageOp::Describe), image, &[Type::I32; 6]);
            Some(wanted.iter().zip(call.results).map(|(&index, &ty)| builder.resize(facts[index], ty, false)).collect())
        }
        _ => None,
    }
}

fn coordinates(builder: &mut Builder, given: &[Value]) -> Option<[Value; 3]> {
    let zero = builder.like(*given.first()?, 0.0);
    Some(std::array::from_fn(|axis| given.get(axis).copied().unwrap_or(zero)))
}
