"""Starting, attaching and ending."""

from __future__ import annotations

import contextlib
import os
import signal
from pathlib import Path

import gdb

from . import channel


class State:
    def __init__(self) -> None:
        self.is_attached = False
        self.stops_on_entry = False
        # Whether the user has asked to run without debugging.
        self.is_unattended = False
        self.is_over = False
        self.exit_code: int | None = None


state = State()


def alive() -> list[gdb.Inferior]:
    return [inferior for inferior in gdb.inferiors() if inferior.pid != 0 and inferior.threads()]


def is_killed() -> bool:
    """gdb does not notice that while the program is stopped."""
    thread = gdb.selected_thread()
    try:
        status = Path(f"/proc/{thread.ptid[0]}/task/{thread.ptid[1]}/status").read_bytes() if thread else b""
    except OSError:
        return True
    return b"\nState:\tZ" in status


def _announce(method: str) -> None:
    inferior = gdb.selected_inferior()
    name = inferior.progspace.filename or str(inferior.pid)
    channel.tell("process", name=name, systemProcessId=inferior.pid, isLocalProcess=True, startMethod=method)


@channel.request
def launch(stop_on_entry: bool, no_debug: bool) -> None:
    state.stops_on_entry, state.is_unattended = stop_on_entry and not no_debug, no_debug
    if gdb.selected_inferior().progspace.filename is None:
        raise gdb.GdbError("Set `program` to the host program that you built, or to a script that starts with #!.")
    gdb.execute("starti", to_string=True)
    channel.reply_early({})
    _announce("launch")


@channel.request
def attach(pid: int) -> None:
    if not alive():
        raise gdb.GdbError(f"gdb could not attach to process {pid}.")
    state.is_attached = True
    channel.reply_early({})
    _announce("attach")


def _on_exit(event: gdb.ExitedEvent) -> None:
    if event.inferior.num != 1:
        return
    number = gdb.convenience_variable("_exitsignal")
    state.exit_code = getattr(event, "exit_code", None if number is None else 128 + int(number))


def check() -> None:
    """Ends the session if the program has ended."""
    if state.is_over or (alive() and not is_killed()):
        return
    if alive():
        # No other signal ends a process that gdb has stopped.
        state.exit_code = 128 + signal.SIGKILL
    state.is_over = True
    gdb.flush()
    if state.exit_code is not None:
        channel.tell("exited", exitCode=state.exit_code)
    channel.tell("terminated")


def let_go() -> None:
    """The adapter does the killing, unless it has been killed itself."""
    for inferior in alive():
        with contextlib.suppress(gdb.error, OSError):
            if state.is_attached:
                gdb.execute(f"detach inferiors {inferior.num}", to_string=True)
            else:
                os.killpg(os.getpgid(inferior.pid), signal.SIGKILL)


def install() -> None:
    gdb.events.exited.connect(_on_exit)
