//! No generated kernel is proved and yet races or diverges in the engine. `VERIFY_SEEDS=0..100` tries more.

use super::{Verdict, verdict_on, verify};
use crate::support::{RUN_KERNELS, Scratch};
use gridstep_report::Kind;

const KERNELS: usize = 30;
const ARGUMENTS: [i32; 9] = [0, 1, 2, 3, 5, 8, 13, -1, -7];

struct Writer {
    random: fastrand::Rng,
    /// Of the loops around.
    counters: Vec<String>,
}

impl Writer {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.random.usize(..choices.len())].to_owned()
    }

    /// Fills in `E` with an expression, `U` with one that is the same in the whole group, and `C` with a constant.
    fn expand(&mut self, pattern: &str, depth: u32) -> String {
        let part = |letter: char| match letter {
            'E' => format!("({})", self.expression(depth, false)),
            'U' => format!("({})", self.expression(depth, true)),
            'C' => self.pick(&["1", "2", "3", "4", "7", "8"]),
            other => other.to_string(),
        };
        pattern.chars().map(part).collect()
    }

    fn expression(&mut self, depth: u32, is_uniform: bool) -> String {
        if depth == 0 || self.random.u32(..3) == 0 {
            return match self.random.u32(..3) {
                0 if !self.counters.is_empty() => self.counters[self.random.usize(..self.counters.len())].clone(),
                1 if !is_uniform => self.pick(&["l", "i", "x", "in[i]"]),
                _ => self.pick(&["n", "n", "u", "1", "3", "group", "in[0]", "-2"]),
            };
        }
        let pattern = self.pick(&[
            "E + E",
            "E - E",
            "E * C",
            "E / C",
            "E % C",
            "E & C",
            "E | C",
            "E ^ C",
            "E & -4",
            "E << C",
            "E >> C",
            "~E",
            "-E",
            "(int)((uint)E >> 29)",
            "(int)((uint)E % C)",
            "(char)E",
            "(uchar)E",
            "E * 0x40000000",
            "E + 0x7ffffffe",
            "min((int)E, (int)E)",
            "E < E",
            "(uint)E < (uint)E",
            "E == E",
            "E ? E : E",
            "1 << (E & 3)",
            "E >> (E & 3)",
            "E * E",
            "E & E",
            "E / (E | 1)",
            "E % (E | 1)",
            "(float)E < 2.5f",
        ]);
        format!("(int)({})", self.expand(&if is_uniform { pattern.replace('E', "U") } else { pattern }, depth - 1))
    }

    /// Most are the work-item's own, so that many kernels are correct.
    fn place(&mut self) -> String {
        let pattern = match self.random.u32(..8) {
            0..5 => self.pick(&["t[l]", "t[l]", "g[i]", "p[l]", "q[l]"]),
            5 | 6 => self.pick(&[
                "t[(l + U) & 7]",
                "t[l ^ C]",
                "g[group * 8 + ((l + U) & 7)]",
                "t[7 - l]",
                "p[(l + 1) & 7]",
                "t[8]",
            ]),
            _ => self.pick(&["t[E & 15]", "g[E & 31]", "t[(l * U) & 15]"]),
        };
        self.expand(&pattern, 1)
    }

    fn repeated(&mut self, depth: u32) -> String {
        let name = format!("k{}", self.counters.len());
        let pattern = self.pick(&[
            "for (int k = 0; k < C; k++)",
            "for (int k = 0; k < n; k++)",
            "for (int k = 0; k < n; k += C)",
            "for (int k = n; k > 0; k--)",
            "for (int k = 4; k > 0; k >>= 1)",
            "for (int k = l; k < n; k += 8)",
            "for (int k = 0; k < (E & 7); k++)",
            "for (int k = 1; k < n; k += 1 + (k & 2))",
            "for (uchar k = 250 + (n & 3); k != 4; k++)",
        ]);
        let head = self.expand(&pattern.replace('k', &name), 0);
        self.counters.push(name);
        let body = self.statements(depth - 1);
        self.counters.pop();
        format!("{head} {{\n{body}}}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let pattern = match self.random.u32(..if depth == 0 { 14 } else { 21 }) {
            0..3 => format!("{} = i + x;", self.place()),
            3 | 4 => format!("x += {};", self.place()),
            5 => self.pick(&["x = E;", "u = U;", "u += C;", "u = 1 - u;", "{ local int *held = p; p = q; q = held; }"]),
            6..10 => "barrier(3);".to_owned(),
            10 => self.pick(&["barrier(1);", "barrier(2);", "barrier(n & 3);", "barrier(3); u = t[8]; barrier(3);"]),
            11 => self.pick(&[
                "atomic_inc(&t[9]);",
                "g[atomic_inc(&g[63]) + 32 & 63] = i;",
                "t[8] = U;",
                "if (l == 0) t[8] = E;",
            ]),
            12 if !self.counters.is_empty() => self.pick(&["if (U) break;", "if (E) continue;", "if (E) break;"]),
            12 | 13 => {
                self.pick(&["if (U == 3) return;", "if (E == E && E < C) g[62] = i;", "if (l == (U & 7)) t[10] += i;"])
            }
            14..17 => {
                let condition = self.pick(&["U", "U", "E", "l < U", "U && U"]);
                let (head, then, otherwise) =
                    (self.expand(&condition, 2), self.statements(depth - 1), self.statement(depth - 1));
                return format!("if ({head}) {{\n{then}}} else {{\n{otherwise}\n}}");
            }
            _ => return self.repeated(depth),
        };
        self.expand(&pattern, 2)
    }

    fn statements(&mut self, depth: u32) -> String {
        (0..self.random.u32(1..5)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn kernel(&mut self, index: usize) -> String {
        let launch = |(n, filling): (&i32, &str)| format!("// run: k{index} 24 8 zero:64 {filling}:24 {n}\n");
        let launches: String =
            ARGUMENTS.iter().zip(["iota", "random", "zero"].into_iter().cycle()).map(launch).collect();
        format!(
            "{launches}kernel void k{index}(global int *g, global const int *in, int n) {{
local int t[16], s[8];
local int *p = t, *q = s;
int l = get_local_id(0), i = get_global_id(0), group = get_group_id(0), x = 1, u = 0;
t[l] = t[l + 8] = s[l] = 0;
barrier(3);
{}}}\n",
            self.statements(2)
        )
    }
}

