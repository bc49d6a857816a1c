"""A `sitecustomize` for nox, whose sessions may set PYTHONPATH. It keeps our pytest plugin on that path.

It is copied beside the run and loaded by each Python of the step, so it needs only the standard library.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from typing import Any

_FOLDER = str(Path(__file__).parent)


def _keep_on_path(event: str, arguments: tuple[Any, ...]) -> None:
    env = arguments[3] if event == "subprocess.Popen" else None
    if env and "GATES_PYTEST_REPORTS" in env and _FOLDER not in env.get("PYTHONPATH", ""):
        env["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), _FOLDER]))


if __name__ == "sitecustomize":
    if "nox" in (Path(it).name for it in getattr(sys, "orig_argv", sys.argv)[:3]):
        sys.addaudithook(_keep_on_path)
    # This one hides any other.
    if (_spec := PathFinder.find_spec(__name__, sys.path[sys.path.index(_FOLDER) + 1 :])) and _spec.loader:
        _spec.loader.exec_module(module_from_spec(_spec))
