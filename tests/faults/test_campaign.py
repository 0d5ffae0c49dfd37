import os
import subprocess
import sys

import pytest

from rig.sandbox import why_no_sandbox


def test_a_short_campaign_finds_no_anomaly(tmp_path):
    if reason := why_no_sandbox():
        pytest.skip(reason)
    options = ["--seeds", "1", "--seconds", "25", "--without-kafka", "--folder", tmp_path]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run([sys.executable, "-m", "faults", *options], env=environment, capture_output=True, text=True)
    assert result.stdout.endswith("1 passed, 0 failed\n"), result.stdout + result.stderr
