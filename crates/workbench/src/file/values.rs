//! Scalars, vectors, structs and lists of them, as bytes.

use super::node::{Checked, Node, Value};
use crate::layout::{Form, Layout, Member};

pub(super) fn encode(node: &Node, layout: &Layout) -> Checked<Vec<u8>> {
    let mut bytes = vec![0; layout.size];
    write(node, layout, &mut bytes).map(|()| bytes)
}

/// A list of elements, or of all their numbers.
pub(super) fn encode_list(node: &Node, layout: &Layout) -> Checked<Vec<u8>> {
    match &node.value {
        Value::List(items) if items.is_empty() => Err(node.mismatch("at least one element")),
        Value::List(items) if items.iter().all(|item| matches!(item.value, Value::Number(_))) => {
            layout.pack(node.list(Node::number)?.into_iter()).map_err(|(index, problem)| items[index].problem(problem))
        }
        Value::List(items) => Ok(items.iter().map(|item| encode(item, layout)).collect::<Checked<Vec<_>>>()?.concat()),
        _ => Err(node.mismatch("a list")),
    }
}

fn write(node: &Node, layout: &Layout, into: &mut [u8]) -> Checked<()> {
    let has_member =
        |key: &str| matches!(&layout.form, Form::Record(members) if members.iter().any(|member| member.name == key));
    match (&node.value, &layout.form) {
        (Value::Table(entries), _) if entries.len() == 1 && entries[0].0 == "hex" && !has_member("hex") => {
            write_hexadecimal(&entries[0].1, &mut into[..layout.size])
        }
        // One number fills a whole vector or struct.
        (&Value::Number(number), _) => {
            let filled = layout.slots().iter().try_for_each(|slot| slot.scalar.write(number, &mut into[slot.offset..]));
            filled.map_err(|problem| node.problem(problem))
        }
        (_, Form::Scalar(scalar)) => Err(node.mismatch(&format!("a number of type `{}`", scalar.name()))),
        (Value::List(items), Form::Array(of, count)) if items.len() == *count => {
            items.iter().enumerate().try_for_each(|(index, item)| write(item, of, &mut into[index * of.size..]))
        }
        (_, Form::Array(_, count)) => Err(node.mismatch(&format!("a list of {count}"))),
        (Value::List(items), Form::Record(members)) if items.len() == members.len() => items
            .iter()
            .zip(members)
            .try_for_each(|(item, member)| write(item, &member.layout, &mut into[member.offset..])),
        (Value::Table(_), Form::Record(members)) => {
            node.allow(&members.iter().map(|member| &member.name[..]).collect::<Vec<_>>(), "member")?;
            members.iter().try_for_each(|Member { name, offset, layout }| {
                let missing = || node.problem(format!("the member `{name}` has no value; add one"));
                node.read(name, |member| write(member, layout, &mut into[*offset..]))?.ok_or_else(missing)
            })
        }
        (_, Form::Record(members)) => {
            let names: Vec<_> = members.iter().map(|member| format!("`{}`", member.name)).collect();
            Err(node.mismatch(&format!("a table with {}", names.join(", "))))
        }
    }
}

fn write_hexadecimal(node: &Node, into: &mut [u8]) -> Checked<()> {
    let (text, digits) = (node.text()?, 2 * into.len());
    let byte = |index: usize| u8::from_str_radix(text.get(2 * index..2 * index + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..into.len()).map(byte).collect();
    let bytes =
        bytes.filter(|_| text.len() == digits).ok_or_else(|| node.mismatch(&format!("{digits} hexadecimal digits")))?;
    into.copy_from_slice(&bytes);
    Ok(())
}
