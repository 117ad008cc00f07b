"""A thread's frames, as an editor lists them."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator

from .. import driver, stops
from ..driver import Message
from . import channel, paths, threads
from .threads import Place

DEEPEST_STACK = 10_000


def _describe(place: Place, name: str, path: str | None = None, line: int | None = None) -> Message:
    described: Message = {"id": threads.frames.add(place), "name": name, "line": 0, "column": 0}
    if path is None or not line or not os.path.isfile(path):
        return {**described, "presentationHint": "subtle"}
    source = {"name": os.path.basename(path), "path": paths.for_editor(path)}
    if threads.is_sudden_stop() and stops.LIBRARY.search(path):
        # An editor opens the first source that has no such hint.
        source["presentationHint"] = "deemphasize"
    return {**described, "line": line, "column": 1, "source": source}


def _described_stack(thread_id: int) -> Iterator[Message]:
    launch = driver.view()
    for level, frame in threads.shown_stack():
        name, position = frame.name(), frame.find_sal()
        if launch is not None and launch["launched"] and name == "gridstep_launch":
            for call in launch["launched"]:
                yield _describe(Place(thread_id, None), call["function"] or "??", call["file"], call["line"])
            return
        path = position.symtab.fullname() if position.symtab else None
        yield _describe(Place(thread_id, level), name or f"{frame.pc():#x}", path, position.line)


@channel.request
def stack_trace(thread_id: int, start_frame: int, levels: int) -> Message:
    if threads.look_at(thread_id):
        stack = _described_stack(thread_id)
    else:
        stack = iter([{**_describe(Place(thread_id, None), "Does not come to this line"), "presentationHint": "label"}])
    end = min(start_frame + (levels or DEEPEST_STACK), DEEPEST_STACK)
    # One more tells whether the stack goes on.
    upper = list(itertools.islice(stack, end + 1))
    return {"stackFrames": upper[start_frame:end], **({"totalFrames": len(upper)} if len(upper) <= end else {})}
