//! SARIF 2.1.0, which code-scanning tools read.

use crate::{Finding, Kind, Location, short_path};
use serde_json::{Value, json};

pub fn sarif(findings: &[&Finding]) -> Value {
    let rule = |kind: &Kind| {
        let explanation = kind.explanation();
        json!({
            "id": kind.to_string(),
            "shortDescription": { "text": kind.summary() },
            "help": { "text": explanation, "markdown": explanation },
            "defaultConfiguration": { "level": kind.severity() },
        })
    };
    let mut run = json!({
        "tool": { "driver": {
            "name": "gridstep",
            "version": env!("CARGO_PKG_VERSION"),
            "rules": Kind::ALL.iter().map(rule).collect::<Vec<_>>(),
        }},
        "columnKind": "unicodeCodePoints",
        "results": findings.iter().map(|finding| result(finding)).collect::<Vec<_>>(),
    });
    if let Ok(folder) = std::env::current_dir() {
        let folder = escaped(folder.to_string_lossy().trim_end_matches('/'));
        run["originalUriBaseIds"] = json!({ "SRCROOT": { "uri": format!("file://{folder}/") } });
    }
    json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] })
}

fn result(finding: &Finding) -> Value {
    let help = finding.help.iter().map(|help| format!("help: {help}"));
    let lines: Vec<String> = [finding.message.clone()].into_iter().chain(finding.notes.clone()).chain(help).collect();
    let mut locations: Vec<Value> = finding.locations.iter().enumerate().map(|(id, at)| location(id, at)).collect();
    let related = locations.split_off(locations.len().min(1));
    json!({
        "ruleId": finding.kind,
        "ruleIndex": finding.kind as usize,
        "level": finding.severity,
        "message": message(&lines.join("\n")),
        "locations": locations,
        "relatedLocations": related,
        "occurrenceCount": finding.count.max(1),
        "properties": { "kernel": finding.kernel, "workItem": finding.work_item, "processes": finding.processes },
    })
}

/// Brackets would otherwise start a link, and braces a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}") })
}

fn location(id: usize, at: &Location) -> Value {
    let label = at.label.iter().filter(|label| !label.is_empty()).map(|label| format!(": {label}")).collect::<String>();
    let mut value = json!({ "id": id, "message": message(&format!("{}{label}", at.role)) });
    if let Some(function) = &at.function {
        value["logicalLocations"] = json!([{ "name": function, "kind": "function" }]);
    }
    if let (Some(file), Some(line)) = (&at.file, at.line) {
        let artifact = match short_path(file) {
            path if path.starts_with('/') => json!({ "uri": format!("file://{}", escaped(path)) }),
            path => json!({ "uri": escaped(path), "uriBaseId": "SRCROOT" }),
        };
        let mut region = json!({ "startLine": line });
        if let (Some(text), Some(span)) = (&at.source, at.span()) {
            region["startColumn"] = json!(text[..span.start].chars().count() + 1);
            region["endColumn"] = json!(text[..span.end].chars().count() + 1);
        }
        value["physicalLocation"] = json!({ "artifactLocation": artifact, "region": region });
    }
    value
}

fn escaped(path: &str) -> String {
    const IN_PATHS: &percent_encoding::AsciiSet =
        &percent_encoding::NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    percent_encoding::utf8_percent_encode(path, IN_PATHS).to_string()
}
