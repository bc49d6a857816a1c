import os
import signal
import sys
from pathlib import Path

import pytest

pytest.register_assert_rewrite("tests.support", "tests.server.editor")

from tests.support import Repo  # noqa: E402

# Under nohup, the programs that tests signal would inherit deaf ears.
for number in (getattr(signal, name) for name in ("SIGINT", "SIGHUP") if hasattr(signal, name)):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, signal.SIG_DFL)


@pytest.fixture(autouse=True)
def _fixed_environment(monkeypatch):
    for name in [
        name
        for name in os.environ
        if name.startswith(
            (
                "GIT_",
                "GITHUB_",
                "CI_",
                "PRE_COMMIT",
                "GATES_INDEX",
                "MAKE",
                "GNUMAKE",
                "NO_COLOR",
                "PYTHONUNBUFFERED",
            )
        )
    ]:
        monkeypatch.delenv(name)
    # tox, nox and pytest behave differently where this is set.
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    # The tests start pytest hundreds of times, and these plugins would take a third of that time.
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:benchmark -p no:anyio -p no:platformdirs")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    monkeypatch.setenv("GIT_EDITOR", "true")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Dev")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "dev@example.com")
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-02T03:04:05Z")


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")
