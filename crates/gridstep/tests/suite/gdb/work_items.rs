//! The focus, and looking at many work-items.

use super::{check, check_kernels};

#[test]
fn the_focus_goes_to_any_work_item() {
    check(
        "(gdb) break work.cl:25 if get_global_id(0) == 300 && k == 1
        (gdb) run
        [Work-item 300 of 512 in kernel work: group 2, local id 44]
        (gdb) print {$global_id.x, $local_id[0], get_group_id(0), get_local_size(0), get_num_groups(3), get_work_dim()}
        = {300, 44, 2, 128, 1, 1}
        (gdb) info work-items
        0..255 256 finished
        * 256..319 64 in work at work.cl:25
        384..511 128 not started
        (gdb) work-item 301
        (gdb) print t
        = 634
        (gdb) work-item 500
        [Work-item 500 of 512 in kernel work: group 3, local id 116]
        25 sum += t;
        (gdb) print k * 1000 + gid
        = 1500
        (gdb) work-item 5
        had finished, so the launch has gone back
        (gdb) print k * 1000 + $global_id.x
        = 1005
        (gdb) work-item 512
        There is no work-item 512: this launch has 0..511.
        (gdb) work-item -1
        There is no work-item -1
        (gdb) work-item 1,1
        There is no work-item 1,1
        (gdb) work-item 1,,
        There is no work-item
        (gdb) work-item nonsense
        No symbol
        (gdb) work-item
        [Work-item 5 of
        (gdb) delete
        (gdb) continue
        round 0: 66 136
        exited normally",
    );
}

#[test]
fn each_shows_work_items_at_the_same_turn_and_changes_nothing() {
    check(
        "(gdb) break work.cl:25 if $global_id == 130 && k == 2
        (gdb) run
        (gdb) next
        (gdb) each sum
        Work-item sum
        128 834
        130 866
        255 1094
        not: 256
        (gdb) each/x -range 10..11 gid + (int) twice(k)
        10 0xe
        11 0xf
        (gdb) each -group 3 tile[lid]
        384 778
        511 1062
        (gdb) each nothing
        No symbol
        (gdb) each -range 0..9999 gid
        There is no work-item 0..9999
        (gdb) each -group
        Usage
        (gdb) info work-items
        192..255 64
        256..511 256 not started
        (gdb) print gid
        = 130
        (gdb) delete
        (gdb) continue
        round 0: 66 136",
    );
}

#[test]
fn groups_are_found_from_a_smaller_last_one() {
    check_kernels(
        "// options: -cl-std=CL3.0
        // run: k 10 4 zero:10
        kernel void k(global int *data) {
            int i = get_global_id(0);
            data[i] = i;
        }",
        "(gdb) tbreak k.cl:5 if i == 9
        (gdb) run
        (gdb) each i
        8 8
        9 9
        not: 4
        (gdb) each -group 1 i
        4 4
        7 7
        not: 3
        (gdb) cuda block 1
        [Work-item 5 of 10",
    );
}

#[test]
fn continue_goes_to_the_next_work_item_unless_locked() {
    check(
        "(gdb) break work.cl:19
        (gdb) run
        (gdb) continue
        [Work-item 1 of
        (gdb) next
        (gdb) continue
        [Work-item 2 of
        (gdb) continue 70
        [Work-item 72 of
        (gdb) set work-item-locking on
        (gdb) break work.cl:27
        (gdb) continue
        Breakpoint 2,
        (gdb) print gid
        = 72
        (gdb) continue
        round 0
        Breakpoint 1,
        [Work-item 72 of
        (gdb) set work-item-locking off
        (gdb) continue
        [Work-item 64 of",
    );
}

/// gdb's own verdict is the oracle: a cast keeps a condition from being understood by the engine.
#[test]
fn the_engine_agrees_with_gdb_on_conditions() {
    let source = "typedef struct { short low; float2 at; } Cell;
        // run: k 8x4 4x2 random:32
        kernel void k(global int *data) {
            int i = get_global_id(0) + 8 * get_global_id(1), grid[2][2] = {{0, i}, {-i, 3}};
            uint u = data[i]; char c = data[i]; uchar b = u >> 8; float f = i * 0.1f; long l = -(long)u;
            Cell cell = {data[i], (float2)(i, -f)}, *p = &cell;
            data[i] = 0;
        }";
    let conditions = [
        "i % 7 == 3 || !(i & 30)",
        "data[i] < 0 && u > 5",
        "u - 1 < 2000000000 || i == 4",
        "c < -20 && b >= 0x80",
        "c + b > 200 || c == b",
        "f > 1.2 && f <= 2.5f",
        "f * 2 == 1 || l / 3 > -400000000",
        "p->at.y < -2.9 || cell.low > 30000",
        "grid[1][0] + grid[0][1] * 2 == 9 || *data == i",
        "(1 << i % 8) & 68 && ~i % 3",
        "$local_id.y == 1 && $group_id[0] == 1 && get_global_size(1) == 4",
        "get_global_id(0) - 3 > 100 && i > 20",
    ];
    let print = |index: usize, condition: &str, by: &str| {
        format!(
            "(gdb) break k.cl:7 if {condition}\n(gdb) python gdb.breakpoints()[-1].commands = 'silent\\necho {by} {index}:\\noutput i\\necho \\\\n\\ncontinue'\n"
        )
    };
    for (index, condition) in conditions.iter().enumerate() {
        let hits = |condition: &str| {
            let output = check_kernels(source, &(print(index, condition, "hit") + "(gdb) run\nexited normally"));
            output.lines().filter(|line| line.starts_with("hit")).map(str::to_owned).collect::<Vec<_>>()
        };
        let expected = hits(&format!("(int) 1 && ({condition})"));
        assert!((1..32).contains(&expected.len()), "{condition}: {expected:?}");
        assert_eq!(hits(condition), expected, "{condition}");
    }
}

#[test]
fn kernel_commands_in_host_code_get_a_plain_message() {
    let commands = [
        "work-item 1",
        "info work-items",
        "each 1",
        "who-wrote 1",
        "print get_global_id(0)",
        "reverse-step",
        "reverse-continue",
    ];
    let refusals = commands.map(|command| format!("(gdb) {command}\no work-item is stopped here\n")).concat();
    check(&format!(
        "{refusals}(gdb) info buffers\nnot running\n(gdb) break host.c:22\n(gdb) run\n{refusals}(gdb) delete\n(gdb) continue\nexited normally"
    ));
}
