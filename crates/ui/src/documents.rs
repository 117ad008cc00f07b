//! The two texts that the page edits: a launch file and its source.

use crate::folder::{Document, Folder};
use crate::form;
use anyhow::{Result, ensure};
use gridstep_workbench::{Parameter, Source, host_program, starting_file, starting_value};
use serde::Deserialize;
use serde_json::{Value, json};
use std::path::Path;

const EXAMPLE: &str = "\
kernel void wave(global const float *x, global float *y, float frequency) {
    size_t i = get_global_id(0);
    y[i] = sin(x[i] * frequency / 50);
}
";
const EDITED: [&str; 8] = ["toml", "cl", "clcpp", "ocl", "cu", "cuh", "h", "c"];

#[derive(Deserialize)]
pub struct Named {
    /// Without one, an example is opened.
    path: Option<String>,
}

#[derive(Deserialize)]
pub struct Texts {
    launch: Document,
    source: Document,
}

/// A launch file that is broken can still be mended here, so a comment stands in for a source that is not found.
fn with_its_source(folder: &Folder, launch_path: &Path) -> Result<Value> {
    let launch = folder.read(launch_path)?;
    let source = folder
        .outline(launch_path, &launch.text)
        .and_then(|(source, _)| folder.read(&folder.inside(&source.path)?))
        .unwrap_or_else(|error| Document { path: String::new(), text: format!("// {error:#}"), stamp: None });
    Ok(json!({"source": source, "launch": launch}))
}

/// A source that has no launch file gets one, which is not saved yet.
pub fn open(folder: &Folder, Named { path: name }: Named) -> Result<Value> {
    let path = folder.inside(name.as_deref().unwrap_or("wave.cl").as_ref())?;
    let launch_path = folder.inside(&path.with_extension("toml"))?;
    if launch_path.exists() {
        return with_its_source(folder, &launch_path);
    }
    let document = if name.is_some() || path.exists() {
        folder.read(&path)?
    } else {
        Document { path: folder.name_of(&path), text: EXAMPLE.into(), stamp: None }
    };
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let source = Source { path: path.clone(), folder: path.with_file_name(""), options: String::new() };
    folder.check_includes(&source, &document.text)?;
    let text = match source.compile(document.text.as_bytes(), None)?.kernels.as_deref() {
        Some([first, ..]) => starting_file(&file, source.is_cuda(), first),
        _ => format!("source = {}\nglobal = [1024]\nlocal = [64]\n\n[args]\n", toml_edit::Value::from(&*file)),
    };
    Ok(json!({"source": document, "launch": Document { path: folder.name_of(&launch_path), text, stamp: None }}))
}

pub fn save(folder: &Folder, document: Document) -> Result<Value> {
    let ending = Path::new(&document.path).extension().unwrap_or_default();
    ensure!(EDITED.iter().any(|known| ending == *known), "the page saves only launch files and kernels' sources");
    Ok(folder.write(&document)?.into())
}

/// clang's lines for this file, as `FILE:LINE:COLUMN: SEVERITY: MESSAGE`.
fn diagnostics(log: &str, path: &Path) -> Vec<Value> {
    let parse = |text: &str| {
        let (place, severity, message) = ["error", "fatal error", "warning"].into_iter().find_map(|severity| {
            text.split_once(&format!(": {severity}: "))
                .map(|(place, message)| (place, severity.trim_start_matches("fatal "), message))
        })?;
        let mut parts = place.rsplitn(3, ':');
        let (column, line, file) =
            (parts.next()?.parse::<u32>().ok()?, parts.next()?.parse::<u32>().ok()?, parts.next()?);
        let is_own = Path::new(file).file_name() == path.file_name();
        let (line, message) = if is_own { (line, message.to_owned()) } else { (1, format!("{place}: {message}")) };
        Some(json!({"line": line, "column": if is_own { column } else { 1 }, "severity": severity, "message": message}))
    };
    log.lines().filter_map(parse).collect()
}

/// Compiles what has been typed, and describes the form for it.
pub fn check(folder: &Folder, Texts { launch, source: document }: Texts) -> Result<Value> {
    let (source, kernel) = folder.outline(&folder.inside(launch.path.as_ref())?, &launch.text)?;
    let values = form::values(&launch.text)?;
    let source_path = folder.inside(&source.path)?;
    if folder.name_of(&source_path) != document.path {
        return Ok(json!({"otherSource": folder.read(&source_path)?}));
    }
    folder.check_includes(&source, &document.text)?;
    let compiled = source.compile(document.text.as_bytes(), kernel.as_deref().filter(|name| name.contains('<')))?;
    let items = form::work_items(&launch.text);
    let describe = |parameter: &Parameter| {
        let suggestion = starting_value(parameter, items);
        json!({"name": parameter.name, "type": parameter.type_name, "kind": parameter.kind, "suggestion": suggestion})
    };
    let names = compiled.kernels.as_ref().map(|kernels| kernels.iter().map(|kernel| &kernel.name).collect::<Vec<_>>());
    let signature = compiled.kernel(kernel.as_deref()).ok();
    Ok(json!({
        "isCuda": source.is_cuda(),
        "log": compiled.log,
        "diagnostics": diagnostics(&compiled.log, &source.path),
        "kernels": names,
        "kernel": signature.map(|signature| &signature.name),
        "parameters": signature.map(|signature| signature.parameters.iter().map(describe).collect::<Vec<_>>()),
        "values": values,
    }))
}

pub fn host(folder: &Folder, Named { path }: Named) -> Result<Value> {
    let (text, files) = host_program(&folder.launch(&path.unwrap_or_default())?, "host")?;
    Ok(json!({"text": text, "files": files.iter().map(|(name, _)| name).collect::<Vec<_>>()}))
}
