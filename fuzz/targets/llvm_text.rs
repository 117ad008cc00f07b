#![no_main]
gridstep_fuzz::target!(llvm_text, ["frontend/src/llvm", "frontend/src/translate", "frontend/src/builtins"]);
