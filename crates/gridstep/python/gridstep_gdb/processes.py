"""Programs as they are really started: by a script, by a front end, or before gdb was."""

from __future__ import annotations

import contextlib
import os
import shlex
import socket
import struct

import gdb

from . import commands, driver, stock, stops, wishes
from .commands import say
from .driver import Message

# The descendants that have been attached to, by the number of their inferior.
_adopted: dict[int, int] = {}
# The processes that the user has attached to.
_attached: set[int] = set()
# Descendants that have asked while the user had the prompt.
_waiting: list[tuple[int, socket.socket]] = []


def _adopt_waiting() -> None:
    is_idle = not stock.has_processes()
    while _waiting and (is_idle or stock.is_running()) and not driver.Driver.is_asking:
        pid, connection = _waiting.pop(0)
        with connection:
            try:
                _adopt(pid)
            except gdb.error as error:
                say(f"gridstep: cannot debug process {pid}, which uses OpenCL: {error}")


def _adopt(pid: int) -> None:
    gdb.execute("set schedule-multiple on")
    free = [inferior.num for inferior in gdb.inferiors() if inferior.num in _adopted and inferior.pid == 0]
    if not free:
        gdb.execute("add-inferior", to_string=True)
    number = free[0] if free else max(inferior.num for inferior in gdb.inferiors())
    gdb.execute(f"inferior {number}", to_string=True)
    gdb.execute("file", to_string=True)
    _adopted[number] = pid
    # In the background, so that the command that is running goes on.
    gdb.execute(f"attach {pid} &", to_string=True)
    say(f"[Process {pid} uses OpenCL, and is now inferior {number}.]")


def _listen(listener: socket.socket) -> None:
    while True:
        connection, _ = listener.accept()
        pid, user, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
        if user == os.getuid():
            _waiting.append((pid, connection))
            gdb.post_event(_adopt_waiting)
        else:
            connection.close()


def _other_inferior() -> gdb.Inferior | None:
    return next((other for other in gdb.inferiors() if other.pid != 0 and other is not gdb.selected_inferior()), None)


def _let_go() -> None:
    other = _other_inferior()
    gdb.execute("detach", to_string=True)
    if other is not None:
        gdb.execute(f"inferior {other.num}", to_string=True)


class Exit(gdb.Breakpoint):
    """gdb stops all processes when one exits, so a descendant is detached from just before."""

    def __init__(self) -> None:
        super().__init__(function="gridstep_noticed", qualified=True, internal=True)
        self.silent = True
        self.commands = f"{commands.command_for(_let_go)}\ncontinue"

    def stop(self) -> bool:
        is_adopted = gdb.selected_inferior().num in _adopted
        return is_adopted and stops.notice()["notice"] == "exit" and _other_inferior() is not None


def _kill_adopted() -> None:
    """gdb would only detach from them."""
    for inferior in gdb.inferiors():
        if inferior.pid != 0 and _adopted.get(inferior.num) == inferior.pid:
            with contextlib.suppress(gdb.error):
                gdb.execute(f"kill inferiors {inferior.num}", to_string=True)


def _await_launch(launch: Message | None) -> None:
    """After `attach`, the process stops in its next launch."""
    inferior = gdb.selected_inferior()
    if launch is not None:
        wishes.state.awaits_launch = False
    elif inferior.was_attached and inferior.num not in _adopted and inferior.pid not in _attached:
        _attached.add(inferior.pid)
        wishes.state.awaits_launch = True
    wishes.send()


def _check_attached(_: gdb.StopEvent) -> None:
    inferior = gdb.selected_inferior()
    if inferior.was_attached and inferior.pid not in _attached and driver.current() is None:
        _attached.add(inferior.pid)
        say(
            f"gridstep: process {inferior.pid} has not loaded the virtual GPU. Its kernels can be debugged only if it "
            "was started by `gridstep run`, or after `gridstep env`."
        )


def _start_listening(name: str) -> None:
    listener = socket.socket(socket.AF_UNIX)
    listener.bind("\0" + name)
    listener.listen()
    stock.start_thread(lambda: _listen(listener))


class Interpreter:
    """That of a script, which gdb has been given as the program."""

    def __init__(self, script: str) -> None:
        self.path: str | None = None
        gdb.execute(f"""set exec-wrapper /bin/sh -c 'shift; exec "$0" "$@"' {shlex.quote(script)}""")

    def restore(self) -> None:
        """The last run of the script may have turned into another program."""
        present = gdb.selected_inferior().progspace.filename
        if self.path is None:
            self.path = present
        elif present != self.path:
            gdb.execute(f"file {shlex.quote(self.path)}", to_string=True)


def _start_afresh(interpreter: Interpreter | None) -> None:
    wishes.note_command("run")
    if _adopted:
        _kill_adopted()
        gdb.execute("inferior 1", to_string=True)
    if interpreter is not None:
        interpreter.restore()


def _withdraw_preload() -> None:
    """The library that mends gdb 13 is for gdb alone."""
    users, is_ours, _ = os.environ.get("LD_PRELOAD", "").partition(":libgridstep-ptrace.so")
    if users and is_ours:
        os.environ["LD_PRELOAD"] = users
        gdb.execute(f"set environment LD_PRELOAD={users}")
    elif is_ours:
        del os.environ["LD_PRELOAD"]
        gdb.execute("unset environment LD_PRELOAD")


def install(socket_name: str, script: str | None) -> None:
    interpreter = None if script is None else Interpreter(script)
    _start_listening(socket_name)
    # The program's environment is a copy. What `shell` runs must not wait for gdb, which waits for it.
    os.environ.pop("GRIDSTEP_SETTINGS", None)
    _withdraw_preload()
    commands.quietly(Exit)
    stops.on_prompt.append(_await_launch)
    gdb.events.stop.connect(_check_attached)
    gdb.events.cont.connect(lambda _: gdb.post_event(_adopt_waiting) if _waiting else None)
    gdb.events.gdb_exiting.connect(lambda _: _kill_adopted())
    commands.before("run", lambda: _start_afresh(interpreter))
