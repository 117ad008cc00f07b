//! Kernels in the styles of real code, without annotations. They are model-labelled.
//!
//! Each in `verified/` is correct. A comment before it gives an edit that makes a faulty twin, and the kind of fault.

use super::{Verdict, verdict_on, verify};
use crate::support::{Scratch, fixture, read};
use gridstep_report::Kind;

/// The source with all edits made, and each kernel's name and fault.
fn with_faults(source: &str) -> (String, Vec<(&str, Kind)>) {
    let (mut faulty, mut faults, mut edit) = (String::new(), Vec::new(), None);
    for line in source.lines() {
        match (line.split('`').collect::<Vec<_>>().as_slice(), edit) {
            (&[kind, old, " -> ", new, ""], None) => {
                let name = source.split_once(line).unwrap().1.split('(').next().unwrap().rsplit(' ').next().unwrap();
                faults.push((name, kind.trim_matches(['/', ' ', ':']).parse().unwrap()));
                edit = Some((old, new));
                continue;
            }
            (_, Some((old, new))) if line.contains(old) => {
                (faulty, edit) = (faulty + &line.replacen(old, new, 1), None)
            }
            _ => faulty += line,
        }
        faulty.push('\n');
    }
    assert_eq!(edit, None);
    (faulty, faults)
}

fn check(file: &str, count: usize) {
    let source = read(fixture("verified").join(file));
    let flags = source.lines().next().unwrap().strip_prefix("// verify: ").unwrap().to_owned() + " --timeout 100";
    let (faulty, faults) = with_faults(&source);
    assert_eq!(faults.len(), count);

    let correct = verify(&Scratch::with(&[(file, &source)]), file, &flags);
    correct.assert_clean();
    let scratch = Scratch::with(&[(file, &faulty)]);
    let broken = verify(&scratch, file, &flags);
    for &(kernel, kind) in &faults {
        assert_eq!(verdict_on(&correct, kernel), Verdict::Proved);
        assert_eq!(verdict_on(&broken, kernel), Verdict::Refuted, "{kernel}:\n{}", broken.stderr);
        let mut own = broken.findings.iter().filter(|finding| finding.kernel.as_deref() == Some(kernel));
        assert!(own.any(|finding| finding.kind == kind), "{kernel}:\n{}", broken.stderr);
    }
    assert_eq!(broken.status, Some(1));

    // Building CUDA is slow, so one of its launch files stands for all.
    for (kernel, kind) in faults.into_iter().take(if file.ends_with(".cu") { 1 } else { count }) {
        let replay = scratch.run(&[], &[&format!("{kernel}-counterexample.toml")]);
        assert!(replay.kinds().contains(&kind), "{kernel}:\n{}", replay.stderr);
    }
}

macro_rules! families {
    ($($name:ident . $ending:ident: $count:literal,)*) => {$(
        #[test]
        fn $name() {
            check(concat!(stringify!($name), ".", stringify!($ending)), $count);
        }
    )*};
}

families! {
    histograms.cl: 4,
    matrices.cl: 6,
    reductions.cl: 7,
    scans.cl: 7,
    sorts.cl: 6,
    stencils.cl: 6,
    transforms.cl: 3,
    warps.cu: 3,
}
