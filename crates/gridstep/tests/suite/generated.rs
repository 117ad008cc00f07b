//! Seeded random kernels. A correct one must match PoCL and draw no finding; one with a fault planted in it must get
//! that finding, at that line, and no other. `GENERATED_SEEDS=200` tries more of them.

use crate::support::{RUN_KERNELS, Scratch, marks_in};
use fastrand::Rng;

const KERNELS_IN_A_FILE: usize = 12;
const PRELUDE: &str = "typedef struct { uchar tag; uint cells[3]; ushort tail; } Box;
uint fold(Box box, uint *extra) { *extra += box.tag; return box.cells[box.tail % 3] ^ box.tail; }
";

pub fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("GENERATED_SEEDS").map_or(4, |count| count.parse().unwrap())
}

/// Writes one kernel. All arithmetic is unsigned or exact, so that every device must agree.
struct Writer {
    random: Rng,
    lines: Vec<String>,
    items: u32,
    group: u32,
    /// The loops around the present line.
    loops: u32,
}

impl Writer {
    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.random.usize(..options.len())]
    }

    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            let constant = format!("{}u", self.random.u32(..) >> self.random.u32(..32));
            let counter = format!("k{}", self.random.u32(..=self.loops));
            return self
                .pick(&[
                    "a",
                    "b",
                    "c",
                    "g",
                    "l",
                    "n",
                    "v.y",
                    "v.w",
                    "box.cells[1]",
                    "(uint)box.tail",
                    &constant,
                    &counter,
                ])
                .to_owned();
        }
        let [x, y, z] = [(); 3].map(|()| {
            let depth = self.random.u32(..depth);
            self.value(depth)
        });
        match self.random.u32(..14) {
            0..=3 => format!("({x} {} {y})", self.pick(&["+", "-", "*", "&", "|", "^", "<<", ">>"])),
            4 => format!("({x} {} ({y} | 1u))", self.pick(&["/", "%"])),
            5 => format!("(uint)({x} {} {y})", self.pick(&["<", "==", "&&", "||", ">="])),
            6 => format!("({x} % 3u ? {y} : {z})"),
            7 => format!("{}({x}, {y})", self.pick(&["min", "max", "mul_hi", "rotate", "add_sat", "hadd"])),
            8 => format!("(uint)({}){x}", self.pick(&["char", "uchar", "short", "ushort"])),
            9 => format!("(uint)((long)(int){x} * (short){y} {})", self.pick(&[">> 7", "/ 16", "% 1001"])),
            10 => format!("in[{x} % {}u]", self.items),
            11 if self.random.bool() => format!("own[k{} % 5u]", self.random.u32(..=self.loops)),
            11 => format!("own[{x} % 5u]"),
            12 => format!("(uint)((float)({x} & 1023u) * 0.25f + (float)(uchar){y})"),
            _ => format!("as_uint(as_uchar4({x}).wxzy + (uchar4)({y} % 7u))"),
        }
    }

    fn block(&mut self, depth: u32) {
        (0..self.random.u32(1..4)).for_each(|_| self.statement(depth));
    }

    /// Each work-item goes its own way here, and touches only what is its own.
    fn statement(&mut self, depth: u32) {
        let ([x, y], variable) = ([self.value(2), self.value(1)], self.pick(&["a", "b", "c", "v.y", "out[g]"]));
        let line = match self.random.u32(..if depth == 0 { 9 } else { 14 }) {
            0..=2 => format!("{variable} {} {x};", self.pick(&["=", "+=", "^="])),
            3 => format!("own[{y} % 5u] = {x};"),
            4 => format!("v = v.wzxy * (uint4)({x}, {y}, 3u, c);"),
            5 => format!("box.cells[{y} % 3u] = {x}; box.tail += a;"),
            6 => format!("c += fold(box, {y} & 1u ? &a : own + 2);"),
            7 => format!("atomic_add(total, {x});"),
            8 if self.loops > 0 => format!("if ({x} % 4u == 0) {};", self.pick(&["break", "continue"])),
            8 => format!("{{ Box copy = box; copy.tag = {x}; box = copy; }}"),
            9 | 10 => {
                self.lines.push(format!("if ({x} & 1u) {{"));
                self.block(depth - 1);
                self.lines.push("} else {".into());
                self.block(depth - 1);
                "}".into()
            }
            11 | 12 => {
                self.loops += 1;
                // A loop with a fixed end may be unrolled.
                let x = if self.random.bool() { x } else { format!("{}u", self.random.u32(..5)) };
                self.lines.push(format!("for (uint k{0} = 0, end = {x} % 5u; k{0} < end; k{0}++) {{", self.loops));
                self.block(depth - 1);
                self.loops -= 1;
                "}".into()
            }
            _ => {
                self.lines.push(format!("switch ({x} % 4u) {{ case 0: a++; case 2:;"));
                self.block(depth - 1);
                format!("break; default: b ^= {y}; }}")
            }
        };
        self.lines.push(line);
    }

    /// All work-items of a group trade values through local memory.
    fn exchange(&mut self) {
        let [x, y] = [self.value(2), self.value(1)];
        self.lines.push(format!(
            "shared[l] = {x};\nbarrier(CLK_LOCAL_MEM_FENCE);\nb += shared[{y} % {}u];\nbarrier(CLK_LOCAL_MEM_FENCE);",
            self.group
        ));
    }

    fn fault(&mut self) {
        let (victim, x, items, group) = (self.random.u32(..self.items), self.value(1), self.items, self.group);
        let mark = |kind: &str, code: String| format!("{code} // expect: {kind}");
        let line = match self.random.u32(..11) {
            0 => mark("out-of-bounds", format!("if (g == {victim}) a += in[{items} + {x} % 99u];")),
            1 => mark("out-of-bounds", format!("if (g >= {victim}) own[5 + {x} % 9u] = a;")),
            2 => mark("out-of-bounds", format!("if (g == {victim}) box.cells[3 + n - n] = {x};")),
            3 => mark("null-pointer", format!("b += (g == {victim} ? (global const uint *)0 : in)[{x} % 2u];")),
            4 => mark(
                "misaligned",
                format!("if (g == {victim}) c += *(global const uint *)((global const char *)in + 1 + {x} % 3u);"),
            ),
            5 => mark("division-by-zero", format!("a = {x} / (g ^ {victim}u);")),
            6 => mark(
                "uninitialized",
                format!("{{ uint unset; if (g != {victim}) unset = {x}; if (unset & 4u) out[g]++; }}"),
            ),
            7 => mark(
                "use-after-free",
                format!("{{ uint *p = &a; if (g == {victim}) {{ uint inner = {x}; p = &inner; }} b += *p; }}"),
            ),
            8 => mark("barrier-divergence", format!("if (g != {victim}) barrier(CLK_LOCAL_MEM_FENCE);")),
            9 => mark(
                "data-race",
                format!(
                    "if (g == {victim} || g == {}) spare[0] = g + 1;",
                    (victim + self.random.u32(1..items)) % items
                ),
            ),
            _ => [
                mark("data-race", format!("shared[l] = {x};")),
                mark("data-race", format!("b += shared[(l + 1) % {group}];")),
                "barrier(CLK_LOCAL_MEM_FENCE);".into(),
            ]
            .join("\n"),
        };
        self.lines.push(line);
    }
}

