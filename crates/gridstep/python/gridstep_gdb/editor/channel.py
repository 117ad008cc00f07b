"""The link to the adapter: lines of JSON on the socket that gdb was given as its standard input."""

from __future__ import annotations

import collections
import json
import os
import socket
import threading
import traceback
from collections.abc import Callable
from typing import TypeVar

import gdb

from .. import stock
from ..driver import Message

Handler = TypeVar("Handler", bound=Callable[..., "Message | None"])

_handlers: dict[str, Callable[..., Message | None]] = {}
# The names of the requests that need no stop.
ANY_TIME: set[str] = set()


class Request:
    def __init__(self, number: int, name: str, arguments: Message) -> None:
        self.number, self.name, self.arguments = number, name, arguments
        self.is_answered = False

    def answer(self, kind: str, content: object) -> None:
        if not self.is_answered:
            self.is_answered = True
            _send({kind: [self.number, content]})


inbox: collections.deque[Request] = collections.deque()
_has_come = threading.Event()
# The innermost is last.
_under_way: list[Request] = []
_socket: socket.socket


def request(handler: Handler) -> Handler:
    """Makes a function serve the request of its name. It returns the body of the reply."""
    _handlers[handler.__name__] = handler
    return handler


def request_at_any_time(handler: Handler) -> Handler:
    ANY_TIME.add(handler.__name__)
    return request(handler)


def _send(message: Message) -> None:
    # The adapter refuses half a surrogate pair, which is how Python keeps a byte that is not UTF-8.
    line = json.dumps(message, ensure_ascii=False).encode(errors="replace") + b"\n"
    try:
        _socket.sendall(line, socket.MSG_NOSIGNAL)
    except OSError:
        # The reader finds out too, and ends the session.
        return


def tell(event: str, **body: object) -> None:
    _send({"event": [event, body]})


def log(text: str, category: str = "console", **more: object) -> None:
    gdb.flush()
    tell("output", category=category, output=text.rstrip("\n") + "\n", **more)


def reply_early(body: Message) -> None:
    """For a request that lets the program run."""
    if _under_way:
        _under_way[-1].answer("reply", body)


def is_due() -> bool:
    """Whether the request under way has yet to be answered."""
    return bool(_under_way) and not _under_way[-1].is_answered


def perform(request: Request) -> None:
    _under_way.append(request)
    try:
        body = _handlers[request.name](**request.arguments)
        gdb.flush()
        request.answer("reply", body or {})
    except Exception as error:
        is_expected = isinstance(error, (gdb.error, gdb.GdbError, ValueError, OverflowError))
        text = str(error) if is_expected else f"gridstep failed; please report this:\n{traceback.format_exc()}"
        if request.is_answered:
            log(text, "important")
        request.answer("refusal", text)
    finally:
        _under_way.pop()


def take(seconds: float) -> Request | None:
    if not inbox:
        _has_come.wait(seconds)
    _has_come.clear()
    return inbox.popleft() if inbox else None


def _read(attend: Callable[[], None]) -> None:
    def deliver(request: Request) -> None:
        inbox.append(request)
        _has_come.set()
        gdb.post_event(attend)

    try:
        for line in _socket.makefile("rb"):
            number, named = json.loads(line)
            deliver(Request(number, *named.popitem()))
    except (OSError, ValueError):
        # The adapter has been killed, perhaps in the middle of a line.
        pass
    deliver(Request(0, "disconnect", {"terminate_debuggee": None}))


def open_up(attend: Callable[[], None]) -> None:
    """`attend` is called after a request has come, if gdb is waiting for the program."""
    global _socket
    _socket = socket.socket(fileno=os.dup(0))
    # Neither the program nor a command such as `shell` may read the requests.
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    stock.start_thread(lambda: _read(attend))
