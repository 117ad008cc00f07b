"""The plumbing of commands and hooks, and `help gridstep`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import TypeVar

import gdb

Action = Callable[[str], None]
T = TypeVar("T")

HELP = """Debug OpenCL and CUDA kernels as you do host code.
Breakpoints, stepping, backtraces, printing and `set var` work in kernels, for the work-item in focus. A breakpoint can
be set before its kernel is built. An error stops the work-item just before it happens.

work-item [X[,Y[,Z]]]          Show the work-item in focus, or switch to another.
cuda thread (X,Y,Z)            The same in CUDA's terms. There are also `cuda block`, `cuda warp` and `cuda lane`.
info work-items                Say where each work-item is. So do `info cuda threads`, `blocks` and `kernels`.
each EXPR                      Print an expression for each work-item of a group or range.
set work-item-locking on       Let only the work-item in focus stop at breakpoints.
catch launch [KERNEL]          Stop at the start of a launch.
catch api [FUNCTION]           Stop at a call of the OpenCL or CUDA API.
watch, rwatch, awatch EXPR     Stop when any work-item changes, reads or touches kernel memory.
reverse-step, reverse-next, reverse-finish, reverse-continue
                               Go backwards within the launch.
who-wrote EXPR                 Go back to the write that produced a value.
info buffers                   List the buffers and images.
save buffer BUFFER FILE        Save one as .npy or .png.

Expressions can use $global_id, $local_id and $group_id, which have the components x, y and z, and get_global_id(0)
and its kin, or threadIdx and its kin. Each command has its own help."""


class Command(gdb.Command):
    """Runs a function, whose docstring is the help."""

    def __init__(self, name: str, action: Action, category: int, repeats: bool) -> None:
        self.__doc__ = inspect.getdoc(action)
        self.action, self.repeats = action, repeats
        super().__init__(name, category, gdb.COMPLETE_EXPRESSION)

    def invoke(self, argument: str, from_tty: bool) -> None:
        if not self.repeats:
            self.dont_repeat()
        try:
            self.action(argument.strip())
        except gdb.error as error:
            raise gdb.GdbError(str(error)) from None


def define(name: str, action: Action, category: int = gdb.COMMAND_DATA, repeats: bool = False) -> None:
    Command(name, action, category, repeats)


_actions: list[Callable[[], None]] = []


def command_for(action: Callable[[], None]) -> str:
    """A line of gdb's own language that runs a function."""
    _actions.append(action)
    return f"maintenance gridstep {len(_actions) - 1}"


def _run_action(number: str) -> None:
    """Used by gridstep's hooks."""
    if not number.isdigit() or int(number) >= len(_actions):
        raise gdb.GdbError("This command is only for gridstep's hooks.")
    _actions[int(number)]()


def output_of(command: str) -> str:
    """Under MI, gdb 18 would give records in place of the text, and not always in UTF-8."""
    if gdb.execute("echo .", to_string=True) != ".":
        escaped = command.replace("\\", "\\\\").replace('"', '\\"')
        command = f'interpreter-exec console "{escaped}"'
    return gdb.execute(command, to_string=True)


def before(command: str, action: Callable[[], None]) -> None:
    """Adds to a command's hook, which the user's own settings may have defined."""
    try:
        body = output_of(f"show user hook-{command}").splitlines()[1:]
    except gdb.error:
        body = []
    with gdb.with_parameter("confirm", False):
        gdb.execute("\n".join([f"define hook-{command}", command_for(action), *filter(None, body), "end"]))


_quiet_jobs: list[Callable[[], None]] = []


def quietly(make: Callable[[], T]) -> T:
    """Drops what gdb says meanwhile, which it can only do for a command."""
    made: list[T] = []
    _quiet_jobs.append(lambda: made.append(make()))
    output_of(_RUN_QUIET_JOB)
    return made[0]


_RUN_QUIET_JOB = command_for(lambda: _quiet_jobs.pop()())


def say(text: str) -> None:
    gdb.write(text + "\n")


def say_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def install() -> None:
    def show_help(_: str) -> None:
        say(HELP)

    show_help.__doc__ = HELP
    define("gridstep", show_help, gdb.COMMAND_SUPPORT)
    define("maintenance gridstep", _run_action, gdb.COMMAND_MAINTENANCE, repeats=True)
