"""`%load_ext gridstep`: each cell shows the findings of its kernels."""

from __future__ import annotations

import atexit
import sys
from typing import Any

from .session import Session

_session: Session | None = None


def _show_reports(_result: object) -> None:
    for report in _session.take_reports() if _session else []:
        print(report.text, end="\n\n", file=sys.stderr, flush=True)


def load_ipython_extension(shell: Any) -> None:
    global _session
    # The driver cannot be unloaded, so one session serves all loads.
    if _session is None:
        _session = Session()
        atexit.register(_session.close)
    shell.events.register("post_run_cell", _show_reports)


def unload_ipython_extension(shell: Any) -> None:
    shell.events.unregister("post_run_cell", _show_reports)
