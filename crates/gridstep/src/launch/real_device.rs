//! `gridstep launch --on`.

use super::{check_then, conclude, hand_over};
use crate::console::remark;
use crate::options::Options;
use anyhow::{Result, bail, ensure};
use gridstep_workbench::{Launch, Outcome, compare};
use std::io::Write;
use std::process::Command;
use std::str::FromStr;

/// Of a work-group.
#[derive(Clone)]
pub struct Size(pub Vec<usize>);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let extents: Option<Vec<usize>> =
            text.split(['x', 'X', '×']).map(|part| part.trim().parse().ok().filter(|&extent| extent != 0)).collect();
        extents
            .filter(|extents| extents.len() <= 3)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is no size; write one such as 64 or 16x16"))
    }
}

fn spelled(size: &[usize]) -> String {
    size.iter().map(usize::to_string).collect::<Vec<_>>().join("x")
}

fn report_times(launch: &Launch, real: &Outcome, further_sizes: &[String]) {
    remark(format!("on {}, the fastest of several launches took:", gridstep_report::printable(&real.device)));
    let own = launch.job.range.local.as_deref().map_or("chosen by the driver".to_owned(), spelled);
    for (size, time) in [own].iter().chain(further_sizes).zip(&real.seconds) {
        let time = time.as_ref().map_or_else(Clone::clone, |seconds| format!("{:.4} ms", 1000.0 * seconds));
        let _ = writeln!(std::io::stderr(), "  local {size}: {time}");
    }
}

/// Says how the device's results differ from ours, and tells whether they agree.
fn report_differences(launch: &Launch, real: &Outcome, ours: &Outcome) -> bool {
    let differ = |(index, array, content): (usize, _, &[u8])| {
        compare(&launch.job.arguments[index].name, array, real.contents[index].as_ref()?, content)
    };
    let differences: Vec<String> = launch.outputs(ours).filter_map(differ).collect();
    for text in &differences {
        remark(format!("error: on the device and against the virtual GPU, {text}"));
    }
    if differences.is_empty() {
        remark("the device's results agree with the virtual GPU's");
    }
    differences.is_empty()
}

/// With options, it runs on the virtual GPU too.
pub(super) fn run(launch: &Launch, device: &str, sizes: &[Size], options: Option<Options>) -> Result<u8> {
    let job = &launch.job;
    ensure!(
        !job.source.is_cuda(),
        "--on runs OpenCL kernels; for CUDA, write a host with --emit-host, and build that with nvcc"
    );
    let dimensions = job.range.global.len();
    if let Some(Size(size)) = sizes.iter().find(|Size(size)| size.len() > dimensions) {
        bail!("the size {} has more dimensions than the launch, which has {dimensions}", spelled(size));
    }
    let sizes: Vec<_> = sizes.iter().map(|Size(size)| spelled(size)).collect();
    let (folder, command) = hand_over(job)?;
    let mut child = Command::new(&command[0]);
    child.args(&command[1..]).arg(format!("--on={device}")).args(sizes.iter().map(|size| format!("--sizes={size}")));
    let status = crate::run::to_its_end(&mut child)?;
    let Some(real) = Outcome::load(folder.path(), job) else {
        remark("the launch did not finish on the device; leave out --on to have it checked");
        return Ok(status.max(1));
    };
    let is_as_expected = conclude(launch, &real)?;
    report_times(launch, &real, &sizes);
    let Some(options) = options else { return Ok(u8::from(!is_as_expected)) };
    check_then(launch, options, None, |ours| Ok(report_differences(launch, &real, ours) && is_as_expected))
}
