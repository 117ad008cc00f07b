//! Compares the race detector with a naive model: a vector clock for each work-item, and every access kept.

use crate::generated::seeds;
use crate::support::{RUN_KERNELS, Scratch, marks_of};
use fastrand::Rng;
use std::collections::BTreeSet;
use std::ops::Range;

const KERNELS_IN_A_FILE: usize = 150;
const WORDS: usize = 256;
const FLAGS: [&str; 2] = ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"];
const ARRAYS: [(&str, &str); 2] = [("local", "near"), ("global", "far")];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Read,
    Write,
    Atomic,
}

struct Access {
    item: usize,
    /// The work-item's own time when it was made.
    time: u32,
    bytes: Range<usize>,
    kind: Kind,
    line: u32,
}

/// One array. Local memory is modelled as a stretch for each group.
#[derive(Default)]
struct Memory {
    /// For each work-item, how much of each other's time it is ordered after.
    clocks: Vec<Vec<u32>>,
    accesses: Vec<Access>,
    racing_lines: BTreeSet<u32>,
}

struct Model {
    random: Rng,
    items: usize,
    group: usize,
    memories: [Memory; 2],
    lines: Vec<String>,
    /// The line of the file that comes before the first of these.
    base: u32,
    hand_offs: usize,
}

impl Memory {
    fn access(&mut self, item: usize, bytes: Range<usize>, kind: Kind, line: u32) {
        for old in &self.accesses {
            let conflicts = old.kind != kind || kind == Kind::Write;
            let overlaps = old.bytes.start < bytes.end && bytes.start < old.bytes.end;
            if conflicts && overlaps && old.item != item && self.clocks[item][old.item] < old.time {
                self.racing_lines.extend([old.line, line]);
            }
        }
        self.accesses.push(Access { item, time: self.clocks[item][item], bytes, kind, line });
    }

    /// Orders what `from` have done before what `to` will do.
    fn synchronise(&mut self, from: Range<usize>, to: Range<usize>) {
        let known: Vec<u32> = (0..self.clocks.len())
            .map(|other| from.clone().map(|item| self.clocks[item][other]).max().unwrap())
            .collect();
        to.for_each(|item| self.clocks[item].iter_mut().zip(&known).for_each(|(own, &known)| *own = known.max(*own)));
        from.for_each(|item| self.clocks[item][item] += 1);
    }
}

impl Model {
    /// A stretch of work-items makes one access each, evenly spaced.
    fn access(&mut self, realm: usize, who: Range<usize>, (stride, offset): (usize, usize)) {
        let kind = [Kind::Read, Kind::Read, Kind::Write, Kind::Atomic][self.random.usize(..4)];
        let (size, ty) = if kind == Kind::Atomic {
            (4, "uint")
        } else {
            [(4, "uint"), (4, "uint"), (1, "uchar"), (8, "ulong")][self.random.usize(..4)]
        };
        let ((space, array), count, line) = (ARRAYS[realm], 4 * WORDS / size, self.base + self.lines.len() as u32 + 1);
        for item in who.clone() {
            let start = (item * stride + offset * 4 / size) % count * size
                + if realm == 0 { item / self.group * 4 * WORDS } else { 0 };
            self.memories[realm].access(item, start..start + size, kind, line);
        }
        let place = format!("(({space} {ty} *){array})[(g * {stride} + {}) % {count}]", offset * 4 / size);
        let code = match kind {
            Kind::Read => format!("sum += {place}"),
            Kind::Write => format!("{place} = g"),
            Kind::Atomic => format!("atomic_inc(&{place})"),
        };
        self.lines.push(format!("if (g >= {} && g < {}) {code};", who.start, who.end));
    }

    fn barrier(&mut self) {
        let realms: &[usize] = [&[0][..], &[1], &[0, 1]][self.random.usize(..3)];
        for (&realm, first) in
            realms.iter().flat_map(|realm| (0..self.items).step_by(self.group).map(move |first| (realm, first)))
        {
            self.memories[realm].synchronise(first..first + self.group, first..first + self.group);
        }
        self.lines
            .push(format!("barrier({});", realms.iter().map(|&realm| FLAGS[realm]).collect::<Vec<_>>().join(" | ")));
    }

    /// The receiver spins, so the order holds in every schedule.
    fn hand_off(&mut self, from: usize, to: usize) {
        self.memories[1].synchronise(from..from + 1, to..to + 1);
        self.lines
            .push(format!("if (g == {from}) {{ mem_fence({}); atomic_inc(flags + {}); }}", FLAGS[1], self.hand_offs));
        self.lines.push(format!("if (g == {to}) while (!atomic_or(flags + {}, 0)) {{}}", self.hand_offs));
        self.hand_offs += 1;
    }

