"""What several modules need of stock gdb, and its Python interface lacks."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator

import gdb

# The names of libraries and functions come early in an executable.
BYTES_SEARCHED = 1 << 20


def size_type() -> gdb.Type:
    return gdb.selected_inferior().architecture().integer_type(64, False)


def frames() -> Iterator[gdb.Frame]:
    """Of the selected thread, from the innermost on, as far as they can be unwound."""
    frame: gdb.Frame | None = gdb.newest_frame()
    while frame is not None:
        yield frame
        try:
            frame = frame.older()
        except gdb.error:
            return


def language_of_frame() -> contextlib.AbstractContextManager[None]:
    """While gdb tests a breakpoint, its language is still that of the last stop."""
    return gdb.with_parameter("language", gdb.selected_frame().language())  # type: ignore[no-untyped-call]


def is_running() -> bool:
    return any(thread.is_running() for inferior in gdb.inferiors() for thread in inferior.threads())


def has_processes() -> bool:
    return any(inferior.threads() for inferior in gdb.inferiors())


def is_executable(file: gdb.Objfile) -> bool:
    """As opposed to a library."""
    return file.filename is not None and file.filename == gdb.selected_inferior().progspace.filename


def mentions(file: gdb.Objfile, name: bytes) -> bool:
    """Whether an executable names this library or function."""
    with contextlib.suppress(OSError), open(file.filename or "", "rb") as executable:
        return name in executable.read(BYTES_SEARCHED)
    return False


def start_thread(work: Callable[[], None]) -> None:
    """It blocks all signals, since gdb must get them on its own thread."""
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    threading.Thread(target=work, daemon=True).start()
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
