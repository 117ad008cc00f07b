//! Buffers in files, with NumPy and Pillow at the other end.

use super::scale;
use crate::support::{Run, Scratch, read};

fn python(scratch: &Scratch, script: &str) -> String {
    let script = format!("import numpy as np\nfrom PIL import Image\n{script}");
    let run = Run::of(scratch.command("/usr/bin/python3").args(["-c", &script]));
    run.assert_clean().stdout.clone()
}

fn doubling(input: &str, output: &str) -> Scratch {
    let head = "source = 'kernel.cl'\nglobal = [4]\n[args]\nfactor = 2";
    scale(&format!("{head}\ninput = {{ {input} }}\noutput = {{ len = 4, {output} }}"))
}

fn with_table(text: &str, rest: &str) -> Run {
    let scratch = doubling(&format!("file = 'in é.csv'{rest}"), "fill = 0");
    scratch.write("in é.csv", text);
    scratch.launch()
}

#[test]
fn tables_read_the_same_however_they_were_saved() {
    for (text, rest) in [
        ("1.5\n2\n-3\n4\n", ""),
        ("1.5,2,-3,4", ""),
        ("\u{feff}é,b\r\n1.5,2\r\n\r\n,\r\n-3,4\r\n", ""),
        ("a;b\n1,5;2\n-3;4\n", ""),
        ("sep=;\n\"1.5\";\"2\"\n-3;4", ""),
        ("1.5\t2\n-3\t4\n", ""),
        ("# saved by NumPy\n1.5e0 2e0\n-3e0 4e0\n", ""),
        ("name,x\na,1.5\nb,2\nc,-3\nd,4\n", ", column = 'x'"),
        ("1,5\n2\n-3\n4\n", ", separator = ';'"),
    ] {
        assert_eq!(with_table(text, rest).assert_clean().stdout, "output = [3, 4, -6, 8]\n", "{text:?}");
    }
}

#[test]
fn an_unclear_table_is_refused() {
    with_table("1,5\n2,5\n", "").assert_fails(2, "may part two columns or be decimal commas");
    with_table("1\n\n2\nthree\n4\n", "").assert_fails(2, "line 4: `three` in column 1 is not a number");
    with_table("1,,3\n4\n", "").assert_fails(2, "line 1: column 2 is empty");
    with_table("x,y\n1,\n2,3\n4,\n", "").assert_fails(2, "line 2: column 2 is empty");
    with_table("#DIV/0!\n1\n2\n3\n4\n", "").assert_fails(2, "line 1: `#DIV/0!` in column 1 is not a number");
}

#[test]
fn numpy_arrays_go_in_and_out() {
    let scratch = doubling("file = 'in.npy'", "save = 'out.npy', width = 2");
    for array in
        ["np.float32([1, 2, 3, 4])", "np.array([[1, 2], [3, 4]], '>i8')", "np.asfortranarray([[1., 2], [3, 4]])"]
    {
        python(&scratch, &format!("np.save('in.npy', {array})"));
        scratch.launch().assert_clean();
        assert_eq!(
            python(&scratch, "a = np.load('out.npy'); print(a.dtype, a.tolist())"),
            "float32 [[2.0, 4.0], [6.0, 8.0]]\n"
        );
    }
    scratch.write("in.npy", &std::fs::read(scratch.path("in.npy")).unwrap()[..140]);
    scratch.launch().assert_fails(2, "cannot read in.npy");
}

#[test]
fn raw_bytes_go_in_and_a_table_comes_out() {
    let scratch = doubling("file = 'in.bin'", "save = 'out.csv'");
    scratch.write("in.bin", [0.1f32, 2.0, 3.0, 4.0].map(f32::to_le_bytes).concat());
    scratch.launch().assert_clean();
    assert_eq!(read(scratch.path("out.csv")), "0.2\n4.0\n6.0\n8.0\n");
}

#[test]
fn pictures_go_in_and_out() {
    let source = "kernel void swap(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, at).zyxw);
}";
    let launch = "source = 'k.cl'\nglobal = [2, 1]\n[args]\nin = { file = 'in.png' }
out = { width = 2, height = 1, type = 'unorm8', save = 'out.png' }";
    let scratch = Scratch::with(&[("k.cl", source), ("launch.toml", launch)]);
    python(&scratch, "Image.fromarray(np.uint8([[[1, 2, 3], [250, 0, 9]]])).save('in.png')");
    scratch.launch().assert_clean();
    assert_eq!(
        python(&scratch, "print(np.array(Image.open('out.png')).tolist())"),
        "[[[3, 2, 1, 255], [9, 0, 250, 255]]]\n"
    );
}

#[test]
fn saving_goes_through_a_link_and_by_an_ending_in_any_case() {
    let scratch = doubling("values = [1, 2, 3, 4]", "save = 'link.TSV', width = 2");
    scratch.write("kept", "old");
    std::os::unix::fs::symlink("kept", scratch.path("link.TSV")).unwrap();
    scratch.launch().assert_clean();
    assert_eq!(read(scratch.path("kept")), "2.0\t4.0\n6.0\t8.0\n");
    doubling("values = [1, 2, 3, 4]", "save = '.'").launch().assert_fails(2, "is a folder");
}
