"""Threads, and selecting their frames. The work-item in focus and its neighbours count as threads.

A neighbour is only *glanced* at, which leaves the launch as it was. It takes the focus when it is moved or changed.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import gdb

from .. import driver, focus, items, stock, sycl
from ..driver import Message
from . import channel

T = TypeVar("T")
Id = tuple[int, ...]

NEIGHBOURS_EACH_SIDE = 4
# The ids below it are gdb's numbers for the host's threads.
FIRST_ITEM = 1_000_000

# Called when what was known of the last stop no longer holds.
on_stop: list[Callable[[], None]] = []


class Handles(Generic[T]):
    """Numbers for things that last until the next stop. None is used twice, so a stale one is known."""

    _numbers = itertools.count(1)

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.known: dict[int, T] = {}
        on_stop.append(self.known.clear)

    def add(self, thing: T) -> int:
        number = next(Handles._numbers)
        self.known[number] = thing
        return number

    def __getitem__(self, number: int) -> T:
        if number not in self.known:
            raise gdb.GdbError(f"There is no {self.noun} {number} at this stop.")
        return self.known[number]


class Place(NamedTuple):
    """A frame. One without a level is only a line, and has no variables."""

    thread_id: int
    level: int | None


class Stop:
    """The threads as they were when the editor was told of a stop."""

    def __init__(self) -> None:
        self.thread_id = 1
        # The launch that has stopped, if one has.
        self.launch: Message | None = None
        self.glanced_at: Id | None = None
        # Whether the user has not chosen the place, which may then lie in a library.
        self.is_sudden = False


frames: Handles[Place] = Handles("frame")
_stop = Stop()
_item_threads: dict[Id, int] = {}
_thread_items: dict[int, Id] = {}


def global_id(launch: Message) -> Id:
    return tuple(launch["queries"]["global_id"])


def _thread_of(item: Id) -> int:
    thread_id = _item_threads.setdefault(item, FIRST_ITEM + len(_item_threads))
    _thread_items[thread_id] = item
    return thread_id


def is_item(thread_id: int) -> bool:
    return thread_id >= FIRST_ITEM


def stopped_thread() -> int:
    return _stop.thread_id


def is_sudden_stop() -> bool:
    return _stop.is_sudden


def _all_threads() -> list[gdb.InferiorThread]:
    return sorted((thread for one in gdb.inferiors() for thread in one.threads()), key=lambda thread: thread.global_num)


def note_stop(reason: str) -> int:
    global _stop
    for forget in on_stop:
        forget()
    _stop, link = Stop(), driver.current()
    _stop.is_sudden = reason in ("exception", "pause", "data breakpoint")
    _stop.launch = link.stopped_launch() if link else None
    if _stop.launch is not None and driver.is_in_kernel():
        _stop.thread_id = _thread_of(global_id(_stop.launch))
    else:
        _stop.thread_id = gdb.selected_thread().global_num
        # Another thread has stopped the program while a work-item was on its way into a slot or out of it.
        _stop.launch = None
    return _stop.thread_id


def _switch_thread(wanted: list[gdb.InferiorThread]) -> None:
    if not wanted:
        raise gdb.GdbError("There is no such thread.")
    if wanted[0] is not gdb.selected_thread():
        wanted[0].switch()
    gdb.newest_frame().select()


def _enter_launch() -> Message:
    launch = _stop.launch
    if launch is None:
        raise gdb.GdbError("No work-item is stopped. Set a breakpoint in a kernel.")
    _switch_thread([thread for thread in _all_threads() if thread.ptid[1] == launch["thread"]])
    return launch


def _end_glance() -> None:
    if _stop.glanced_at is not None:
        _stop.glanced_at = None
        _enter_launch()
        link = driver.current()
        assert link is not None
        link.request("end_survey")
        focus.refocus()


def go_to_launch() -> Message:
    _end_glance()
    return _enter_launch()


def _item_of(thread_id: int) -> Id:
    item, launch = _thread_items.get(thread_id), _enter_launch()
    if item is None or not all(number in axis for number, axis in zip(item, items.all_ids(launch))):
        raise gdb.GdbError("There is no such thread.")
    return item


def look_at(thread_id: int) -> bool:
    """False for a work-item that is not under way, and does not come to the line of the one in focus."""
    if not is_item(thread_id):
        _end_glance()
        _switch_thread([thread for thread in _all_threads() if thread.global_num == thread_id])
        return True
    item = _item_of(thread_id)
    if item == _stop.glanced_at or item == global_id(go_to_launch()):
        return True
    _stop.glanced_at = item
    if driver.in_kernel()[0].request("glance", id=item)["stop"]:
        focus.refocus()
        return True
    _end_glance()
    return False


def go_home() -> None:
    """Selects the thread that has stopped, and ends any glance."""
    _end_glance()
    if _stop.launch is not None:
        _enter_launch()


def is_beside_launch() -> bool:
    """Whether one of the host's threads is selected while a work-item is stopped."""
    return _stop.launch is not None and driver.thread_id() != _stop.launch["thread"]


