#![no_main]
gridstep_fuzz::target!(sim, ["workbench/src/file/sim.rs", "workbench/src/number.rs"]);
