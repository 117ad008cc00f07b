#![no_main]
gridstep_fuzz::target!(ptx, ["frontend/src/ptx", "frontend/src/builtins/cuda.rs"]);
