//! Reads and changes single values of a launch file, and leaves its comments and layout alone.

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};
use toml_edit::{DocumentMut, Item, TableLike, Value};

#[derive(Deserialize)]
pub struct Edit {
    text: String,
    /// The keys that lead to the value.
    path: Vec<String>,
    /// In TOML. None removes it.
    value: Option<String>,
}

fn describe(item: &Item) -> Json {
    let mut value = item.clone().into_value().unwrap_or(Value::from(""));
    value.decor_mut().clear();
    let entries = item
        .as_table_like()
        .map(|table| table.iter().map(|(key, item)| (key.to_owned(), describe(item))).collect::<Map<_, _>>());
    json!({"toml": value.to_string(), "text": item.as_str(), "entries": entries})
}

pub fn values(text: &str) -> Result<Json> {
    Ok(describe(text.parse::<DocumentMut>()?.as_item())["entries"].take())
}

/// A guess will do.
pub fn work_items(text: &str) -> u64 {
    let file = text.parse::<DocumentMut>().unwrap_or_default();
    let product = |key: &str| {
        let sizes = file
            .get(key)?
            .as_array()
            .map_or(vec![file.get(key)?.as_integer()], |list| list.iter().map(Value::as_integer).collect());
        sizes.into_iter().try_fold(1u64, |all, size| all.checked_mul(size?.try_into().ok()?))
    };
    product("global").or_else(|| product("grid")?.checked_mul(product("block").or(product("local"))?)).unwrap_or(1024)
}

pub fn edit(Edit { text, path, value }: Edit) -> Result<Json> {
    let mut file: DocumentMut = text.parse().context("the launch file is not valid TOML; mend it first")?;
    let (key, parents) = path.split_last().context("an edit needs a key")?;
    let mut table: &mut dyn TableLike = file.as_table_mut();
    for parent in parents {
        table = table
            .entry(parent)
            .or_insert(toml_edit::table())
            .as_table_like_mut()
            .with_context(|| format!("`{parent}` is not a table"))?;
    }
    match value {
        Some(value) => {
            let mut new: Value = value.trim().parse().map_err(|_| {
                anyhow!("`{value}` is not a value; write a number, a [list], a {{ table }} or \"text\"")
            })?;
            match table.get_mut(key) {
                Some(Item::Value(old)) => {
                    *new.decor_mut() = old.decor().clone();
                    *old = new;
                }
                _ => drop(table.insert(key, Item::Value(new))),
            }
        }
        None => drop(table.remove(key)),
    }
    if parents.len() > 1 {
        table.fmt();
    }
    Ok(file.to_string().into())
}
