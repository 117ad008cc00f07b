//! Reading the TOML files that users write, with errors that name the line and the fix.

use anyhow::{Context, Result, anyhow, bail};
use gridstep_report::words::nearest;
use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, Visitor};
use std::fmt;
use std::marker::PhantomData;
use std::path::Path;
use std::str::FromStr;
use toml::de::{DeTable, DeValue};

/// That of both formats. A file without a `version` has this one.
pub const VERSION: i64 = 1;

/// `keys` gives those that a table may have, from the name of the table or nothing for the top level.
pub fn read<T: DeserializeOwned>(path: &Path, keys: &dyn Fn(&str) -> Vec<String>) -> Result<T> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read {} as UTF-8 text", path.display()))?;
    let at = |offset: usize| {
        format!("{}:{}", path.display(), 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    };
    let explain =
        |error: toml::de::Error| anyhow!("{}: {}", at(error.span().map_or(0, |span| span.start)), error.message());
    let mut table = DeTable::parse(&text).map_err(explain)?;
    if let Some(version) = table.get_mut().remove("version") {
        let number = version.get_ref().as_integer().and_then(|number| number.as_str().parse::<i64>().ok());
        if number.is_none_or(|number| !(1..=VERSION).contains(&number)) {
            bail!(
                "{}: this gridstep reads files up to `version = {VERSION}`; upgrade it, or write that, without quotes",
                at(version.span().start)
            );
        }
    }
    if let Some((offset, problem)) = unknown_key(table.get_ref(), "", keys) {
        bail!("{}: {problem}", at(offset));
    }
    T::deserialize(toml::de::Deserializer::from(table)).map_err(explain)
}

fn unknown_key(table: &DeTable, name: &str, keys: &dyn Fn(&str) -> Vec<String>) -> Option<(usize, String)> {
    let mut valid = keys(name);
    valid.extend(name.is_empty().then(|| "version".to_owned()));
    let problems = table.iter().filter_map(|(key, value)| {
        let word = key.get_ref().as_ref();
        if !valid.iter().any(|valid| valid == word) {
            let meant = nearest(word, valid.iter().map(String::as_str))?;
            return Some((key.span().start, format!("unknown key `{word}`; did you mean `{meant}`?")));
        }
        let DeValue::Array(items) = value.get_ref() else { return None };
        items.iter().find_map(|item| unknown_key(item.get_ref().as_table()?, word, keys))
    });
    problems.min()
}

/// Parses a string while it is being read, so that an error gets the string's line and not that of its list.
pub fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err = String>>(source: D) -> Result<T, D::Error> {
    struct Word<T>(PhantomData<T>);

    impl<T: FromStr<Err = String>> Visitor<'_> for Word<T> {
        type Value = T;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a string")
        }

        fn visit_str<E: de::Error>(self, word: &str) -> Result<T, E> {
            word.parse().map_err(E::custom)
        }
    }
    source.deserialize_str(Word(PhantomData))
}

/// Lets a list of one be written without its brackets.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(source: D) -> Result<Vec<T>, D::Error> {
    struct List<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for List<T> {
        type Value = Vec<T>;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a string or a list of strings")
        }

        fn visit_str<E: de::Error>(self, word: &str) -> Result<Vec<T>, E> {
            T::deserialize(de::value::StrDeserializer::new(word)).map(|one| vec![one])
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Vec<T>, A::Error> {
            Vec::deserialize(de::value::SeqAccessDeserializer::new(list))
        }
    }
    source.deserialize_any(List(PhantomData))
}
