//! Small pieces of English that reports share.

/// "1 byte", "4 bytes".
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match noun {
        _ if count == 1 => "",
        _ if noun.ends_with("ch") || noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// "a 4000-byte", "an 80-byte".
pub fn sized(bytes: u64) -> String {
    let digits = bytes.to_string();
    let starts_with_vowel = digits.starts_with('8') || (digits.len() % 3 == 2 && ["11", "18"].contains(&&digits[..2]));
    format!("{} {bytes}-byte", if starts_with_vowel { "an" } else { "a" })
}

/// "7" in one dimension, "(7, 2)" in more.
pub fn coordinates<T: ToString>(values: &[T]) -> String {
    let parts: Vec<String> = values.iter().map(T::to_string).collect();
    if let [only] = &parts[..] { only.clone() } else { format!("({})", parts.join(", ")) }
}

/// "64", "16 x 16".
pub fn extent(sizes: &[u64]) -> String {
    sizes.iter().map(u64::to_string).collect::<Vec<_>>().join(" x ")
}

/// The candidate that a mistyped word was most likely meant to be.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &&str| {
        let (word, candidate) = (word.to_lowercase(), candidate.to_lowercase());
        strsim::jaro_winkler(&word, &candidate) + f64::from(candidate.contains(&word))
    };
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
