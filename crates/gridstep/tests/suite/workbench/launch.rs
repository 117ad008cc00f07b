use super::{SCALE, SCALE_LAUNCH, SCALED, everything, scale};
use crate::support::{Scratch, read};

#[test]
fn a_launch_file_runs_from_any_folder_however_it_was_saved() {
    for text in [SCALE_LAUNCH.to_owned(), format!("\u{feff}{}", SCALE_LAUNCH.replace('\n', "\r\n"))] {
        let scratch = Scratch::with(&[("my é/kernel.cl", SCALE), ("my é/a b.toml", &text)]);
        let run = scratch.gridstep(&["launch", "my é/a b.toml"]);
        assert_eq!(run.assert_clean().assert_says("gridstep: checked 1 launch").stdout, SCALED);
    }
}

#[test]
fn every_kind_of_argument_of_version_1_arrives() {
    // 105.5 or 102.5, 1 to 16, 48.25, the noise of 3, 7, 2 and 0, and 1000 or 2000.
    assert_eq!(everything().launch().assert_clean().stdout, "out = [1157.75, 2161.75, 2164.75, 2166.75]\n");
}

#[test]
fn findings_and_options_are_those_of_run() {
    let scratch = scale(&SCALE_LAUNCH.replace("output = { len = 1024", "output = { len = 1000"));
    let run = scratch.gridstep(&["launch", "--json", "found.jsonl", "--error-exitcode", "7", "launch.toml"]);
    run.assert_fails(7, "kernel.cl:3").assert_says("created at launch.toml:9");
    assert!(read(scratch.path("found.jsonl")).contains(r#""kind":"out-of-bounds""#));
    scratch.gridstep(&["launch", "--disable", "out-of-bounds", "launch.toml"]).assert_clean();
}

#[test]
fn expectations_have_a_tolerance() {
    let with = |rest: &str| {
        let launch = "source = 'kernel.cl'\nglobal = [2]\n[args]\nfactor = 2\ninput = [1, 2]\n";
        scale(&format!("{launch}output = {{ {rest} }}")).launch()
    };
    with("expect = [2, 4.00001]").assert_clean();
    with("expect = [2, 4.1]").assert_fails(1, "launch.toml:6: `output[1]` is 4.0, and not 4.1");
    with("expect = [2, 4.1], tolerance = 0.05").assert_clean();
}

#[test]
fn a_wrong_argument_is_named_at_its_line_with_the_signature() {
    for (from, to, line, text) in [
        ("factor =", "factr =", 7, "`factor`"),
        ("0.5", "\"half\"", 7, "a number of type `float`"),
        ("factor = 0.5\n", "", 6, "`factor` is missing"),
        ("{ len = 1024 }", "3", 9, "a buffer"),
        ("{ len = 1024 }", "{ len = 0 }", 9, "`output`"),
        ("{ len = 1024 }", "{ len = 3, values = [1, 2] }", 9, "has 2 elements, and there must be 3"),
        ("{ len = 1024 }", "{ len = 9999999999999 }", 9, "limit of 4 GiB"),
        ("{ len = 1024 }", "{ file = 'none.npy' }", 9, "cannot read none.npy"),
    ] {
        let run = scale(&SCALE_LAUNCH.replace(from, to)).launch();
        run.assert_fails(2, &format!("launch.toml:{line}: ")).assert_says(text);
        run.assert_says("scale(global const float *input, global float *output, float factor)");
    }
}

#[test]
fn a_wrong_file_is_named_at_its_line() {
    for (from, to, text) in [
        ("source", "version = 2\nsource", "launch.toml:1: this gridstep reads launch files up to"),
        ("\"scale\"", "\"scael\"", "launch.toml:2: "),
        ("[64]", "[8, 8]", "launch.toml:4: `local` has 2 sizes"),
        ("[64]", "[64", "launch.toml:"),
        ("kernel.cl", "none.cl", "launch.toml:1: cannot read the source"),
    ] {
        scale(&SCALE_LAUNCH.replace(from, to)).launch().assert_fails(2, text);
    }
}

#[test]
fn a_starting_file_runs_and_overwrites_nothing() {
    let scratch = everything();
    scratch.write(
        "k.cl",
        format!(
            "#define SCALE 1\n{}",
            read(scratch.path("launch-1.cl"))
                .replace("3 - i", "i % 4")
                .replace("scratch[i]", "scratch[get_local_id(0)]")
        ),
    );
    scratch.gridstep(&["launch", "--init", "k.cl"]).assert_clean();
    scratch.gridstep(&["launch", "k.toml"]).assert_clean();
    scratch.gridstep(&["launch", "--init", "k.cl"]).assert_fails(2, "name a new file");
}

#[test]
fn a_cuda_template_runs_with_dynamic_shared_memory() {
    let source = "template <typename T, int N> __global__ void flip(T *data) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = data[blockIdx.x * 2 + threadIdx.x];
    __syncthreads();
    data[blockIdx.x * 2 + threadIdx.x] = N * tile[1 - threadIdx.x];
}
int main() { return 3; }
";
    let launch =
        "source = 'k.cu'\nkernel = 'flip<short, 10>'\ngrid = [2]\nblock = [2]\nshared = 8\nargs.data = [1, 2, 3, 4]";
    let scratch = Scratch::with(&[("k.cu", source), ("launch.toml", launch)]);
    assert_eq!(scratch.launch().assert_clean().stdout, "data = [20, 10, 40, 30]\n");
    let host = scratch.gridstep(&["launch", "--emit-host", "--run", "launch.toml"]);
    assert_eq!(host.assert_clean().stdout, "data = [20, 10, 40, 30]\n");
    scratch.write("launch.toml", launch.replace("shared = 8", "shared = 4"));
    scratch.launch().assert_fails(1, "error[out-of-bounds]").assert_says("k.cu:3");
}

#[test]
fn a_sim_file_runs_however_it_was_saved() {
    let sim =
        "# A comment\nkernel.cl\nscale\n3 1 1\n1 1 1\n\n<size=12 range=1:1:3>\n<size=12 fill=0 dump>\n<size=4>\n1.5\n";
    for text in [sim.to_owned(), format!("\u{feff}{}", sim.replace('\n', " \r\n\r\n"))] {
        let run = Scratch::with(&[("kernel.cl", SCALE), ("a.sim", &text)]).gridstep(&["launch", "a.sim"]);
        let dump = "\nArgument 'output': 12 bytes\n  output[0] = 1.5\n  output[1] = 3\n  output[2] = 4.5\n\n";
        assert_eq!(run.assert_clean().stdout, dump);
    }
    let short = Scratch::with(&[("kernel.cl", SCALE), ("a.sim", &sim.replace("1:1:3", "1:1:4"))]);
    short.gridstep(&["launch", "a.sim"]).assert_fails(2, "a.sim:7: the range has 4 values, and the size needs 3");
}

#[test]
fn gdb_stops_in_the_kernel_of_a_launch_file() {
    let commands =
        ["break kernel.cl:3 if i == 5", "run", "print input[i] * factor", "continue"].map(|command| ["-ex", command]);
    let run =
        scale(SCALE_LAUNCH).gridstep(&[&["gdb", "-nx", "-batch"], commands.as_flattened(), &["launch.toml"]].concat());
    assert!(run.stdout.contains("$1 = 2.5\n") && run.stdout.contains(SCALED), "{}{}", run.stdout, run.stderr);
}

#[test]
fn a_sim_file_gives_a_cuda_kernel_whole_blocks() {
    for local in ["1 0 0", "0 0 0", "3 1 1"] {
        let sim = format!("k.cu\nk\n4 1 1\n{local}\n");
        let scratch = Scratch::with(&[("k.cu", "__global__ void k() {}"), ("a.sim", &sim)]);
        scratch.gridstep(&["launch", "a.sim"]).assert_fails(2, "a.sim:4: a CUDA launch has whole blocks");
    }
}

#[test]
fn arrays_of_no_elements_hold_no_numbers() {
    let source =
        "typedef struct { int _n[2]; float rest[0]; } List; kernel void k(global int (*p)[0], global List *l) {}";
    let launch =
        "source = 'k.cl'\nglobal = [1]\n[args]\np = { bytes = 2, fill = 7 }\nl = { values = [1, 2], expect = 1 }";
    let run = Scratch::with(&[("k.cl", source), ("launch.toml", launch)]).launch();
    assert_eq!(run.assert_fails(1, "`l[0]._n[1]` is 2, and not 1").stdout, "p = [7, 7]\nl = [(1, 2)]\n");
}
