"""A tox plugin that hands our pytest plugin on to each environment. tox passes on no variable that it is not told of.

It is copied beside the run and loaded by the project's own tox, so it needs only that and the standard library.
"""

from __future__ import annotations

import os
from typing import Any


def tox_before_run_commands(tox_env: Any) -> None:
    if not (folder := os.environ.get("GATES_PYTEST_REPORTS")):
        return
    env = tox_env.environment_variables
    env["GATES_PYTEST_REPORTS"] = folder
    for name, entry, separator in (
        ("PYTEST_PLUGINS", "gates_pytest_probe", ","),
        ("PYTHONPATH", folder, os.pathsep),
    ):
        env[name] = separator.join(dict.fromkeys(filter(None, [*env.get(name, "").split(separator), entry])))


# What tox's own decorator would set. Importing that would fail under tox 3, which has no such hook.
tox_before_run_commands.tox_impl = {"optionalhook": True}  # type: ignore[attr-defined]
