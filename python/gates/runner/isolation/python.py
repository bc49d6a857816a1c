"""Python's editable installs point at the user's tree. In a throw-away checkout they would bring in uncommitted code."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gates.process.command import PYTHON_SITE, find_program
from gates.workspace import store

# The files in which an installer notes where an editable project is.
_POINTERS = ("*.pth", "*.egg-link", "_*editable*.py", "*.dist-info/direct_url.json")


def redirection(home: Path, root: Path, environments: Iterable[str] = ()) -> dict[str, str]:
    """The variables that turn imports from `home` to `root`."""

    def moved(path: str) -> str:
        return str(root / Path(path).relative_to(home)) if Path(path).is_relative_to(home) else path

    (site := root / ".git/python-site").mkdir()
    (site / "sitecustomize.py").write_bytes(Path(__file__).with_name("python_site.py").read_bytes())
    (site / "home").write_bytes(os.fsencode(home.resolve()))
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    # These are for the tools that read PYTHONPATH and import nothing, such as type checkers.
    editable = (
        it for it in _editable_folders(home, environments) if it != moved(it) and Path(moved(it)).is_dir()
    )
    folders = dict.fromkeys([str(site), *map(moved, [*inherited, *editable])])
    return {"PYTHONPATH": os.pathsep.join(folders), PYTHON_SITE: str(site)}


@contextmanager
def installs_turned_back(home: Path, root: Path) -> Iterator[None]:
    """A step may run `pip install -e .` into the user's environment, which would then point at a folder that is gone."""
    try:
        yield
    finally:
        for file in (it for site in _sites(home, ()) for pattern in _POINTERS for it in site.glob(pattern)):
            if file.is_file() and os.fsencode(root) in (data := file.read_bytes()):
                store.write(file, data.replace(os.fsencode(root), os.fsencode(home)))


def _sites(home: Path, environments: Iterable[str]) -> list[Path]:
    programs = filter(
        None, (find_program(name, os.environ) for name in ("python", "python3", "pip", "pytest"))
    )
    prefixes = {Path(sys.prefix), *(Path(it).parent.parent for it in programs)}
    prefixes.update(home / it for it in (".venv", os.environ.get("VIRTUAL_ENV", ".venv"), *environments))
    return sorted(it for prefix in prefixes for it in prefix.glob("lib/python*/site-packages"))


def _editable_folders(home: Path, environments: Iterable[str]) -> Iterator[str]:
    for site in _sites(home, environments):
        for file in site.glob("*.pth"):
            yield from (line for line in os.fsdecode(file.read_bytes()).splitlines() if line.startswith("/"))
        # setuptools' finder maps each package to its folder.
        for file in site.glob("__editable__*finder.py"):
            mapping = "".join(re.findall(r"(?m)^MAPPING\b.*", os.fsdecode(file.read_bytes())))
            yield from (str(Path(it).parent) for it in re.findall(r": '(/[^']*)'", mapping))
