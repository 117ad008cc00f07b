#![no_main]
gridstep_fuzz::target!(build_options);
