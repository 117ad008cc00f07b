//! Tests through the real executable, with C and Python hosts, and PoCL as the oracle.

mod api;
mod command_line;
mod corpus;
mod gdb;
mod generated;
mod kernels;
mod linking;
mod race_model;
mod shared_memory;
mod sources;
mod support;
mod test_suites;
