//! Printing, watching and saving memory.

use super::{check, check_in, check_kernels, workshop};
use crate::support::{Run, fixture, read};

#[test]
fn every_sort_of_value_prints() {
    check_kernels(
        &read(fixture("debugged/types.cl")),
        "(gdb) break k.cl:29
        (gdb) run
        (gdb) info locals
        shared = {0, 0}
        m = {tag = 97 'a', weight = 0.5, total = 8}
        big = {cells = {{1, 2, 3}, {4, 5, 6}}, either = {bits = 0, real = 0}}
        colour = GREEN
        text = 0x… \"hello\"
        v = {1, 2, 3}
        some = {<undefined>, 0, <undefined>, <undefined>,
        part = 1 <partly undefined>
        third = 0x… <data+12>
        beyond = 0x… <data+32, out of bounds>
        (gdb) print v.zyx * 2
        = {6, 4, 2}
        (gdb) print *data@4
        = {0, 1, 2, 3}
        (gdb) print &big.cells[1]
        <big+12>
        (gdb) print data[5000]
        = <out of bounds>
        (gdb) set var data[8] = 1
        (gdb) set var part = 7
        (gdb) print part
        = 7
        not: undefined
        (gdb) set var third = 0
        (gdb) info buffers
        2 image … 64 READ_ONLY|COPY_HOST_PTR picture in types at
        (gdb) delete
        (gdb) continue
        exited normally",
    );
}

#[test]
fn any_number_of_watchpoints_name_the_work_item() {
    let many: String = (300..310).map(|index| format!("(gdb) watch out[{index}]\n")).collect();
    check(&format!(
        "(gdb) tbreak work.cl:19
        (gdb) run
        (gdb) watch tile[70]
        Watchpoint 2: tile[70]
        (gdb) watch sum if sum > 20
        (gdb) rwatch in[200]
        (gdb) watch gid + 1
        watch something that is in memory
        {many}
        (gdb) continue
        Watchpoint 2: tile[70]
        Old value = <undefined>
        New value = 170
        Written by work-item 70.
        21 barrier
        (gdb) continue
        Watchpoint 3: sum
        Old value = 10
        New value = 32
        (gdb) disable 3
        (gdb) continue
        Read watchpoint 4: in[200]
        Value = 200
        Read by work-item 200.
        (gdb) continue 1
        Written by work-item 300.
        (gdb) continue
        Written by work-item 301.
        (gdb) reverse-continue 2
        Watchpoint 5: out[300]
        New value = <undefined>
        29 out[gid]
        (gdb) info watchpoints
        Watchpoint 14, in kernels: out[309]
        (gdb) delete 5-14
        (gdb) continue
        round 0: 66 136
        Read by work-item 200.
        Watchpoint 2 deleted
        (gdb) delete
        (gdb) up
        (gdb) watch -l round
        atchpoint 15
        (gdb) continue
        New value = 2"
    ));
}

#[test]
fn watchpoints_see_atomics_copies_and_images() {
    check_kernels(
        "typedef struct { int a[3]; } Three;
        // run: k 4 4 iota:16 image:2:2:w
        kernel void k(global int *data, write_only image2d_t picture) {
            local int tile[4];
            int i = get_global_id(0);
            atomic_add(data, i);
            event_t copied = async_work_group_copy(tile, data + 4, 4, 0);
            wait_group_events(1, &copied);
            if (i == 2) *(global Three *)(data + 12) = *(global Three *)(data + 8);
            write_imagef(picture, (int2)(i % 2, i / 2), (float4)(i));
        }",
        "(gdb) tbreak k
        (gdb) run
        (gdb) watch data[0]
        (gdb) watch tile[2]
        (gdb) awatch data[13]
        (gdb) watch ((float *) picture)[12]
        (gdb) continue
        New value = 1
        Written by work-item 1.
        (gdb) continue
        New value = 3
        Written by work-item 2.
        (gdb) delete 2
        (gdb) continue
        Watchpoint 3: tile[2]
        New value = 6
        (gdb) continue
        New value = 9
        Touched by work-item 2.
        (gdb) continue
        New value = 3
        Written by work-item 3.",
    );
}

#[test]
fn buffers_are_listed_and_saved() {
    let scratch = workshop();
    check_in(
        &scratch,
        &["./host"],
        "(gdb) tbreak work
        (gdb) run
        (gdb) info locals
        lid = <undefined>
        (gdb) thread 1
        (gdb) info buffers
        Num Type Address Bytes Flags Arguments Created
        1 buffer 0x… 2048 READ_ONLY in in work at host.c:13
        2 buffer 0x… 2048 READ_WRITE|ALLOC_HOST_PTR out in work at host.c:14
        (gdb) thread 2
        work (…) at work.cl:15
        (gdb) save buffer '(float4 *) in + 1' 'my vectors.npy'
        Saved 127 elements
        (gdb) save buffer in grey.png 32
        (gdb) save buffer in grey.png
        needs a width
        (gdb) save buffer in grey.png 33
        must divide the buffer's 512 elements
        (gdb) save buffer in grey.txt
        must end in .npy or .png
        (gdb) save buffer tile tile.npy
        That is no buffer
        (gdb) save buffer 1 nowhere/in.npy
        Cannot write
        (gdb) break host.c:23
        (gdb) continue
        (gdb) save buffer out out.npy 128",
    );
    let reader = "import numpy, PIL.Image as I; v, o, g = numpy.load('my vectors.npy'), numpy.load('out.npy'), I.open('grey.png')
print(v.shape, v[1, 2], o.dtype, o.shape, o[0, 5], g.size, g.getpixel((0, 0)), g.getpixel((0, 8)), g.getpixel((31, 15)))";
    let read = Run::of(scratch.command("/usr/bin/python3").args(["-c", reader]));
    assert_eq!(read.stdout, "(127, 4) 10.0 float32 (4, 128) 136.0 (32, 16) 0 128 255\n", "{}", read.stderr);
}
