"""bin/migration-demo."""

import os
import re
import subprocess

import pytest

from rig.distributions import CHECKOUT, QUICK_JVM_FLAGS, odradek, run

pytestmark = pytest.mark.odradek_only

DEMO = CHECKOUT / "bin/migration-demo"


@pytest.mark.parametrize("version", ["4.0.0", "0.9.0.1", "latest", "2.8.2; true"])
def test_a_release_that_cannot_be_migrated_is_refused_before_anything_is_installed(version):
    result = run(DEMO, version, check=False)

    assert (result.returncode, result.stdout) == (1, "")
    assert "is not a release of Apache Kafka from 0.10.2 to 3.9" in result.stderr


@pytest.mark.full
def test_the_demo_swaps_there_and_back_loses_nothing_and_leaves_nothing(tmp_path):
    environment = {**os.environ, **odradek().environment, "TMPDIR": str(tmp_path)}
    environment["KAFKA_JVM_PERFORMANCE_OPTS"] = " ".join(QUICK_JVM_FLAGS)

    result = subprocess.run([DEMO, "2.8"], env=environment, capture_output=True, text=True, check=False)

    assert result.returncode == 0, result.stdout + result.stderr
    kinds = "".join(re.findall(r"^ +\d +up +([KO])", result.stdout, re.MULTILINE))
    assert kinds == "KKK OKK OOK OOO KOO KKO KKK".replace(" ", "")
    counts = dict(re.findall(r"^Records (\w+): +(\d+)$", result.stdout, re.MULTILINE))
    assert counts["read"] == counts["written"] != "0"
    assert counts["lost"] == "0"
    assert re.search(r"Kafka [1-9]\d* MiB, Odradek [1-9]\d* MiB", result.stdout)
    assert list(tmp_path.iterdir()) == []
