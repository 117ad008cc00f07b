"""Run in gdb: takes eight steps forwards and then back, and prints the seconds that the slowest of each took."""

import time

import gdb


def seconds(command: str) -> float:
    started = time.perf_counter()
    gdb.execute(command)
    return time.perf_counter() - started


for command in ("step", "reverse-step"):
    print(f"{command}={max(seconds(command) for _ in range(8))}")