def is_neighbour(thread_id: int) -> bool:
    return is_item(thread_id) and thread_id != _stop.thread_id


def take_up(thread_id: int) -> None:
    """Makes a thread the one that commands act on."""
    if is_neighbour(thread_id):
        item = _item_of(thread_id)
        go_to_launch()
        items.switch(list(item))
    else:
        look_at(thread_id)


def place_of(frame_id: int | None) -> Place:
    if frame_id:
        return frames[frame_id]
    look_at(_stop.thread_id)
    return Place(_stop.thread_id, top_level())


def shown_stack() -> Iterator[tuple[int, gdb.Frame]]:
    """With their levels. As in gdb's backtrace, those of SYCL's headers are left out."""
    launch = driver.view()
    is_sycl = launch is not None and launch["is_sycl"]
    return ((level, frame) for level, frame in enumerate(stock.frames()) if not is_sycl or sycl.is_users(frame))


def top_level() -> int:
    return next((level for level, _ in shown_stack()), 0)


def select_level(level: int | None) -> gdb.Frame:
    frame = None if level is None else next(itertools.islice(stock.frames(), level, None), None)
    if frame is None:
        raise gdb.GdbError("This frame has no variables.")
    frame.select()
    return frame


def select(place: Place) -> gdb.Frame:
    return select_level(place.level if place.level is not None and look_at(place.thread_id) else None)


def name_item(launch: Message, item: Id) -> str:
    if not launch["is_cuda"]:
        return f"Work-item {focus.coordinates(launch, list(item))}"
    block, thread = zip(*map(divmod, item, launch["queries"]["local_size"]))
    return f"Block {focus.triple(list(block))}, thread {focus.triple(list(thread))}"


def _neighbourhood(launch: Message) -> list[Id]:
    """The focus comes first, since editors fall back on the first thread. CUDA's are all of one block."""
    box = items.ids_in_groups(None, launch) if launch["is_cuda"] else items.all_ids(launch)
    width, height, _ = sizes = [axis.stop - axis.start for axis in box]
    x, y, z = (number - axis.start for number, axis in zip(global_id(launch), box))
    middle = x + width * (y + height * z)
    near = range(max(middle - NEIGHBOURS_EACH_SIDE, 0), min(middle + NEIGHBOURS_EACH_SIDE + 1, math.prod(sizes)))
    others = (index for index in near if index != middle)
    ids = ((box[0][at % width], box[1][at // width % height], box[2][at // width // height]) for at in others)
    return [global_id(launch), *ids]


@channel.request_at_any_time
def threads() -> Message:
    launch = None if stock.is_running() else _stop.launch
    rows = [(_thread_of(item), name_item(launch, item)) for item in _neighbourhood(launch)] if launch else []
    for thread in _all_threads():
        name = thread.name or "thread"
        if not name.startswith("gridstep-") or thread.global_num == _stop.thread_id:
            rows.append((thread.global_num, f"Host: {name} ({thread.ptid[1]})"))
    return {"threads": [{"id": thread_id, "name": name} for thread_id, name in rows]}
