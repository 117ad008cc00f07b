"""gdb's side of `gridstep dap`. The `dap` crate checks the editor's requests, and passes them on to these modules."""

from __future__ import annotations

import os

import gdb

from .. import stops
from . import breakpoints, channel, console, memory, motion, program, reasons, stacks, variables, views, watchpoints

# Each registers its handlers when it is imported.
__all__ = ["console", "stacks", "variables", "views", "watchpoints"]

# Values up to this size can be made, as with `@`.
LARGEST_VALUE = 1 << 26
# How often a stopped program is checked for having been killed, in seconds.
PATROL = 0.25


def serve() -> None:
    """Takes the place of gdb's prompt."""
    stops.is_in_words = False
    for setting in (
        "suppress-cli-notifications on",
        "print inferior-events off",
        "style enabled off",
        f"max-value-size {LARGEST_VALUE}",
        "unwindonsignal on",
    ):
        gdb.execute(f"set {setting}", to_string=True)
    for module in (breakpoints, memory, motion, program, reasons):
        module.install()
    channel.open_up(motion.attend)
    while not program.state.is_over:
        request = channel.take(PATROL)
        if request is not None:
            channel.perform(request)
        try:
            motion.settle()
        except gdb.error as error:
            channel.log(str(error))
        program.check()
    program.let_go()
    # On its way out, gdb would crash on the events that are still posted to it.
    gdb.flush()
    os._exit(0)
