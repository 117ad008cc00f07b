//! The report that people read.

use crate::{Finding, Location, Severity, short_path};
use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// Wide enough that ordinary lines are never cut.
const WIDTH: usize = 160;

/// Text from the user's program, with nothing left in it that a terminal would act on.
pub fn printable(text: &str) -> String {
    text.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}

/// The report, in colour. Write it through a stream that strips the colour where it is not wanted.
pub fn render(finding: &Finding) -> String {
    let level = if finding.severity == Severity::Error { Level::ERROR } else { Level::WARNING };
    let mut group = Group::with_title(level.primary_title(printable(&finding.message)).id(finding.kind.to_string()));
    let quoted: Vec<&Location> =
        finding.locations.iter().filter(|at| at.label.is_some() && at.line.is_some()).collect();
    for (index, at) in quoted.iter().enumerate() {
        let path = printable(short_path(at.file.as_deref().unwrap_or_default()));
        if at.span().is_none() {
            group = group.element(Origin::path(path).line(at.line.unwrap_or_default() as usize));
            group = group.elements(at.label.iter().filter(|label| !label.is_empty()).map(|label| note(label)));
        } else if !quoted[..index].iter().any(|earlier| earlier.file == at.file && earlier.span().is_some()) {
            let in_file = quoted[index..].iter().filter(|other| other.file == at.file && other.span().is_some());
            group = group.element(snippet(&in_file.copied().collect::<Vec<_>>(), index == 0).path(path));
        }
    }
    group = group.elements(finding.notes.iter().map(|text| note(text)));
    group = group.elements(finding.help.iter().map(|help| Level::HELP.message(printable(help))));
    Renderer::styled().term_width(WIDTH).render(&[group])
}

fn note(text: &str) -> annotate_snippets::Message<'static> {
    Level::NOTE.no_name().message(printable(text))
}

/// Lines of one file. If it `leads`, the first of them is the fault itself.
fn snippet(locations: &[&Location], leads: bool) -> Snippet<'static, annotate_snippets::Annotation<'static>> {
    let number = |at: &&Location| at.line.unwrap_or_default();
    let (first, last) =
        (locations.iter().map(number).min().unwrap_or(1), locations.iter().map(number).max().unwrap_or(1));
    // A gap of one line is shown, not folded.
    let on_disk =
        locations[0].file.as_ref().filter(|_| last > first + 1).and_then(|file| std::fs::read_to_string(file).ok());
    let on_disk: Vec<&str> = on_disk.iter().flat_map(|text| text.lines()).map(str::trim_end).collect();
    let line_on_disk = |line: u32| on_disk.get((line as usize).wrapping_sub(1)).copied();
    let is_unchanged = locations.iter().all(|at| line_on_disk(number(at)) == at.source.as_deref());
    let (mut text, mut starts) = (String::new(), Vec::new());
    for line in first..=last {
        starts.push(text.len());
        let known = locations.iter().find(|at| number(at) == line).and_then(|at| at.source.as_deref());
        text += known.or(line_on_disk(line).filter(|_| is_unchanged)).unwrap_or("...");
        text.push('\n');
    }
    let annotations = locations.iter().enumerate().filter_map(|(index, at)| {
        let (start, span) = (starts[(number(at) - first) as usize], at.span()?);
        let kind = if leads && index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        let span = Some(start + span.start..start + span.end).filter(|span| text.get(span.clone()).is_some())?;
        Some(kind.span(span).label(at.label.as_deref().filter(|label| !label.is_empty()).map(printable)))
    });
    let annotations: Vec<_> = annotations.collect();
    Snippet::source(text).line_start(first as usize).annotations(annotations)
}
