#![no_main]
gridstep_fuzz::target!(mi);
