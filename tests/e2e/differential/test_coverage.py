import runpy
from pathlib import Path

import pytest

from rig.wire import APIS


def compared_versions():
    """Read from the files, so that it does not matter which tests this run selects."""
    for path in Path(__file__).parent.glob("test_*.py"):
        for test in runpy.run_path(path).values():
            for mark in getattr(test, "pytestmark", []) if callable(test) else []:
                if mark.name == "compares":
                    api, versions = mark.args
                    yield from ((api, version) for version in versions)


@pytest.mark.odradek_only
def test_every_advertised_version_is_compared_with_kafka(cluster):
    names = {api.key: api.name for api in APIS.values()}
    advertised = {
        (names[api.api_key], version)
        for api in cluster.broker.call("ApiVersions", 0).api_keys
        for version in range(api.min_version, api.max_version + 1)
    }
    missing = advertised - set(compared_versions())
    assert not missing, f"no test in this folder has @every_version for {sorted({api for api, _ in missing})}"
