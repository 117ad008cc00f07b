"""In each launch, steps a work-item forwards and then back, and compares all that it can see on the way."""

import os
import random

import gdb

dice = random.Random(int(os.environ["SEED"]))


def run(command):
    return gdb.execute(command, to_string=True)


def state():
    kernel = gdb.newest_frame()
    while kernel.older().find_sal().symtab.producer == "gridstep":
        kernel = kernel.older()
    items = int(gdb.parse_and_eval("get_global_size(0)"))
    memory = [str(kernel.read_var("out").dereference().cast(gdb.lookup_type("uint").array(items - 1)))]
    return [run("backtrace -frame-info location"), run("info locals"), str(kernel.read_var("shared")), memory]


def is_at_end():
    return run("with print frame-info source-line -- frame").split("\t")[-1] == "        }\n"


run("set print elements unlimited")
run("catch launch")
run("run")
steps = 0
while gdb.selected_inferior().pid:
    run(f"work-item {dice.randrange(int(gdb.parse_and_eval('get_global_size(0)')))}")
    command, states = dice.choice(["step", "next"]), []
    while len(states) < 40 and not is_at_end():
        states.append(state())
        run(command)
    for expected in reversed(states[dice.randrange(len(states) // 2) :]):
        run(f"reverse-{command}")
        assert state() == expected, f"after reverse-{command}:\n{state()}\nin place of\n{expected}"
        steps += 1
    run("continue")
print(f"{steps} steps agreed")
