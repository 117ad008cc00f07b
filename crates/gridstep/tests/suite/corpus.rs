//! Small whole programs, each either correct or with one marked fault, and the report that each gets.
//!
//! `UPDATE_EXPECT=1` rewrites the reports. `CORPUS_ROUNDS=50` runs each case that often on each number of threads.

use crate::support::{Run, Scratch, fixture, marks_in, marks_of, read, without_marks};
use gridstep_report::Kind;

const FILES: [&str; 2] = ["host.c", "kernel.cl"];

fn check(case: &str) {
    let (scratch, folder) = (Scratch::new(), fixture("corpus").join(case.replace('_', "-")));
    FILES.iter().for_each(|file| {
        scratch.write(file, without_marks(&read(folder.join(file))).replace("../clhost.h", "clhost.h"))
    });
    scratch.write("clhost.h", read(fixture("corpus/clhost.h")));
    scratch.compile("host.c".as_ref(), &["-std=c99", "-g"]);

    let run = scratch.run(&[], &["./host"]);
    let expected = FILES.map(|file| marks_in(&read(folder.join(file))));
    if let Some(&(kind, _)) = expected.iter().flatten().next() {
        assert_eq!(run.kinds(), [kind], "{}", run.stderr);
        let found = FILES
            .iter()
            .zip(&expected)
            .map(|(file, marks)| marks_of(&run.findings[0], file).intersection(marks).count());
        let needed = if kind == Kind::DataRace { expected.iter().flatten().count() } else { 1 };
        assert!(found.sum::<usize>() >= needed, "{}", run.stderr);
        assert_eq!(run.status, Some(i32::from(kind != Kind::Leak)));
        expect_test::expect_file![folder.join("report.txt")].assert_eq(&without_host_addresses(&run.stderr));
    } else {
        run.assert_clean();
        assert!(!run.stderr.contains("checked 0"));
    }
    check_variants(&scratch, &run, &FILES);
}

/// `./host` must end in the same way on any number of threads, and without the passes.
pub fn check_variants(scratch: &Scratch, run: &Run, files: &[&str]) {
    let summary =
        |run: &Run| (run.status, run.stdout.clone(), Vec::from_iter(files.iter().map(|file| run.marks(file))));
    let rounds = std::env::var("CORPUS_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let variants = ["--threads=1", "--threads=2", "--threads=8"].repeat(rounds);
    for variant in variants.into_iter().chain(["--no-passes"]) {
        assert_eq!(summary(&scratch.run(&[variant], &["./host"])), summary(run), "with {variant}");
    }
}

pub fn without_host_addresses(report: &str) -> String {
    let shorten = |line: &str| {
        let found = ["address 0x5", "address 0x7"].iter().find_map(|start| line.split_once(start));
        found.map_or(line.to_owned(), |(before, _)| format!("{before}address 0x…")) + "\n"
    };
    report.lines().map(shorten).collect()
}

macro_rules! cases {
    ($folder:literal: $($case:ident)*) => {
        $(#[test] fn $case() { check(stringify!($case)) })*

        #[test]
        fn every_folder_is_a_case() {
            let folders = fixture($folder).read_dir().unwrap().filter(|entry| entry.as_ref().unwrap().path().is_dir());
            assert_eq!(folders.count(), [$(stringify!($case)),*].len());
        }
    };
}
pub(crate) use cases;

cases! {
    "corpus":
    any_over_limit apply_gains arena_slice_fill atomic_float_sum bias_relu block_distances byte_shift_cipher
    celsius_to_kelvin channel_select cluster_means cubes_download decimal_digits delta_encode diamond_pipeline
    divisor_lists float_exponent frame_accumulate gated_square group_variance half_widen image_edge_sum image_mirror
    jagged_row_sums letter_histogram matrix_vector odd_even_sort optional_offsets pack_fields packed_cross_product
    parallel_resistors particle_spawn patch_blit ping_pong_decay planar_speed print_vectors progress_poll
    ring_exchange row_contains row_horner saxpy single_pass_sum sliding_window_sum staged_reverse staged_row_add
    subtract_group_base tiled_transpose tone_curve tree_sum vertex_lengths voxel_labels warp_dot_product
    zero_copy_negate zero_copy_triple
}
