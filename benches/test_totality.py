"""`gates totality` on the standard library with its tests, against parsing and walking each file."""

import resource
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

PARSE_AND_WALK = """
import ast, pathlib, warnings
warnings.simplefilter("ignore")
for path in pathlib.Path().rglob("*.py"):
    try:
        for node in ast.walk(ast.parse(path.read_bytes())):
            pass
    except (SyntaxError, ValueError):
        pass
"""
COMMANDS = {"totality": ["-m", "gates", "totality"], "parse and walk": ["-I", "-c", PARSE_AND_WALK]}
ROUNDS = 3


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    source, root = Path(sysconfig.get_path("stdlib")), tmp_path_factory.mktemp("stdlib")
    if not (source / "test/test_os.py").exists():
        pytest.skip("this Python was installed without its tests")
    # In a folder of its own, or it would shadow the library of the command that is timed.
    for path in source.rglob("*.py"):
        if "site-packages" not in path.relative_to(source).parts:
            copy = root / "Lib" / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    for arguments in (["init", "-q"], ["add", "."]):
        subprocess.run(["git", *arguments], cwd=root, check=True)
    return root


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@pytest.mark.benchmark(group="the standard library")
@pytest.mark.parametrize("name", COMMANDS)
def test_standard_library(library, timed, measured, name):
    before = cpu_seconds()
    timed(name, [sys.executable, *COMMANDS[name]], library, rounds=ROUNDS)
    measured[f"{name}, CPU"] = (cpu_seconds() - before) / ROUNDS
    if all(it in measured for it in COMMANDS):
        assert measured["totality, CPU"] <= measured["parse and walk, CPU"]
