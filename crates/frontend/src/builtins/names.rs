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
];

/// The source's name, and whether the first parameter is signed. None for a plain C name, which is the user's own.
pub(super) fn source_name(symbol: &str) -> Option<(&str, bool)> {
    if let Some(intrinsic) = symbol.strip_prefix("llvm.") {
        let name = intrinsic.split('.').next()?;
        return Some(INTRINSICS.iter().find(|entry| entry.0 == name).map_or((name, false), |entry| (entry.1, entry.2)));
    }
    if let Some(mangled) = symbol.strip_prefix("_Z") {
        return Some(counted(mangled).map_or((symbol, false), |(name, params)| (name, starts_signed(params))));
    }
    (symbol == "printf" || symbol.starts_with("__")).then_some((symbol, false))
}

/// Splits off a name that its length precedes.
fn counted(text: &str) -> Option<(&str, &str)> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.split_at_checked(text[..text.len() - rest.len()].parse().ok()?)
}

fn starts_signed(mut params: &str) -> bool {
    loop {
        params = params.trim_start_matches(['P', 'K', 'V', 'r']);
        if let Some((_, rest)) = params.strip_prefix('U').and_then(counted) {
            params = rest;
        } else if let Some((_, element)) = params.strip_prefix("Dv").and_then(|vector| vector.split_once('_')) {
            params = element;
        } else {
            return params.starts_with(['c', 'a', 's', 'i', 'l', 'x']);
        }
    }
}
