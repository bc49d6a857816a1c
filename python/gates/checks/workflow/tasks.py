"""Which environments of tox, or sessions of nox, a command line selects."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gates.checks.workflow.trail import Trail
from gates.errors import GatesError
from gates.tools import nox, tox
from gates.tools.flow import inside
from gates.tools.shell import UNKNOWN, could_be, expanded
from gates.tools.tasks import Task, Tasks

# The option with which each names a task.
FLAGS = {"tox": "-e", "nox": "-s"}
# The variables that select tasks when the command line does not.
VARIABLES = {"tox": ("TOX_ENV", "TOXENV"), "nox": ("NOXSESSION",)}
# By meaning, the spellings of each option. `idle` ones run no command, and only a `flag` never takes a value.
_OPTIONS = {
    "tox": {
        "names": "-e",
        "labels": "-m",
        "factors": "-f",
        "file": "-c --conf",
        "idle": "--notest -b --pkg-only --sdistonly -h --help --version -l -a --listenvs --showconfig --devenv",
        "value": "--installpkg --workdir --result-json --hashseed --discover --colored --runner -i "
        "-p --parallel -s --skip-missing-interpreters",
        "flag": "-r --recreate --develop --skip-pkg-install --skip-env-install --no-provision -o --fail-fast "
        "--parallel-live --parallel-no-spinner --no-recreate-pkg --skip-uv-sync --list-dependencies",
    },
    "nox": {
        "names": "-s -e --session --sessions",
        "labels": "-t --tags",
        "pythons": "-p --python --pythons",
        "file": "-f --noxfile",
        "idle": "--install-only -l --list --list-sessions -h --help --version",
        "value": "-db --default-venv-backend -fb --force-venv-backend --envdir --report --reuse-venv "
        "--download-python -P --force-python --force-pythons --extra-python --extra-pythons",
        "flag": "-r -R -x --no-install --no-venv --reuse-existing-virtualenvs --non-interactive --forcecolor "
        "--force-color --nocolor --verbose --stop-on-first-error --error-on-missing-interpreters "
        "--no-error-on-missing-interpreters --error-on-external-run --add-timestamp",
    },
}
_TOX_RUNS = ("run", "r", "run-parallel", "p", "legacy", "le")
_TOX_ONLY_LOOKS = ("list", "l", "config", "c", "devenv", "d", "depends", "de", "quickstart", "q", "schema")
# tox-gh and tox-gh-actions choose environments by the job's Python.
_CHOOSES_ON_GITHUB = re.compile(rb"(?m)^\[(tool\.tox\.)?gh(-actions|\.python)?\]")


class Chosen(NamedTuple):
    name: str
    task: Task
    # Why it may not be among those that run.
    doubt: str | None = None
    # Nothing shows that it, or the same task on another Python, runs at all.
    is_guess: bool = False


class Selection(NamedTuple):
    file: Tasks
    chosen: list[Chosen]
    # The words after `--`.
    arguments: list[str]


def runs_nothing(tool: str, words: Sequence[str]) -> bool:
    options = words[: words.index("--")] if "--" in words else words
    is_a_look = tool == "tox" and any(it in _TOX_ONLY_LOOKS for it in options[:1])
    return is_a_look or not set(options).isdisjoint(_OPTIONS[tool]["idle"].split())


def select(
    trail: Trail, tool: str, words: Sequence[str], directory: str | None, environment: Mapping[str, str]
) -> Selection | None:
    """None if the options or the file cannot be read."""
    words = [expanded(word, environment) for word in words]
    end = words.index("--") if "--" in words else len(words)
    options, arguments = _options(tool, words[:end]), words[end + 1 :]
    if options is None or not (file := _file(trail, tool, directory, options["file"])):
        return None
    wanted, doubt = _wanted(tool, file, options, environment), None
    if wanted is None:
        wanted = file.default
        if tool == "tox" and _CHOOSES_ON_GITHUB.search(trail.files.read(file.path) or b""):
            wanted, doubt = list(file.by_name), "a plugin of tox chooses the environments on GitHub"
    if tool == "tox" and environment.get("TOX_SKIP_ENV"):
        doubt = "`TOX_SKIP_ENV` may leave it out"
    chosen = []
    for name in dict.fromkeys(wanted):
        if not (found := _matching(tool, file, name, arguments)):
            return None
        chosen += [it._replace(doubt=it.doubt or doubt) for it in found]
    chosen = [it for one in chosen if (it := _on_python(one, options["pythons"]))]
    for one in chosen:
        needs = [it for it in one.task.needs if it not in {other.name for other in chosen}]
        chosen += [
            one._replace(name=name, task=task) for name in needs if (task := file.task(name, arguments))
        ]
    return Selection(file, chosen, arguments)


def _matching(tool: str, file: Tasks, pattern: str, arguments: Sequence[str]) -> list[Chosen]:
    """The task of that name. If part of the name is computed, each task that it may stand for."""
    names = [pattern]
    if "$" in pattern:
        # What is computed is most often the version of Python.
        usual = re.sub(rf"(?:py)?{re.escape(UNKNOWN)}", "py", pattern) if tool == "tox" else pattern
        names = [*(it for it in file.by_name if could_be(pattern, it)), usual]
    found = [Chosen(name, task) for name in names if (task := file.task(name, arguments))]
    if tool == "nox" and "(" in pattern and not all(it.task.is_sure for it in found):
        return [it._replace(doubt="the session may do other work with its other parameters") for it in found]
    if "$" not in pattern or not found:
        return found
    is_guess = pattern == UNKNOWN or len({on_any_python(tool, it.name) for it in found}) > 1
    if not is_guess and len(found) > 1 and all(it.task.commands == found[0].task.commands for it in found):
        return found[-1:]
    doubt = f"only a run knows which name `{tool} {FLAGS[tool]} {pattern.replace(UNKNOWN, '…')}` is given"
    return [it._replace(doubt=doubt, is_guess=is_guess) for it in found]


def on_any_python(tool: str, name: str) -> str:
    """`py-tests` for tox's `3.12-tests`, and `tests` for nox's `tests-3.12`."""
    if tool == "tox":
        return "-".join("py" if tox.is_python(it) else it for it in name.split("-"))
    return nox.plain_name(name)


def _options(tool: str, words: Sequence[str]) -> dict[str, list[list[str]]] | None:
    """For each meaning, the values of each of its uses."""
    meanings = {word: meaning for meaning, spellings in _OPTIONS[tool].items() for word in spellings.split()}
    found: dict[str, list[list[str]]] = defaultdict(list)
    values: list[str] | None = None
    for word in words:
        option, has_value, value = word.partition("=")
        if option not in meanings and word[:2] in meanings and meanings[word[:2]] != "flag":
            option, has_value, value = word[:2], "yes", word[2:]
        if option in meanings:
            values = None if meanings[option] == "flag" else [value] if has_value else []
            found[meanings[option]].append(values if values is not None else [])
        elif re.fullmatch("-[vq]+", word) or (tool == "tox" and word in _TOX_RUNS and values != []):
            values = None
        elif values is None or word.startswith("-"):
            return None
        else:
            values.append(word)
    return found


def _file(trail: Trail, tool: str, directory: str | None, given: list[list[str]]) -> Tasks | None:
    reader = tox if tool == "tox" else nox
    files: Sequence[str] = reader.FILES
    if given and (directory := inside(directory, "".join(given[-1]))) in trail.tracked:
        directory, name = posixpath.split(directory)
        files = [name]
    while directory is not None:
        if (key := (directory or ".", *files)) not in trail.task_files:
            try:
                trail.task_files[key] = reader.read(trail.load, directory or ".", files)
            except GatesError:
                # Newer syntax than ours, perhaps. The caller counts the command as not followed.
                return None
        if trail.task_files[key] or tool == "nox" or given or directory in ("", "."):
            return trail.task_files[key]
        # tox also looks in the folders above.
        directory = posixpath.dirname(directory)
    return None


def _wanted(
    tool: str, file: Tasks, options: Mapping[str, list[list[str]]], environment: Mapping[str, str]
) -> list[str] | None:
    """None if nothing selects, so that the file's default holds."""
    labels = {label for use in options["labels"] for label in use}
    groups = [set("-".join(use).split("-")) for use in options["factors"]]
    if "$" in "".join([*labels, *(factor for group in groups for factor in group)]):
        return [UNKNOWN]
    names = [name for use in options["names"] for name in use]
    if labels or groups:
        return [
            name
            for name, task in file.by_name.items()
            if labels.intersection(task.labels) or any(it <= set(name.split("-")) for it in groups)
            if tool == "tox" or not names or name in names
        ]
    if not names:
        names = next(filter(None, map(environment.get, VARIABLES[tool])), "").split(",")
    if tool == "tox":
        names = [it.replace("$", UNKNOWN) for it in tox.names(",".join(names).replace(UNKNOWN, "$"))]
    return list(file.by_name) if names == ["ALL"] else list(filter(None, names)) or None


def _on_python(one: Chosen, uses: list[list[str]]) -> Chosen | None:
    """`nox --python` leaves out the sessions that do not list that Python."""
    asked = [python for use in uses for python in use]
    if not asked or set(asked) & set(one.task.pythons) - {UNKNOWN}:
        return one
    is_computed = one.task.pythons and "$" in "".join([*asked, *one.task.pythons])
    return one._replace(doubt="`--python` may leave it out") if is_computed else None
