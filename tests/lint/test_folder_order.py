"""The folder-order check, on a small project of three folders."""

import sys
from pathlib import Path

import pytest

from rig.distributions import run


@pytest.fixture
def check(tmp_path):
    """Adds one file to the project, and runs the check."""
    folders = ["src/base", "zk", "src/api"]
    (tmp_path / "Makefile.am").write_text("".join(f"include {folder}/local.mk\n" for folder in folders))

    def check(name, text):
        for path, content in {**{f"{folder}/own.h": "" for folder in [*folders, "tests"]}, name: text}.items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_text(content)
        return run(sys.executable, Path(__file__).with_name("folder_order.py"), tmp_path, check=False)

    return check


def test_a_folder_may_include_itself_the_folders_above_it_and_the_system(check):
    headers = ['"own.h"', '"api/own.h"', '"zk/own.h"', '"base/generated.h"', "<sys/stat.h>", "<glib.h>"]

    result = check("src/api/fetch.c", "".join(f"#include {header}\n" for header in headers))

    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("header", "folder"),
    [
        ('"api/own.h"', "src/api"),
        ('"api/generated.h"', "src/api"),
        ('"src/api/own.h"', "src/api"),
        ('"../api/own.h"', "src/api"),
        ("<zk/own.h>", "zk"),
        ('"tests/own.h"', "tests"),
    ],
)
def test_including_a_later_folder_fails_with_the_line(check, header, folder):
    result = check("src/base/arena.c", f"#include <glib.h>\n#include {header}\n")

    assert result.returncode == 1
    assert f"src/base/arena.c:2: src/base may not include from {folder}," in result.stderr


def test_a_folder_with_no_place_in_the_order_fails(check):
    result = check("src/stray/lost.c", "")

    assert result.returncode == 1
    assert "Makefile.am does not include src/stray/local.mk" in result.stderr
