"""Starts a gdb as Eclipse does, with MI on a second terminal, and joins that to standard input and output."""

import os
import pty
import select
import subprocess
import sys
import tty

ours, theirs = pty.openpty()
tty.setraw(theirs)
console, consoles_other_end = pty.openpty()
words = ["--interpreter", "mi2", "--nx", "-q", "--interpreter", "console", "-ex", f"new-ui mi {os.ttyname(theirs)}"]
streams = dict.fromkeys(["stdin", "stdout", "stderr"], consoles_other_end)
gdb = subprocess.Popen([sys.argv[1], *words, *sys.argv[2:]], **streams)
destinations = {0: ours, ours: 1, console: os.open(os.devnull, os.O_WRONLY)}
while gdb.poll() is None:
    for source in select.select(destinations, [], [], 0.1)[0]:
        os.write(destinations[source], os.read(source, 4096))
