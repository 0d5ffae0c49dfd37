"""Apache Flink."""

import pytest

from e2e.frameworks.reading import committed, written
from rig.groups import Group

pytestmark = pytest.mark.full

CRASHED = 42


def test_a_restored_job_commits_what_its_checkpoint_covers_and_aborts_the_rest(cluster, make_program):
    quiet, loud = cluster.create_topic("quiet", replicas=3), cluster.create_topic("loud", replicas=3)
    flink = make_program("flink", "Shout")
    checkpoints = flink.home / "checkpoints"

    def send(stem, *more):
        values = [*(f"{stem}-{number}" for number in range(100)), *more]
        quiet.write([value.encode() for value in values])
        return [value.upper() for value in values]

    def start(pause, checkpoint=None):
        settings = {
            "execution.checkpointing.dir": checkpoints.as_uri(),
            "execution.checkpointing.interval": pause,
            "execution.checkpointing.min-pause": pause,
            "execution.state-recovery.path": checkpoint,
            "restart-strategy.type": "none",
            "heartbeat.timeout": "10 min",
            "pekko.ask.timeout": "10 min",
            "jobmanager.bind-host": "127.0.0.1",
            "taskmanager.bind-host": "127.0.0.1",
            "rest.bind-address": "127.0.0.1",
        }
        flink.start(
            cluster.bootstrap, *(word for name, value in settings.items() if value for word in (f"--{name}", value))
        )

    first = send("first")
    start("1 s")
    flink.wait_until(lambda: committed(loud) == first, "to commit")
    second = send("second", "crash")
    flink.assert_exits_with(CRASHED)
    assert written(loud) == first + second
    assert "CRASH" not in committed(loud)

    # The source goes on behind these records, so only a commit of the dead job's transaction can show them.
    newest = max(checkpoints.glob("*/chk-*/_metadata"), key=lambda path: int(path.parent.name.removeprefix("chk-")))
    third = send("third")
    start("1 h", newest)
    flink.wait_until(lambda: written(loud) == first + second + third, "to write after its restore")
    flink.wait_until(lambda: committed(loud) == first + second, "to commit the restored transaction")
    flink.kill()

    start("1 s", newest)
    flink.wait_until(lambda: len(committed(loud)) >= len(first + second + third), "to commit after its second restore")
    assert committed(loud) == first + second + third
    assert written(loud) == first + second + third + third
    group = Group(cluster, "shout")
    flink.wait_until(lambda: group.offsets() == {("quiet", 0): len(first + second + third)}, "to commit its offset")
