"""Drives kcat."""

from __future__ import annotations

import subprocess
import sys
import threading

from contract import Records, input_ended, main, report, settings

AFTER_KEY, AFTER_VALUE = "<key>", "<value>"
KCAT = ["kcat", *(f"-X{name}={value}" for name, value in settings().items())]


def produce(servers: str, topic: str, codec: str, records: Records) -> None:
    feed = b"".join(key + AFTER_KEY.encode() + value + AFTER_VALUE.encode() for key, value in records)
    command = [*KCAT, "-b", servers, "-P", "-t", topic, "-z", codec, "-K", AFTER_KEY, "-D", AFTER_VALUE]
    subprocess.run(command, input=feed, check=True)


def consume(servers: str, topic: str, group: str | None) -> None:
    source = ["-X", "auto.offset.reset=earliest", "-G", group, topic] if group else ["-C", "-t", topic]
    command = [*KCAT, "-b", servers, "-u", "-f", r"%p %o %K %S\n%k%s", *source]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as kcat:
        assert kcat.stdout
        threading.Thread(target=lambda: input_ended.wait() and kcat.terminate(), daemon=True).start()
        for line in kcat.stdout:
            partition, offset, key_size, value_size = map(int, line.split())
            report(partition, offset, kcat.stdout.read(key_size), kcat.stdout.read(value_size))
    sys.exit(kcat.returncode)


main(produce, consume)
