//! `--arg` and `--len`.

use anyhow::{Context, Result, anyhow, ensure};
use gridstep_channel::Device;
use gridstep_channel::setting::{Given, Setting};
use gridstep_workbench::{Kind, Number};

type Parameter<'a> = (usize, &'a gridstep_workbench::Parameter);

/// `path` names a member or a component, as in `.size[0]`. Without it, there is one number for each, or one for all.
pub(super) fn set_value(setting: &mut Setting, (index, parameter): Parameter, path: &str, text: &str) -> Result<()> {
    let given = &mut setting.arguments[index];
    if (parameter.kind, text) == (Kind::Buffer, "null") {
        *given = Given::value(&[0; 8]);
        return Ok(());
    }
    ensure!(parameter.kind == Kind::Value, "it is no scalar; give a buffer's length with --len");
    let mut leaves = parameter.layout.leaves();
    leaves.retain(|leaf| {
        leaf.path
            .strip_prefix(path.trim_start_matches('.'))
            .is_some_and(|rest| path.is_empty() || rest.is_empty() || rest.starts_with(['.', '[']))
    });
    ensure!(!leaves.is_empty(), "`{}` has no such member", parameter.name);
    let number = |word: &str| match word.trim() {
        truth @ ("true" | "false") => Ok(Number::Whole((truth == "true").into())),
        word => Number::parse(word).with_context(|| format!("`{word}` is not a number")),
    };
    let numbers = text.trim_matches(['[', ']']).split(',').map(number).collect::<Result<Vec<_>>>()?;
    ensure!(
        [1, leaves.len()].contains(&numbers.len()),
        "it takes {}",
        gridstep_report::words::counted(leaves.len() as u64, "number")
    );
    given.bytes.resize(parameter.layout.size, None);
    for (leaf, &number) in leaves.iter().zip(numbers.iter().cycle()) {
        let mut bytes = [0; 8];
        leaf.scalar.write(number, &mut bytes).map_err(|problem| anyhow!(problem))?;
        given.bytes[leaf.offset..][..leaf.scalar.size]
            .iter_mut()
            .zip(bytes)
            .for_each(|(place, byte)| *place = Some(byte));
    }
    Ok(())
}

pub(super) fn set_length(setting: &mut Setting, (index, parameter): Parameter, path: &str, text: &str) -> Result<()> {
    ensure!(
        matches!(parameter.kind, Kind::Buffer | Kind::Local) && path.is_empty(),
        "it is no pointer; give a scalar's value with --arg"
    );
    let size = text.parse::<u64>().ok().and_then(|count| count.checked_mul(parameter.layout.size as u64));
    let size = size.filter(|size| (1..=Device::default().largest_buffer).contains(size));
    let size = size.context("a length is a whole number of elements from 1 up, which take at most 4 GiB")?;
    let given = &mut setting.arguments[index];
    match given.views.first_mut() {
        Some(view) => view.size = Some(size),
        None => *given = Given::memory(index, Some(size)),
    }
    Ok(())
}
