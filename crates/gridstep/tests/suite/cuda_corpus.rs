//! Small whole CUDA programs, each either correct or with one marked fault, and the report that each gets.

use crate::corpus::{check_variants, without_host_addresses};
use crate::support::{Scratch, fixture, marks_in, read, without_marks};
use gridstep_report::Kind;

fn check(case: &str) {
    let folder = fixture("cuda_corpus").join(case.replace('_', "-"));
    let source = read(folder.join("main.cu"));
    let scratch = Scratch::with(&[("main.cu", &without_marks(&source))]);
    scratch.cc(&["-std=c++17", "main.cu", "-o", "host"]);

    let (run, expected) = (scratch.run(&[], &["./host"]), marks_in(&source));
    if let Some(&(kind, _)) = expected.first() {
        assert!(!run.findings.is_empty() && run.kinds().iter().all(|&found| found == kind), "{}", run.stderr);
        let needed = if kind == Kind::DataRace { expected.len() } else { 1 };
        assert!(run.marks("main.cu").intersection(&expected).count() >= needed, "{}", run.stderr);
        assert_eq!(run.status, Some(i32::from(kind != Kind::Leak)));
        expect_test::expect_file![folder.join("report.txt")].assert_eq(&without_host_addresses(&run.stderr));
    } else {
        run.assert_clean();
        assert!(!run.stderr.contains("checked 0"));
    }
    check_variants(&scratch, &run, &["main.cu"]);
}

crate::corpus::cases! {
    "cuda_corpus":
    ballot_compaction barrier_in_branch block_too_large double_free empty_cluster_division full_hash_table
    functors_and_lambdas global_off_by_one global_race_across_blocks leak_on_early_return local_array_overflow
    managed_linked_list memcpy_to_symbol misaligned_vector_load missing_syncthreads missing_threadfence
    overflow_into_other_allocation padded_struct_copy pitch_as_elements printf_then_null shared_atomic_histogram
    shared_into_neighbour stale_pointer_after_grow streams_with_events streams_without_event struct_with_host_pointer
    syncwarp_scan texture_object threadfence_reduction thrust_sort_reduce uninitialized_shared virtual_functions
}
