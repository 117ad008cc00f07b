"""Shows gdb the kernels inside an executable before it runs, so that breakpoints can name their lines and variables.

A preview's code is in no process, so it goes before one starts. The real stand-ins are loaded before `main`.
"""

from __future__ import annotations

import os
import shlex
import subprocess

import gdb

from . import commands, stock

# Far from where gdb puts an executable that is not running, and from one another.
SPACING = 1 << 40
# A program that has kernels in it calls this.
REGISTRATION = b"__cudaRegisterFatBinary"

_shown: list[str] = []
# Empty if gdb starts by attaching, which no hook sees.
_launcher = os.environ.get("GRIDSTEP_GDB_LAUNCHER", "")


def _show(event: gdb.NewObjFileEvent) -> None:
    file = event.new_objfile
    if file.filename is None or not stock.is_executable(file) or gdb.selected_inferior().pid:
        return
    _hide()
    if not stock.mentions(file, REGISTRATION):
        return
    listing = subprocess.run([_launcher, "previews", file.filename], capture_output=True, text=True, check=False)
    for path in listing.stdout.splitlines():
        _shown.append(path)
        with gdb.with_parameter("confirm", False):
            gdb.execute(f"add-symbol-file {shlex.quote(path)} -o {SPACING * len(_shown)}", to_string=True)


def _hide() -> None:
    loaded = {file.filename for file in gdb.objfiles()}
    while _shown:
        if (path := _shown.pop()) in loaded:
            gdb.execute(f"remove-symbol-file {shlex.quote(path)}", to_string=True)


def install() -> None:
    if _launcher:
        gdb.events.new_objfile.connect(_show)
    for command in ("run", "start", "starti", "attach"):
        commands.before(command, _hide)