fn kernel(name: &str, mut random: Rng, is_faulty: bool) -> String {
    let group = [2, 7, 32, 64, 100][random.usize(..5)];
    let (items, fault_at) = (group * random.u32(1..4), random.u32(..6));
    let mut writer = Writer { random, lines: Vec::new(), items, group, loops: 0 };
    for step in 0..6 {
        if is_faulty && step == fault_at {
            writer.fault();
        }
        if writer.random.u32(..4) == 0 { writer.exchange() } else { writer.statement(3) }
    }
    format!(
        "// run: {name} {items} {group} random:{items} zero:{items} zero:1 zero:1 3
        kernel void {name}(global const uint *in, global uint *out, global uint *total, global uint *spare, uint n) {{
            local uint shared[{group}];
            uint g = get_global_id(0), l = get_local_id(0), a = in[g], b = n, c = 1, k0 = 0, own[5] = {{g, 2, a}};
            uint4 v = (uint4)(a, g, 5, n);
            Box box = {{1, {{a, l, 9}}, 2}};
            {}
            out[g] += a + 3 * b + 5 * c + v.x + v.y + v.z + v.w + own[g % 5] + fold(box, &a);
        }}\n",
        writer.lines.join("\n")
    )
}

pub fn file(seed: u64, is_faulty: bool) -> String {
    let mut random = Rng::with_seed(seed);
    (0..KERNELS_IN_A_FILE)
        .fold(PRELUDE.to_owned(), |text, index| text + &kernel(&format!("kernel{index}"), random.fork(), is_faulty))
}

#[test]
fn correct_kernels_match_pocl_and_draw_no_finding() {
    for seed in seeds() {
        let (scratch, program) = (Scratch::with(&[("k.cl", &file(seed, false))]), [&RUN_KERNELS, "k.cl", "-w"]);
        let expected = scratch.oracle(&program);
        for options in [&[][..], &["--no-passes"]] {
            assert_eq!(scratch.run(options, &program).assert_clean().stdout, expected, "seed {seed} with {options:?}");
        }
    }
}

#[test]
fn a_planted_fault_is_found_at_its_line() {
    for seed in seeds().flat_map(|seed| 3 * seed..3 * seed + 3) {
        let source = file(seed, true);
        for options in [&[][..], &["--no-passes"]] {
            let run = Scratch::with(&[("k.cl", &source)]).run(options, &[&RUN_KERNELS, "k.cl", "-w"]);
            // A divergent barrier's report also shows where the missing work-item waits.
            let is_about_the_bug = |mark: &(gridstep_report::Kind, u32)| {
                !source.lines().nth(mark.1 as usize - 1).unwrap().starts_with("barrier")
            };
            let found: std::collections::BTreeSet<_> = run.marks("k.cl").into_iter().filter(is_about_the_bug).collect();
            assert_eq!(
                (found, run.findings.len()),
                (marks_in(&source), KERNELS_IN_A_FILE),
                "seed {seed} with {options:?}\n{}",
                run.stderr
            );
        }
    }
}
