//! Recovers a built-in's name from its symbol.

/// LLVM intrinsics that clang's own `__builtin` functions give: the built-in that does the same, and if it is signed.
const INTRINSICS: &[(&str, &str, bool)] = &[
    ("fmuladd", "fma", false),
    ("minnum", "fmin", false),
    ("maxnum", "fmax", false),
    ("nearbyint", "rint", false),
    ("roundeven", "rint", false),
    ("ctpop", "popcount", false),
    ("ctlz", "clz", false),
    ("cttz", "ctz", false),
    ("abs", "abs", true),
    ("smin", "min", true),
    ("smax", "max", true),
    ("umin", "min", false),
    ("umax", "max", false),
    ("minimumnum", "fmin", false),
    ("maximumnum", "fmax", false),
    ("powi", "pown", false),
];

/// With this before its name, CUDA's headers can use any built-in.
pub const PRIMITIVE: &str = "__gridstep_";

/// This goes before the name of an instruction of SPIR-V, and stands for its parameters.
pub const SPIRV: &str = "llvm.spirv.";

pub(super) struct Symbol<'a> {
    /// As the source has it.
    pub name: &'a str,
    /// Whether the first parameter is, or points to, a signed integer type.
    pub signed: bool,
    /// The parameters' types, mangled.
    pub params: &'a str,
}

impl<'a> Symbol<'a> {
    fn plain(name: &'a str) -> Self {
        Self { name, signed: false, params: "" }
    }

    /// None for a plain C name, which is the user's own.
    pub fn parse(symbol: &'a str) -> Option<Self> {
        if let Some(instruction) = symbol.strip_prefix(SPIRV) {
            return Some(Self { params: SPIRV, ..Self::plain(instruction) });
        }
        if let Some(intrinsic) = symbol.strip_prefix("llvm.") {
            return Some(Self::of_intrinsic(intrinsic));
        }
        if let Some(mangled) = symbol.strip_prefix("_Z") {
            let (name, params) = counted(mangled).unwrap_or((symbol, ""));
            let signed = first_element(params).1.starts_with(['c', 'a', 's', 'i', 'l', 'x']);
            return Some(Self { name: name.trim_start_matches(PRIMITIVE), signed, params });
        }
        (symbol == "printf" || symbol.starts_with("__")).then(|| Self::plain(symbol))
    }

    /// The types that it is for follow its name, after dots.
    fn of_intrinsic(intrinsic: &'a str) -> Self {
        if intrinsic.starts_with("nvvm.") {
            return Self::plain(intrinsic);
        }
        let dotted = ["is.constant", "is.fpclass"].into_iter().find(|name| intrinsic.starts_with(name));
        let name = dotted.or(intrinsic.split('.').next()).unwrap_or(intrinsic);
        match INTRINSICS.iter().find(|&&(known, ..)| known == name) {
            Some(&(_, built_in, signed)) => Self { signed, ..Self::plain(built_in) },
            None => Self::plain(name),
        }
    }
}

/// Splits off a name that its length precedes.
fn counted(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.split_at_checked(text[..text.len() - rest.len()].parse().ok()?)
}

/// Of what the first parameter is or points to: the number of components, and the text from their type on.
fn first_element(params: &str) -> (u32, &str) {
    const QUALIFIERS: [char; 4] = ['P', 'K', 'V', 'r'];
    let mut params = params.trim_start_matches(QUALIFIERS);
    while let Some((_, rest)) = params.strip_prefix('U').and_then(counted) {
        params = rest.trim_start_matches(QUALIFIERS);
    }
    let vector = params.strip_prefix("Dv").and_then(|vector| vector.split_once('_'));
    vector.and_then(|(count, element)| Some((count.parse().ok()?, element))).unwrap_or((1, params))
}

/// The size of what the first parameter is or points to.
pub(super) fn first_size(params: &str) -> Option<u32> {
    let (count, element) = first_element(params);
    let size = match element.chars().next()? {
        'c' | 'a' | 'h' => 1,
        's' | 't' | 'D' => 2,
        'i' | 'j' | 'f' => 4,
        'l' | 'm' | 'd' => 8,
        _ => return None,
    };
    count.checked_next_power_of_two()?.checked_mul(size)
}
