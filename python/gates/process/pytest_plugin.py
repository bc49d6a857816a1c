"""The `pin` mark and the `spawn_supervised` fixture.

Every pytest run loads this module, so it imports only what pytest has.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from subprocess import Popen
from typing import Any

import pytest


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "pin(why): this test fixes a claim, and `gates pins` watches it")


@pytest.fixture
def spawn_supervised() -> Iterator[Callable[..., Popen[Any]]]:
    """Starts a program as `subprocess.Popen` does. It ends with the test, or with pytest if that is killed."""
    from gates.process.tethered import Tethered

    with ExitStack() as started:
        yield lambda *arguments, **options: started.enter_context(Tethered(*arguments, **options))
