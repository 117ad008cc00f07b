//! The built-in functions of OpenCL C, CUDA and SPIR-V, written in terms of the IR's operations.

pub mod annotations;
mod atomics;
pub mod collectives;
mod common;
mod conditions;
mod conversions;
mod copies;
pub mod cuda;
mod forms;
mod geometric;
mod images;
mod integer;
pub mod intrinsics;
mod math;
mod memory;
mod names;
mod relational;
mod spirv;
mod work_items;

pub use atomics::Ordering;
pub use conditions::compare;
pub use conversions::saturate;
pub use names::{PRIMITIVE, SPIRV};

use gridstep_ir::{Builder, Predicate, Type, Value, Values};

/// Of an argument or a result. Some expansions grow with the square of it.
const MOST_COMPONENTS: usize = 255;

/// A call to a function that the program does not define.
pub struct Call<'a> {
    /// The name as the source has it.
    pub name: &'a str,
    /// Whether the first parameter is, or points to, a signed integer type.
    signed: bool,
    /// The parameters' types, mangled.
    params: &'a str,
    /// The components of each argument.
    args: &'a [Values],
    results: &'a [Type],
}

impl<'a> Call<'a> {
    /// None if the symbol cannot be a built-in.
    pub fn new(symbol: &'a str, args: &'a [Values], results: &'a [Type]) -> Option<Self> {
        let names::Symbol { name, signed, params } = names::Symbol::parse(symbol)?;
        Some(Self { name, signed, params, args, results })
    }

    /// The arguments, if all are scalars.
    fn scalars(&self) -> Option<Values> {
        self.args.iter().map(|arg| if let [scalar] = arg[..] { Some(scalar) } else { None }).collect()
    }

    /// Computes each component of the result from the matching one of each argument. Scalars go with every component.
    fn componentwise(&self, mut component: impl FnMut(&[Value], Type) -> Option<Value>) -> Option<Values> {
        let operands = |index: usize| self.args.iter().map(|arg| arg.get(index).or(arg.first()).copied()).collect();
        let results = self.results.iter().enumerate().map(|(index, &ty)| {
            let operands: Option<Values> = operands(index);
            component(&operands?, ty)
        });
        results.collect::<Option<Values>>().filter(|results| !results.is_empty())
    }
}

/// None if the function is not supported.
pub fn expand(builder: &mut Builder, call: &Call) -> Option<Values> {
    // From here on, each argument has a first component.
    if call.results.len() > MOST_COMPONENTS || !call.args.iter().all(|arg| (1..=MOST_COMPONENTS).contains(&arg.len())) {
        return None;
    }
    if call.params == SPIRV {
        return spirv::expand(builder, call);
    }
    let on_floats =
        call.args.first().and_then(|arg| arg.first()).is_some_and(|&first| builder.type_of(first).is_float());
    let everywhere = [
        work_items::expand,
        atomics::expand,
        collectives::expand,
        cuda::expand,
        intrinsics::expand,
        memory::expand,
        conversions::expand,
        relational::expand,
        images::expand,
        copies::expand,
        annotations::expand,
    ];
    let by_type: &[_] = if on_floats { &[common::expand, geometric::expand, math::expand] } else { &[integer::expand] };
    everywhere.iter().chain(by_type).find_map(|family| family(builder, call))
}

/// The component at an index that may vary, or the first if that is out of range.
pub fn pick(builder: &mut Builder, components: &[Value], index: Value) -> Option<Value> {
    if let Some(&component) = builder.function.as_constant(index).and_then(|index| components.get(index as usize)) {
        return Some(component);
    }
    let (&first, rest) = components.split_first()?;
    Some(rest.iter().zip(1..).fold(first, |chosen, (&component, place)| {
        let is_here = builder.compare_with(Predicate::Eq, index, f64::from(place));
        builder.select(is_here, component, chosen)
    }))
}

fn one(value: Value) -> Option<Values> {
    Some(Values::from_slice(&[value]))
}
