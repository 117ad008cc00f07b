//! What clang does not make of OpenCL C, written in SPIR-V's own assembly.

use super::{run_module, succeed, with_kernels};
use crate::api::host;
use crate::support::Scratch;
use gridstep_report::Kind;

/// A kernel `k` that has `%out`, the id `%id` and `%own`, which is `out + id`.
fn assemble(scratch: &Scratch, [head, decorations, declarations, body]: [&str; 4]) {
    let numbers: String =
        [0, 1, 2, 3, 4, 7, 32].map(|number| format!("%n{number} = OpConstant %int {number}\n")).concat();
    let text = format!(
        r#"OpCapability Addresses OpCapability Kernel OpCapability Int64
        {head}
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %k "k" %ids
        {decorations}
        OpDecorate %ids BuiltIn GlobalInvocationId
        %void = OpTypeVoid %bool = OpTypeBool %int = OpTypeInt 32 0 %long = OpTypeInt 64 0 %three = OpTypeVector %long 3
        %input = OpTypePointer Input %three %ints = OpTypePointer CrossWorkgroup %int %kernel = OpTypeFunction %void %ints
        {numbers}
        %ids = OpVariable %input Input
        {declarations}
        %k = OpFunction %void DontInline %kernel %out = OpFunctionParameter %ints %start = OpLabel
        %all = OpLoad %three %ids %wide = OpCompositeExtract %long %all 0 %id = OpUConvert %int %wide
        %own = OpPtrAccessChain %ints %out %wide
        {body}
        OpReturn OpFunctionEnd"#
    );
    scratch.write("kernel.txt", text);
    succeed(scratch, "spirv-as --target-env spv1.4 kernel.txt -o kernel.spv");
}

#[test]
fn instructions_compute_what_they_are_specified_to() {
    let scratch = with_kernels("// run: k 4 4 zero:4");
    for (body, expected) in [
        ("%x = OpISub %int %id %n2 %r = OpSMod %int %x %n3", "1 2 0 1"),
        ("%r = OpBitFieldSExtract %int %n4 %n1 %id", "0 0 fffffffe 2"),
        ("%r = OpBitFieldInsert %int %n32 %n7 %n1 %id", "20 22 26 2e"),
        ("%r = OpBitReverse %int %id", "0 80000000 40000000 c0000000"),
        ("%r = OpSubgroupShuffleDownINTEL %int %id %n7 %n1", "1 2 3 7"),
        ("%r = OpSubgroupShuffleUpINTEL %int %n7 %id %n2", "7 7 0 1"),
        ("%x = OpIAdd %int %id %n1 %r = OpGroupIMulKHR %int %n2 InclusiveScan %x", "1 2 6 18"),
        (
            "%x = OpIEqual %bool %id %n2 %y = OpGroupLogicalOrKHR %bool %n3 ExclusiveScan %x %r = OpSelect %int %y %n7 %n0",
            "0 0 0 7",
        ),
        ("%r = OpPtrDiff %int %own %out", "0 1 2 3"),
    ] {
        assemble(&scratch, ["", "", "", &format!("{body} OpStore %own %r")]);
        let run = scratch.run(&[], &["env", "DUMP=1", "SPIRV=kernel.spv", "./host", "kernel.cl"]);
        assert!(run.assert_clean().stdout.starts_with(&format!("k: {expected} [")), "{body}\n{}", run.stdout);
    }
}

#[test]
fn an_instruction_that_cannot_be_run_is_named() {
    let scratch = with_kernels("// run: k 4 4 zero:4");
    for (body, name) in [
        ("%r = OpGetNumPipePackets %int %out %n4 %n4 OpStore %own %r", "`OpGetNumPipePackets`"),
        ("!0x0004fff0 %int %r %id OpStore %own %r", "`SPIR-V opcode 65520`"),
    ] {
        assemble(&scratch, ["", "", "", &format!("OpNop {body}")]);
        assert_eq!(run_module(&scratch).assert_says(name).kinds(), [Kind::Unsupported]);
    }
}

#[test]
fn so_is_a_declaration() {
    let scratch = with_kernels("// run: k 4 4 zero:4");
    assemble(&scratch, ["", "", "OpNop !0x0002fff1 %n1", ""]);
    assert_eq!(run_module(&scratch).assert_says("`SPIR-V opcode 65521`").kinds(), [Kind::Unsupported]);
}

#[test]
fn a_broken_rule_is_named() {
    let scratch = with_kernels("// run: k 4 4 zero:4");
    for (body, fault) in [
        ("%r = OpFAdd %int %id %id", "in OpFAdd at byte"),
        ("%r = OpIAdd %int %id %wide", "has the wrong type"),
        ("%r = OpIAdd %int %id %s %s = OpIAdd %int %id %id", "is used before it is defined"),
        ("%r = OpCompositeExtract %long %all 3", "an index is out of range"),
        ("OpBranch %start %next = OpLabel", "is not a block that it can lead to"),
    ] {
        assemble(&scratch, ["", "", "", body]);
        assert_eq!(
            run_module(&scratch).assert_says(fault).assert_says("returns CL_INVALID_VALUE").kinds()[0],
            Kind::ApiMisuse
        );
    }
}

