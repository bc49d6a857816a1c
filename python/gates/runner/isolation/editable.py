"""Keeps what points at the user's tree, an editable install above all, from bringing uncommitted code into a run."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from gates.process.command import find_program


def redirection(home: Path, root: Path) -> dict[str, str]:
    """The variables that turn `home` to `root`."""

    def moved(path: str) -> str:
        return str(root / Path(path).relative_to(home)) if Path(path).is_relative_to(home) else path

    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    editable = (
        it for it in _editable_folders(home) if Path(it).is_relative_to(home) and Path(moved(it)).is_dir()
    )
    folders = dict.fromkeys(map(moved, [*inherited, *editable]))
    env = {"PYTHONPATH": os.pathsep.join(folders)} if folders else {}
    if target := os.environ.get("CARGO_TARGET_DIR"):
        env["CARGO_TARGET_DIR"] = str(home / target / "gates-isolated")
    return env


def _editable_folders(home: Path) -> Iterator[str]:
    pythons = filter(None, (find_program(name, os.environ) for name in ("python", "python3", "pytest")))
    prefixes = {Path(sys.prefix), home / ".venv", *(Path(it).parent.parent for it in pythons)}
    for site in sorted(it for prefix in prefixes for it in prefix.glob("lib/python*/site-packages")):
        for file in site.glob("*.pth"):
            yield from (line for line in os.fsdecode(file.read_bytes()).splitlines() if line.startswith("/"))
        # setuptools' finder maps each package to its folder.
        for file in site.glob("__editable__*finder.py"):
            mapping = "".join(re.findall(r"(?m)^MAPPING\b.*", os.fsdecode(file.read_bytes())))
            yield from (str(Path(it).parent) for it in re.findall(r": '(/[^']*)'", mapping))