fn seeds() -> std::ops::Range<u64> {
    let seeds = std::env::var("VERIFY_SEEDS").unwrap_or("0..2".to_owned());
    let (first, last) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..last.parse().unwrap()
}

#[test]
fn no_proved_kernel_fails_in_the_engine() {
    let mut counts = [0; 3];
    for seed in seeds() {
        let mut writer = Writer { random: fastrand::Rng::with_seed(seed), counters: Vec::new() };
        let kernels: Vec<String> = (0..KERNELS).map(|index| writer.kernel(index)).collect();
        let scratch = Scratch::with(&[("k.cl", &kernels.concat())]);
        let verified = verify(&scratch, "k.cl", "--local 8 --groups 3 --timeout 2");
        let run = scratch.run(&["--timeout", "1"], &[&RUN_KERNELS, "k.cl"]);
        run.assert_says(&format!("checked {} launches", KERNELS * ARGUMENTS.len()));
        for (index, source) in kernels.iter().enumerate() {
            let (name, verdict) = (format!("k{index}"), verdict_on(&verified, &format!("k{index}")));
            let mut own = run.findings.iter().filter(|finding| finding.kernel.as_ref() == Some(&name));
            let fault = own.find(|finding| matches!(finding.kind, Kind::DataRace | Kind::BarrierDivergence));
            assert!(verdict != Verdict::Proved || fault.is_none(), "seed {seed}:\n{source}\n{fault:?}");
            counts[verdict as usize] += 1;
        }
    }
    println!("proved, refuted and unknown: {counts:?}");
    assert!(counts[0].min(counts[1]) * 5 > counts.iter().sum(), "{counts:?}");
}

/// A term that is off by one bit would let the verifier prove that the value which the engine gives cannot be.
#[test]
fn terms_agree_with_the_engine() {
    let kernel = |index: usize, body: &str| {
        format!(
            "kernel void k{index}(global const int *in, int n, int x) {{
int l = get_local_id(0), i = get_global_id(0), group = get_group_id(0), u = 5;\n{body}\n}}\n"
        )
    };
    for seed in seeds() {
        let mut writer = Writer { random: fastrand::Rng::with_seed(seed), counters: Vec::new() };
        let mut case = |_| {
            let extremes = [0, 1, -1, 7, -100, 255, 1 << 30, i32::MAX, i32::MIN, writer.random.i32(..)];
            let [n, x] = [(); 2].map(|()| extremes[writer.random.usize(..extremes.len())]);
            (writer.expand("E + E", 3), n, x, writer.random.u32(..24))
        };
        let cases: Vec<_> = (0..KERNELS).map(&mut case).collect();
        let printing = cases.iter().enumerate().map(|(index, (expression, n, x, item))| {
            let body = format!("if (i == {item}) printf(\"value=%d;\", {expression});");
            format!("// run: k{index} 24 8 iota:24 {n} {x}\n{}", kernel(index, &body))
        });
        let scratch = Scratch::with(&[("print.cl", &printing.collect::<String>())]);
        let printed = scratch.run(&[], &[&RUN_KERNELS, "print.cl"]).stdout;
        let values: Vec<&str> = printed.split("value=").skip(1).map(|rest| rest.split(';').next().unwrap()).collect();
        assert_eq!(values.len(), KERNELS);
        let denying = cases.iter().zip(values).enumerate().map(|(index, ((expression, n, x, item), value))| {
            let is_it = format!("i == {item} && n == {n} && x == {x} && in[0] == 0 && in[i] == i");
            kernel(index, &format!("if ({is_it}) __assert({expression} != {value});"))
        });
        scratch.write("deny.cl", denying.collect::<String>());
        let run = verify(&scratch, "deny.cl", "--local 8 --groups 3 --timeout 100");
        for (index, case) in cases.iter().enumerate() {
            assert_eq!(verdict_on(&run, &format!("k{index}")), Verdict::Refuted, "seed {seed}: {case:?}");
        }
    }
}
