"""The readers of tox's and nox's files."""

import pytest

from gates import GatesError
from gates.tools import nox, tox
from gates.tools.shell import UNKNOWN

INI = """\
[tox]
envlist =
    py3{10-12}-{old,new}  # a comment
    docs
labels = quick = docs, py312-new
[common]
deps = coverage
[testenv]
deps =
    {[common]deps}
    old: django<5
    -rdev.txt
commands_pre = !old: {envpython} -m pip check
commands =
    old,docs: pytest {posargs:{toxinidir}/tests -k 'a b'} \\
        --strict
    py3{11,12}-new: - {envbindir}/pytest --basetemp {envtmpdir} []
[testenv:{docs,spell}]
changedir = docs
labels = prose
commands = sphinx-build -b {envname} {toxinidir}/docs
"""
TOML = """\
env_list = [{ product = [["py311", "py312"], ["unit"]] }, "lint"]
labels.quick = ["lint"]
[env_run_base]
deps = ["pytest"]
commands = [["pytest", { replace = "posargs", default = ["tests"], extend = true }]]
[env.lint]
commands = [["ruff", "check", "{posargs:.}"], { replace = "ref", of = ["env_run_base", "commands"], extend = true }]
"""
NOXFILE = """\
import nox
from elsewhere import more

nox.options.sessions = ["unit", "style"]
PYTEST = ["python", "-m", "pytest"]

def measure(session, *paths):
    session.run(*PYTEST, *paths)

@nox.session(python=["3.11", "3.12"])
def unit(session):
    session.install("-e.", "pytest")
    measure(session, *(session.posargs or ["tests"]))
    session.notify("style")

@nox.session(name="style", tags=["quick"])
def lint(s):
    options = ["check"]
    options.append(".")
    s.chdir("src")
    s.run("ruff", *options)

@nox.session
def doubtful(session):
    if more.wanted:
        session.skip()
    session.run("mypy", more.path)
    more(session)
"""


def read(reader, name, text, folder="."):
    return reader.read({name: text.encode() if isinstance(text, str) else text}.get, folder)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tox.ini", INI),
        ("tox.ini", INI.replace("\n", "\r\n").rstrip().encode("utf-8-sig")),
        ("setup.cfg", INI.replace("[tox]", "[tox:tox]")),
        ("pyproject.toml", f"[tool.tox]\nlegacy_tox_ini = '''\n{INI}'''"),
    ],
    ids=["plain", "crlf", "setup.cfg", "legacy"],
)
def test_tox_ini(name, text):
    tasks = read(tox, name, text)
    assert tasks.default == [*(f"py3{n}-{age}" for n in (10, 11, 12) for age in ("old", "new")), "docs"]
    old, new, docs = (tasks.by_name[it] for it in ("py310-old", "py312-new", "docs"))
    assert old.commands == [["pytest", "tests", "-k", "a b", "--strict"]]
    assert old.requirements == ["coverage", "django<5", "-r", "dev.txt"]
    assert old.is_sure
    assert new.commands == [["python", "-m", "pip", "check"], ["pytest", "--basetemp", UNKNOWN]]
    assert not new.is_sure
    assert docs.runs[-1][::2] == (["sphinx-build", "-b", "docs", "../docs"], "docs")
    assert docs.labels == ["quick", "prose"]
    assert tasks.task("py-old", ["-x"]).commands == [["pytest", "-x", "--strict"]]


def test_tox_toml():
    nested = "[tool.tox]\n" + TOML.replace("\n[env", "\n[tool.tox.env").replace(
        "of = [", 'of = ["tool", "tox", '
    )
    for tasks in (read(tox, "app/tox.toml", TOML, "app"), read(tox, "pyproject.toml", nested)):
        assert tasks.default == ["py311-unit", "py312-unit", "lint"]
        assert tasks.by_name["lint"].commands == [["ruff", "check", "."], ["pytest", "tests"]]
        assert tasks.by_name["lint"].labels == ["quick"]
        assert tasks.task("py", ["-x"]).commands == [["pytest", "-x"]]


def test_nox():
    tasks = read(nox, "noxfile.py", NOXFILE)
    unit, style, doubtful = tasks.by_name.values()
    assert tasks.default == ["unit", "style"]
    assert unit.commands == [["python", "-m", "pytest", "tests"]]
    assert unit.requirements == ["-e.", "pytest"]
    assert unit.pythons == ["3.11", "3.12"]
    assert unit.needs == ["style"]
    assert style.runs == [(["ruff", "check", "."], 21, "src", ())]
    assert doubtful.commands == [["mypy", UNKNOWN], [UNKNOWN]]
    assert not doubtful.is_sure
    assert tasks.task("unit-3.12", ["-x"]).commands == [["python", "-m", "pytest", "-x"]]
    assert tasks.task("lint") is None


def test_files_that_configure_something_else_are_not_taken():
    assert read(tox, "setup.cfg", "[flake8]\nexclude = .tox\n") is None
    assert read(tox, "pyproject.toml", '[project]\ndependencies = ["tox"]\n') is None


def test_a_broken_file_is_named():
    for reader, name in [(tox, "tox.ini"), (tox, "tox.toml"), (nox, "noxfile.py")]:
        with pytest.raises(GatesError, match=f"^{name}: .*correct it"):
            read(reader, name, "(")


def test_circles_end():
    ini = "[testenv]\ncommands = a {[testenv]commands}\n"
    assert read(tox, "tox.ini", ini).by_name["py"].commands[0][-1] == UNKNOWN
    noxfile = "@nox.session\ndef again(session):\n    again(session)\n    again(session)\n"
    assert read(nox, "noxfile.py", noxfile).by_name["again"].commands[0] == [UNKNOWN]
