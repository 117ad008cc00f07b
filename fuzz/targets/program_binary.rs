#![no_main]
gridstep_fuzz::target!(program_binary);
