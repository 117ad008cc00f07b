//! Names for the symbols of C++.

const FOREIGN_NAMESPACES: [&str; 2] = ["sycl", "std"];
const BUILT_IN_TYPES: [&str; 12] =
    ["bool", "char", "double", "false", "float", "int", "long", "short", "signed", "true", "unsigned", "void"];

/// A symbol as the source has it.
pub(crate) fn readable(symbol: &str) -> String {
    // With separate compilation, the name of something static ends in a hash of its file.
    let symbol =
        ["__intern__", "__static__"].iter().fold(symbol, |symbol, mark| symbol.split(mark).next().unwrap_or(symbol));
    let demangled = cpp_demangle::Symbol::new(symbol)
        .ok()
        .filter(|_| symbol.starts_with("_Z"))
        .and_then(|symbol| symbol.demangle().ok());
    demangled.unwrap_or_else(|| symbol.to_owned())
}

/// Splits at a separator, where it stands outside all brackets.
fn split_outside<'t>(text: &'t str, separator: &str) -> Vec<&'t str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for (index, letter) in text.char_indices() {
        match letter {
            '<' | '(' | '{' => depth += 1,
            '>' | ')' | '}' => depth -= 1,
            _ if depth == 0 && index >= start && text[index..].starts_with(separator) => {
                parts.push(text[start..index].trim());
                start = index + separator.len();
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts
}

/// Without a result, template arguments or parameters.
fn bare(segment: &str) -> &str {
    let segment = segment.trim_end_matches(" const");
    let start = if segment.starts_with("operator()") { "operator()".len() } else { 0 };
    let name = &segment[..segment[start..].find(['<', '(']).map_or(segment.len(), |end| start + end)];
    name.rsplit(' ').next().unwrap_or(name)
}

fn template_arguments(segment: &str) -> Vec<&str> {
    let Some((_, rest)) = segment.split_once('<') else { return Vec::new() };
    let mut depth = 0;
    let is_end = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        depth < 0
    };
    split_outside(&rest[..rest.find(is_end).unwrap_or(rest.len())], ",")
}

/// The class or lambda that a type is, or that SYCL's own wrappers hold.
fn users_type(ty: &str, line: Option<u64>) -> Option<String> {
    let segments = split_outside(ty, "::");
    let is_lambda = |segment: &&str| segment.starts_with("{lambda") || segment.starts_with("$_");
    if FOREIGN_NAMESPACES.contains(&bare(segments[0])) {
        let found: Vec<String> = segments
            .iter()
            .flat_map(|segment| template_arguments(segment))
            .filter_map(|ty| users_type(ty, line))
            .collect();
        return found.iter().find(|name| name.contains("(lambda")).or(found.first()).cloned();
    }
    let (last, around) = segments.split_last()?;
    if is_lambda(last) {
        let function = around.iter().take_while(|segment| !is_lambda(segment)).last().map_or("", |owner| bare(owner));
        return Some(format!(
            "{function}::(lambda{})",
            line.map(|line| format!(" at line {line}")).unwrap_or_default()
        ));
    }
    let first_word = last.split([' ', '*', '&']).next().unwrap_or_default();
    let is_class = last.starts_with(|letter: char| letter.is_alphabetic() || letter == '_');
    (is_class && !BUILT_IN_TYPES.contains(&first_word)).then(|| last.replace("sycl::_V1::", "sycl::"))
}

/// DPC++ names a kernel by the symbol for the name of a type. `line` is that of its lambda, if it has one.
pub(crate) fn kernel_name(symbol: &str, line: Option<u64>) -> String {
    let whole = readable(symbol);
    let Some(ty) = whole.strip_prefix("typeinfo name for ") else { return function_name(symbol) };
    let of_runtime =
        || split_outside(ty, "::").into_iter().map(bare).rfind(|name| !name.starts_with('{')).map(str::to_owned);
    users_type(ty, line).or_else(of_runtime).unwrap_or(whole.clone())
}

/// Without its owners and parameters.
pub(crate) fn function_name(symbol: &str) -> String {
    split_outside(&readable(symbol), "::").last().map_or(symbol, |last| bare(last)).to_owned()
}