#[test]
fn scopes_and_orders_need_not_be_constants() {
    let scratch = with_kernels("// run: k 2 1 zero:4");
    for (scope, kinds) in [("%n1", vec![]), ("%n2", vec![Kind::DataRace])] {
        let body = format!(
            "%zero = OpIMul %int %id %n0 %scope = OpIAdd %int %zero {scope} %r = OpAtomicIAdd %int %out %scope %zero %n1"
        );
        assemble(&scratch, ["", "", "", &body]);
        assert_eq!(run_module(&scratch).kinds(), kinds);
    }
}

#[test]
fn non_semantic_debug_info_gives_lines_and_names() {
    let scratch = with_kernels("// run: k 4 4 zero:3\nkernel void k(global int *cells) {\n    cells[id] = 1;\n}\n");
    let head = r#"%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.200""#;
    let strings =
        r#"%path = OpString "kernel.cl" %name = OpString "k" %cells = OpString "cells" %word = OpString "int""#;
    // By number: a source, a basic type, a pointer, a function's type, a function, a range, an array and variables.
    let entries = "%holder = OpTypePointer Function %ints
        %source = OpExtInst %void %debug 35 %path
        %basic = OpExtInst %void %debug 2 %word %n32 %n4 %n0
        %pointer = OpExtInst %void %debug 3 %basic %n0 %n0
        %signature = OpExtInst %void %debug 8 %n0 %void %pointer
        %function = OpExtInst %void %debug 20 %name %signature %source %n2 %n0 %source %name %n0 %n2
        %variable = OpExtInst %void %debug 26 %cells %pointer %source %n2 %n0 %function %n0 %n1
        %range = OpExtInst %void %debug 201 %source %source %n2 %array = OpExtInst %void %debug 5 %basic %range
        %pair = OpExtInst %void %debug 26 %name %array %source %n2 %n0 %function %n0
        %two = OpTypeArray %int %n2 %pairs = OpTypePointer Function %two";
    // A definition, a scope, a declaration and a line.
    let body = "%slot = OpVariable %holder Function %other = OpVariable %pairs Function OpStore %slot %out
        %a = OpExtInst %void %debug 101 %function %k %b = OpExtInst %void %debug 23 %function
        %c = OpExtInst %void %debug 28 %variable %slot %source %d = OpExtInst %void %debug 103 %source %n3 %n3 %n7 %n7
        %e = OpExtInst %void %debug 28 %pair %other %source OpStore %own %n1";
    assemble(&scratch, [head, strings, entries, body]);
    let run = run_module(&scratch);
    run.assert_says("just past the end of `cells`").assert_says("element 3 of 3 ints");
    assert_eq!(run.marks("kernel.cl"), [(Kind::OutOfBounds, 3)].into());
    let session = "(gdb) set environment SPIRV=kernel.spv\n(gdb) run\n(gdb) whatis k\ntype = int [2]";
    crate::gdb::check_in(&scratch, &["--args", "./host", "kernel.cl"], session);
}

#[test]
fn specialization_constants_are_set_and_kept_in_binaries() {
    let definitions = r#"
        static int result_of(cl_program built) {
            cl_mem out = ints(1);
            OK(clBuildProgram(built, 0, NULL, "-any-option", NULL, NULL));
            program = built;
            launch(queue, "k", out, 1, NULL);
            return int_at(out, 0);
        }"#;
    let body = r#"
        static unsigned char bytes[4096], again[4096];
        const unsigned char *start = bytes;
        size_t length = fread(bytes, 1, sizeof bytes, fopen(argv[1], "rb")), size;
        if (argc > 2) return result_of(clCreateProgramWithBinary(context, 1, &device, &length, &start, NULL, NULL));
        cl_program module = clCreateProgramWithIL(context, bytes, length, NULL);
        OK(clGetProgramInfo(module, CL_PROGRAM_IL, sizeof again, again, &size));
        ASSERT(size == length && !memcmp(bytes, again, size) && result_of(module) == 7);
        OK(clSetProgramSpecializationConstant(module, 10, 4, &(int){20}));
        OK(clSetProgramSpecializationConstant(module, 11, 1, &(char){1}));
        ASSERT(clSetProgramSpecializationConstant(module, 12, 4, &(int){0}) == CL_INVALID_SPEC_ID);
        ASSERT(clSetProgramSpecializationConstant(module, 10, 8, &(long){0}) == CL_INVALID_VALUE);
        ASSERT(result_of(module) == 60);
        OK(clGetProgramInfo(module, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
        OK(clGetProgramInfo(module, CL_PROGRAM_BINARIES, sizeof start, &start, NULL));
        fwrite(bytes, 1, size, fopen("saved.bin", "wb"));"#;
    let scratch = host(definitions, body).0;
    let constants = "%base = OpSpecConstant %int 5 %triples = OpSpecConstantFalse %bool
        %tripled = OpSpecConstantOp %int IMul %base %n3";
    let body = "%r = OpSelect %int %triples %tripled %n7 OpStore %own %r";
    assemble(&scratch, ["", "OpDecorate %base SpecId 10 OpDecorate %triples SpecId 11", constants, body]);
    let run = scratch.run(&["--disable=leak"], &["./host", "kernel.spv"]);
    assert_eq!((run.status, run.kinds()), (Some(1), vec![Kind::ApiMisuse; 2]), "{}", run.stderr);
    for binary in [scratch.path("saved.bin"), crate::support::fixture("formats/program-3.bin")] {
        assert_eq!(scratch.run(&["--disable=leak"], &["./host", binary.to_str().unwrap(), "binary"]).status, Some(60));
    }
}
