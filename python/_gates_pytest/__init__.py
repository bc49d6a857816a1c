"""The `pin` mark and the `spawn_supervised` fixture.

Every pytest run loads this module, whatever its version. It stands outside the package, since a project may have a
`gates` of its own, and it uses only what pytest 6 has.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from subprocess import Popen
from typing import Any

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pin(why): this test fixes a claim, and `gates pins` watches it")


@pytest.fixture
def spawn_supervised() -> Iterator[Callable[..., Popen[Any]]]:
    """Starts a program as `subprocess.Popen` does. It ends with the test, or with pytest if that is killed."""
    tethered = _load_tethered()
    with ExitStack() as started:
        yield lambda *arguments, **options: started.enter_context(tethered(*arguments, **options))


@cache
def _load_tethered() -> Any:
    from unittest import mock

    ours, found = Path(__file__).parents[1] / "gates/__init__.py", find_spec("gates")
    with ExitStack() as restored:
        if not (found and found.origin and ours.samefile(found.origin)):
            # The project's own `gates` steps aside while ours is imported.
            restored.enter_context(mock.patch.object(sys, "path", [str(ours.parents[1]), *sys.path]))
            restored.enter_context(mock.patch.dict(sys.modules))
            for name in [it for it in sys.modules if it.partition(".")[0] == "gates"]:
                del sys.modules[name]
        return import_module("gates.process.tethered").Tethered
