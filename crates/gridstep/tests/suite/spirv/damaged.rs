//! Modules that are cut short or have words changed.

use super::{UNOPTIMISED, run_module, translate, with_kernels};
use crate::support::Scratch;
use gridstep_frontend::{Options, Spirv, Unit, link};
use gridstep_report::Kind;

const KERNELS: &str = "
    typedef struct { int count; float4 weights[2]; } Table;
    constant int STEPS[] = {1, 2, 3};
    float pick(Table table, int i) { return i < table.count ? table.weights[i & 1].y : fmax(0.5f, (float)i); }
    kernel void mix_all(global float *out, global int *total, read_only image2d_t image) {
        local float staged[8];
        Table table = {2};
        size_t id = get_local_id(0);
        table.weights[1].xy = vload2(0, out) + read_imagef(image, (int2)(0)).zw;
        switch (id) { case 1: atomic_add(total, STEPS[id]); break; case 2: printf(\"%d\", convert_int_sat(out[1])); }
        staged[id] = pick(table, id);
        barrier(CLK_LOCAL_MEM_FENCE);
        event_t copied = async_work_group_copy(out, staged, 8, 0);
        wait_group_events(1, &copied);
    }";

fn module(scratch: &Scratch, flags: &str) -> Vec<u8> {
    translate(scratch, flags);
    std::fs::read(scratch.path("kernel.spv")).unwrap()
}

#[test]
fn the_host_is_told_what_is_wrong() {
    let scratch = with_kernels(KERNELS);
    let whole = module(&scratch, UNOPTIMISED);
    let changed = |index: usize, bytes: &[u8]| [&whole[..index], bytes, &whole[index + bytes.len()..]].concat();
    for (damaged, fault) in [
        (whole[..whole.len() - 4].to_vec(), "it is cut short, inside a function"),
        (whole[..whole.len() - 2].to_vec(), "it is cut short after"),
        (whole[..24].to_vec(), "in OpCapability at byte 20, the module is cut short, after 1 of its 2 words"),
        (changed(4, &[0, 0, 2]), "it has version 2.0"),
        (changed(12, &[9, 0]), "ids go from 1 to below 9"),
        (std::fs::read(scratch.path("kernel.bc")).unwrap(), "translate it with llvm-spirv"),
    ] {
        scratch.write("kernel.spv", damaged);
        assert_eq!(
            run_module(&scratch).assert_says(fault).assert_says("returns CL_INVALID_VALUE").kinds()[0],
            Kind::ApiMisuse
        );
    }
}

#[test]
fn no_part_of_a_module_passes_for_a_whole_one() {
    let whole = module(&Scratch::with(&[("kernel.cl", KERNELS)]), "-O0");
    let swapped: Vec<u8> = whole.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert!(Spirv::new(&whole).is_ok() && Spirv::new(&swapped).is_ok());
    for length in (0..whole.len()).step_by(4) {
        assert!(Spirv::new(&whole[..length]).is_err(), "with {length} of {} bytes", whole.len());
    }
}

/// `SPIRV_ROUNDS=1000000` searches for longer.
#[test]
fn changed_words_cause_no_panic() {
    let scratch = Scratch::with(&[("kernel.cl", KERNELS)]);
    let (modules, mut random) =
        ([UNOPTIMISED, "-O2"].map(|flags| module(&scratch, flags)), fastrand::Rng::with_seed(1));
    let (options, mut refused, mut linked) = (Options::parse("").unwrap(), 0, 0);
    for round in 0..std::env::var("SPIRV_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap()) {
        let mut bytes = modules[round % 2].clone();
        let (words, count) = (bytes.len() / 4, 1 + round % 3);
        for _ in 0..count {
            let (at, other) = (4 * random.usize(5..words), 4 * random.usize(5..words));
            match random.u8(..4) {
                0 => bytes[at] = bytes[at].wrapping_add_signed(random.i8(-3..4)),
                1 => bytes[at + random.usize(..4)] = random.u8(..),
                _ => bytes.copy_within(other..other + 2, at),
            }
        }
        match Spirv::new(&bytes) {
            Ok(spirv) => {
                linked += usize::from(link(&[&Unit::from_spirv(spirv.into(), Default::default(), &options)]).is_ok())
            }
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100 && linked > 100, "{refused} were refused and {linked} linked");
}
