//! Tests through the real executable, with C and Python hosts, and PoCL as the oracle.

mod api;
mod command_line;
mod corpus;
mod cuda_build;
mod cuda_corpus;
mod cuda_host;
mod cuda_programs;
mod gdb;
mod generated;
mod images;
mod kernels;
mod linking;
mod manual;
mod python;
mod race_model;
mod shared_machine;
mod shared_memory;
mod sources;
mod spirv;
mod stress;
mod support;
mod test_suites;
mod unified_memory;
mod workbench;
