"""The `sitecustomize` of a step in a throw-away checkout. It turns each editable install from the user's tree to that checkout.

To put the checkout first on the path would not do: a file that it lacks would still be found in the user's tree.
It is copied beside the run and loaded by the project's own Python, so it needs only the standard library.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path


def _moved(path: str, home: Path, checkout: Path) -> str:
    place = Path(os.path.realpath(path))
    # An environment may lie inside the tree, and is no part of the project.
    prefixes = {Path(os.path.realpath(it)) for it in (sys.prefix, sys.base_prefix)} - {home, *home.parents}
    is_installed = "site-packages" in place.parts or not prefixes.isdisjoint((place, *place.parents))
    return (
        str(checkout / place.relative_to(home))
        if home in (place, *place.parents) and not is_installed
        else path
    )


def _redirect(home: Path, checkout: Path) -> None:
    sys.path[:] = [_moved(it, home, checkout) for it in sys.path]
    for finder in sys.meta_path:
        # As setuptools and the `editables` package keep them.
        module = sys.modules.get(getattr(finder, "__module__", ""))
        for places in (getattr(module, "MAPPING", {}), getattr(finder, "_redirections", {})):
            places.update({name: _moved(path, home, checkout) for name, path in places.items()})
        for paths in getattr(module, "NAMESPACES", {}).values():
            paths[:] = [_moved(it, home, checkout) for it in paths]


def _run_the_one_that_this_hides(folder: Path) -> None:
    spec = PathFinder.find_spec(__name__, sys.path[sys.path.index(str(folder)) + 1 :])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    _folder = Path(__file__).parent
    _redirect(Path(os.fsdecode((_folder / "home").read_bytes())), _folder.parents[1])
    _run_the_one_that_this_hides(_folder)
