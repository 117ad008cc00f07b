"""What gridstep adds to gdb. The driver's side of it is the `debug` crate."""

from __future__ import annotations

import gdb

from . import (
    backtrace,
    buffers,
    commands,
    cuda,
    expressions,
    front_ends,
    items,
    markers,
    previews,
    printers,
    processes,
    reverse,
    sources,
    stops,
    sycl,
    sycl_values,
    wishes,
)


def start(socket: str, script: str) -> None:
    """`socket` is where descendants ask to be attached to, and `script` the program, if that is no executable."""
    # With no locale, as in a container, gdb could not hand Python a path that has an accent.
    if "ANSI_X3.4-1968" in gdb.execute("show host-charset", to_string=True):
        gdb.execute("set host-charset UTF-8")
    gdb.execute("set breakpoint pending on")
    # A launch starts and ends threads of its own.
    gdb.execute("set print thread-events off")
    # So that `step` at a launch goes into the kernel, and not into the C++ bindings.
    gdb.execute("skip -gfile CL/*.hpp", to_string=True)
    for module in (
        commands,
        expressions,
        wishes,
        front_ends,
        stops,
        markers,
        items,
        cuda,
        reverse,
        printers,
        buffers,
        backtrace,
        sycl_values,
        sycl,
        sources,
        previews,
    ):
        module.install()
    processes.install(socket, script or None)
