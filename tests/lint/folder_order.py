"""Checks that a folder includes headers only from itself and from the folders above it in Makefile.am."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

FOLDER = re.compile(r"^include (src/[^/]+|zk)/local\.mk$", re.MULTILINE)
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folder_of(path: Path) -> str:
    return "/".join(path.parts[: 2 if path.parts[0] == "src" else 1])


def included_folder(root: Path, source: Path, header: str) -> str | None:
    """Searches as the compiler does. A generated header does not exist yet, so its folder is enough."""
    for base in (source.parent, Path("src"), Path()):
        path = Path(os.path.normpath(base / header))
        if (root / path).is_file() or ("/" in header and (root / path.parent).is_dir()):
            return folder_of(path)
    return None


def violations(root: Path) -> Iterator[str]:
    order = FOLDER.findall((root / "Makefile.am").read_text())
    for path in sorted([*root.glob("src/**/*.[ch]"), *root.glob("zk/**/*.[ch]")]):
        source = path.relative_to(root)
        folder = folder_of(source)
        if folder not in order:
            yield f"{source}: Makefile.am does not include {folder}/local.mk"
            continue
        allowed = order[: order.index(folder) + 1]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = INCLUDE.match(line)
            used = include and included_folder(root, source, include[1])
            if used and used not in allowed:
                yield f"{source}:{number}: {folder} may not include from {used}, which is not above it in Makefile.am"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or None)
