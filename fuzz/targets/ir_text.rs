#![no_main]
gridstep_fuzz::target!(ir_text, ["ir/src/text"]);
