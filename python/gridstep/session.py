"""Puts a process that is already running under `gridstep run`.

The launcher is started on an idle child, whose environment this process then adopts.
"""

from __future__ import annotations

import contextlib
import ctypes
import importlib.metadata
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

# If its input ends without a farewell, this process has crashed, and the launcher's log is all that is left.
_CHILD = """
import json, os, sys
print(json.dumps(dict(os.environ)), flush=True)
if not sys.stdin.readline():
    os.write(int(sys.argv[1]), open("/dev/fd/2", "rb").read())
"""


class StartError(RuntimeError):
    pass


@dataclass(frozen=True)
class Report:
    text: str
    is_error: bool


def _executable() -> str:
    """The one from this wheel comes first, since its environment may not be active."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("gridstep") or []:
            if file.parts[-2:] == ("bin", "gridstep"):
                return str(file.locate())
    found = shutil.which("gridstep")
    if found is None:
        raise StartError("gridstep: there is no `gridstep` on PATH; install the wheel again")
    return found


def _driver() -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):
        return ctypes.CDLL("libgridstep.so", mode=os.RTLD_NOLOAD)
    return None


def _has_chosen_its_devices() -> bool:
    """A loader looks for drivers only once, and a driver reads its settings only once."""
    pyopencl = sys.modules.get("pyopencl")
    return pyopencl is not None and all("gridstep" not in platform.name for platform in pyopencl.get_platforms())


class Session:
    def __init__(self, options: Sequence[str] = ()) -> None:
        if _driver() is not None and "GRIDSTEP_SETTINGS" in os.environ:
            raise StartError("gridstep: the virtual GPU is already in use; restart Python, and load gridstep only once")
        # They stay open for as long as the session lasts.
        self._log, self._occurrences = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        self._reports: list[Report] = []
        stderr, occurrences = os.dup(2), self._occurrences.fileno()
        launcher = [_executable(), "run", "--error-exitcode=0", f"--occurrences=/dev/fd/{occurrences}", *options]
        self._launcher = subprocess.Popen(
            [*launcher, "--", sys.executable, "-I", "-c", _CHILD, str(stderr)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            pass_fds=[stderr, occurrences],
            start_new_session=True,
        )
        os.close(stderr)
        assert self._launcher.stdout is not None
        environment = self._launcher.stdout.readline()
        if not environment:
            raise StartError(self.close())
        os.environ.update(json.loads(environment))
        if _has_chosen_its_devices():
            self.close()
            raise StartError("gridstep: OpenCL is already in use; restart Python, and load gridstep before any of it")

    def take_reports(self) -> list[Report]:
        """Waits for the launches that are under way, and gives what was met since the last call."""
        driver = _driver()
        if driver is not None:
            driver.gridstep_settle()
        met = {}
        for occurrence in map(json.loads, self._occurrences.readlines()):
            if "text" in occurrence:
                self._reports.append(Report(occurrence["text"], occurrence["severity"] == "error"))
            met[occurrence["index"]] = self._reports[occurrence["index"]]
        return list(met.values())

    def close(self) -> str:
        """Gives the launcher's summary, or all that it said if it failed."""
        if self._log.closed:
            return ""
        self._launcher.communicate(b"\n")
        with self._log, self._occurrences:
            self._log.seek(0)
            lines = self._log.read().decode(errors="replace").strip().splitlines()
        if self._launcher.returncode != 0:
            return "\n".join(lines)
        return "\n".join(line for line in lines[-2:] if line.startswith(("gridstep: warning", "gridstep: checked")))
