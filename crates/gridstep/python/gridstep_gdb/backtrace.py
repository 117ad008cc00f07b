"""Shows the line that launched a kernel when gdb cannot unwind to it: the host is a script, or has gone on."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

import gdb
from gdb.FrameDecorator import FrameDecorator

from . import driver
from .driver import Message


class Launcher(FrameDecorator):
    def __init__(self, frame: gdb.Frame, calls: list[Message]) -> None:
        super().__init__(frame)
        self.frame, self.calls = frame, calls

    def function(self) -> str:
        return self.calls[0]["function"] or "??"

    def filename(self) -> str | None:
        path: str | None = self.calls[0]["file"]
        return path and path.removeprefix(os.getcwd() + "/")

    def line(self) -> int | None:
        line: int | None = self.calls[0]["line"]
        return line

    def address(self) -> None:
        return None

    def elided(self) -> Iterator[FrameDecorator]:  # type: ignore[override]
        return (Launcher(self.frame, [call]) for call in self.calls[1:])


class OccasionalFilter:
    """Any filter changes how gdb prints all frames, so ours are on only when they are needed."""

    is_allowed = True

    def is_needed(self, launch: Message) -> bool:
        raise NotImplementedError

    @property
    def enabled(self) -> bool:
        launch = driver.view() if self.is_allowed else None
        return launch is not None and self.is_needed(launch)

    @enabled.setter
    def enabled(self, is_allowed: bool) -> None:
        self.is_allowed = is_allowed


class Filter(OccasionalFilter):
    name, priority = "gridstep", 100

    def is_needed(self, launch: Message) -> bool:
        return bool(launch["launched"])

    def filter(self, iterator: Iterator[Any]) -> Iterator[Any]:
        launch = driver.view()
        for decorated in iterator:
            frame = decorated.inferior_frame()
            yield Launcher(frame, launch["launched"]) if launch and frame.name() == "gridstep_launch" else decorated


def install() -> None:
    gdb.frame_filters[Filter.name] = Filter()
