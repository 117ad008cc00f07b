//! Writes the text form.

use super::{HEADER, Signature, notation};
use crate::{BlockData, EntityRef, Function, Module, PrimaryMap, Value};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::fmt::Display;

pub fn print(module: &Module) -> String {
    let mut lines = vec![HEADER.to_owned()];
    // The first file and location stand for none, and every module has them.
    lines.extend(table(&module.debug.files).skip(1));
    lines.extend(table(&module.debug.types));
    lines.extend(table(&module.debug.scopes));
    lines.extend(table(&module.debug.variables));
    lines.extend(table(&module.debug.locations).skip(1));
    lines.extend(table(&module.globals));
    lines.extend(module.kernels.iter().enumerate().map(|(index, kernel)| format!("kernel{index} = {}", ron(kernel))));
    for (func, function) in &module.functions {
        let signature =
            Signature { name: function.name.clone(), scope: function.scope, returns: function.returns.clone() };
        lines.push(format!("\n{func} = {}", ron(&signature)));
        lines.extend(table(&function.slots).map(|line| format!("  {line}")));
        print_blocks(function, &mut lines);
    }
    lines.join("\n") + "\n"
}

fn ron(value: &impl Serialize) -> String {
    notation().to_string(value).expect("the IR holds only plain data")
}

fn table<K: EntityRef + Display, V: Serialize>(entries: &PrimaryMap<K, V>) -> impl Iterator<Item = String> {
    entries.iter().map(|(key, value)| format!("{key} = {}", ron(value)))
}

fn print_blocks(function: &Function, lines: &mut Vec<String>) {
    // Numbered afresh, so that the text does not depend on the history of the function.
    let numbers: FxHashMap<Value, usize> = function.blocks.values().flat_map(BlockData::defined).zip(0..).collect();
    let name = |value: &Value| numbers.get(value).map_or_else(|| "v?".to_owned(), |number| format!("v{number}"));
    let definitions = |values: &[Value]| {
        values.iter().map(|value| format!(" {}:{}", name(value), function.type_of(*value))).collect()
    };
    let operand = |value: &Value| match function.as_constant(*value) {
        Some(bits) => format!(" {bits:#x}:{}", function.type_of(*value)),
        None => format!(" {}", name(value)),
    };
    let operands = |values: &[Value]| values.iter().map(operand).collect::<String>();
    for (block, data) in &function.blocks {
        let params: String = definitions(&data.params);
        lines.push(format!("  {block}{params}"));
        for inst in &data.insts {
            let results: String = definitions(&inst.results);
            let equals = if results.is_empty() { "" } else { " =" };
            lines.push(format!("   {results}{equals} {}{} @{}", ron(&inst.op), operands(&inst.args), inst.loc.index()));
        }
        let exit = &data.exit;
        let edges: String =
            exit.edges.iter().map(|edge| format!(" -> {}{}", edge.target, operands(&edge.args))).collect();
        lines.push(format!("    exit {}{}{edges} @{}", ron(&exit.kind), operands(&exit.args), exit.loc.index()));
    }
}
