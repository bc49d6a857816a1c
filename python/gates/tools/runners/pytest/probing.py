"""Gets our plugin into the pytest of a command, and reads what it wrote."""

import glob
import json
import os
import re
import shlex
from functools import cache
from pathlib import Path
from typing import Any

from gates.process.command import Command
from gates.tools.runners.adapter import ReportError

PROBE = "gates_pytest_probe"
_OWN_PATH = re.compile(r"(?<![^\s;&|(])PYTHONPATH=(?=[^\s;])")
_TOX_PLUGIN = {
    "gates_tox_plugin-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: gates-tox-plugin\nVersion: 1\n",
    "gates_tox_plugin-1.dist-info/entry_points.txt": "[tox]\ngates = gates_tox_plugin\n",
}


def probed(command: Command, scratch: Path) -> Command:
    """Through the environment, which reaches pytest behind a shell, make, uv or nox."""
    (scratch / f"{PROBE}.py").write_bytes(Path(__file__).with_name("probe.py").read_bytes())
    env = {**command.env, "GATES_PYTEST_REPORTS": str(scratch)}
    for name, entry, separator in (("PYTEST_PLUGINS", PROBE, ","), ("PYTHONPATH", str(scratch), os.pathsep)):
        env[name] = separator.join(filter(None, [env.get(name), entry]))
    argv = command.argv
    if shlex.quote(str(scratch)) == str(scratch):
        # After `PYTHONPATH=src pytest`, pytest could not import the plugin, and would not start.
        argv = [_OWN_PATH.sub(lambda it: f"{it[0]}{scratch}{os.pathsep}", word) for word in argv]
    return command._replace(argv=argv, env=env)


def let_through_tox(scratch: Path) -> None:
    """Any tox that the command starts will find this plugin, since the folder is on PYTHONPATH."""
    (scratch / "gates_tox_plugin.py").write_bytes(Path(__file__).with_name("tox_plugin.py").read_bytes())
    for name, text in _TOX_PLUGIN.items():
        (scratch / name).parent.mkdir(exist_ok=True)
        (scratch / name).write_text(text)


def let_through_nox(scratch: Path) -> None:
    (scratch / "sitecustomize.py").write_bytes(Path(__file__).with_name("nox_site.py").read_bytes())


def reports_in(scratch: Path) -> list[dict[str, Any]]:
    try:
        return [json.loads(file.read_bytes()) for file in sorted(scratch.glob("*.json"))]
    except ValueError:
        raise ReportError("pytest ended before its session did; look for `os._exit` or a crash") from None


@cache
def unit_of(root: Path, *parts: str) -> str:
    location = Path(*parts)
    if "site-packages" in location.parts:  # an installed copy, as under --pyargs
        installed = glob.escape("/".join(location.parts[location.parts.index("site-packages") + 1 :]))
        sources = ([*root.glob(f"{folder}{installed}")] for folder in ("", "src/", "*/", "*/src/"))
        location = next((found[0] for found in sources if len(found) == 1), location)
    return Path(os.path.relpath(location.parent.resolve() / location.name, root.resolve())).as_posix()
