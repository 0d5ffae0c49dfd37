"""Odradek's commands, running in the background of a test."""

from __future__ import annotations

import contextlib
import os
import select
import subprocess
from typing import IO

from rig.distributions import odradek


def launch(
    cleanup: contextlib.ExitStack, name: str, *arguments: object, stdout: int | IO[bytes] = subprocess.PIPE
) -> subprocess.Popen[bytes]:
    """Starts bin/NAME.sh, with unbuffered pipes. It is killed when the test ends."""
    tools = odradek()
    process = subprocess.Popen(
        [str(word) for word in (tools.script(name), *arguments)],
        env={**os.environ, **tools.environment},
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=subprocess.PIPE,
    )
    cleanup.enter_context(process)
    cleanup.callback(process.kill)
    return process


def next_line(pipe: IO[bytes]) -> bytes:
    assert select.select([pipe], [], [], 60)[0], "nothing was printed"
    return pipe.readline()