    fn with_barriers(&mut self) {
        for _ in 0..self.random.usize(2..9) {
            let (first, realm) = (self.random.usize(..self.items), self.random.usize(..2));
            let who = [0..self.items, first..first + 1, first..self.random.usize(first..self.items) + 1]
                [self.random.usize(..3)]
            .clone();
            let pattern = ([1, 1, 1, 2, 3, 0][self.random.usize(..6)], [0, 0, 1, 130][self.random.usize(..4)]);
            if self.random.usize(..5) < 2 { self.barrier() } else { self.access(realm, who, pattern) }
        }
    }

    /// The detector keeps two readers of a byte, so it is exact with hand-offs only if two work-items touch the data.
    fn with_hand_offs(&mut self) {
        let [a, b, between] = [(); 3].map(|()| self.random.usize(..self.items));
        let (mut holder, mut other) = (a, b);
        for _ in 0..self.random.usize(2..5) {
            self.access(1, holder..holder + 1, (0, 0));
            match self.random.usize(..6) {
                0 => {}
                1 => self.hand_off(other, holder),
                2 => [(holder, between), (between, other)].into_iter().for_each(|(from, to)| self.hand_off(from, to)),
                3 => [(between, other), (holder, between)].into_iter().for_each(|(from, to)| self.hand_off(from, to)),
                _ => self.hand_off(holder, other),
            }
            (holder, other) = (other, holder);
        }
    }
}

/// Appends a kernel, and gives the lines that race in each of its arrays.
fn add_kernel(source: &mut String, index: usize, mut random: Rng) -> [BTreeSet<u32>; 2] {
    let group = [1, 2, 5, 64, 70][random.usize(..5)];
    let items = group * random.usize(1..4);
    *source += &format!(
        "// run: k{index} {items} {group} zero:{WORDS} zero:16
        kernel void k{index}(global uint *far, global uint *flags) {{
        local uint near[{WORDS}] __attribute__((aligned(8))); ulong g = get_global_id(0), sum = 0;\n"
    );
    let clocks: Vec<Vec<u32>> =
        (0..items).map(|item| (0..items).map(|other| u32::from(item == other)).collect()).collect();
    let memories = [(); 2].map(|()| Memory { clocks: clocks.clone(), ..Memory::default() });
    let mut model =
        Model { random, items, group, memories, lines: Vec::new(), base: source.lines().count() as u32, hand_offs: 0 };
    if index.is_multiple_of(3) {
        model.with_hand_offs()
    } else {
        model.with_barriers()
    }
    *source += &(model.lines.join("\n") + "\n}\n");
    model.memories.map(|memory| memory.racing_lines)
}

#[test]
fn the_detector_agrees_with_vector_clocks() {
    let (mut racy, all) = (0, KERNELS_IN_A_FILE * seeds().count());
    for seed in seeds() {
        let (mut source, mut random) = (String::new(), Rng::with_seed(seed));
        let expected: Vec<_> =
            (0..KERNELS_IN_A_FILE).map(|index| add_kernel(&mut source, index, random.fork())).collect();
        let schedule = format!("--seed={}", seed % 3);
        let run = Scratch::with(&[("k.cl", &source)]).run(&["--strict-races", &schedule], &[&RUN_KERNELS, "k.cl"]);
        run.assert_says(&format!("checked {KERNELS_IN_A_FILE} launches"));
        for (index, lines) in expected.iter().enumerate() {
            for (racing, (_, array)) in lines.iter().zip(ARRAYS) {
                let reports = run.findings.iter().filter(|finding| {
                    finding.kernel == Some(format!("k{index}")) && finding.message.ends_with(&format!("on `{array}`"))
                });
                let found: BTreeSet<u32> =
                    reports.flat_map(|finding| marks_of(finding, "k.cl")).map(|(_, line)| line).collect();
                let text = source.split("// run: ").nth(index + 1).unwrap();
                assert!(
                    found.is_subset(racing) && found.is_empty() == racing.is_empty(),
                    "seed {seed}: found {found:?} of {racing:?} in `{array}` of {text}"
                );
            }
        }
        racy += expected.iter().filter(|lines| lines.iter().any(|racing| !racing.is_empty())).count();
        assert!(run.kinds().iter().all(|&kind| kind == gridstep_report::Kind::DataRace), "{}", run.stderr);
    }
    assert!((all / 5..all * 4 / 5).contains(&racy), "{racy} of {all} kernels race, so one answer is hardly tried");
}
