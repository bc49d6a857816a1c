"""A pytest plugin that writes down what pytest collected and ran.

It is copied beside the run and loaded by the project's own Python, so it needs only pytest and the standard library.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

NAME = "gates_pytest_probe"
# Taken out of the environment at once: a pytest that a test starts, or an xdist worker, is not the step's run.
_FOLDER = os.environ.pop("GATES_PYTEST_REPORTS", None)
_unclaimed = [_FOLDER] if _FOLDER else []
_IS_LISTING = bool(os.environ.pop("GATES_PYTEST_LISTING", None))
# The options of pytest and its plugins that write a report. A listing would put an empty one over the run's.
_OUTPUTS = ("xmlpath", "htmlpath", "report_log", "json_report", "allure_report_dir", "cov_source")
# A listing needs these as the run had them, or the files may not import.
_VARIABLES = ("PYTHONPATH", "DJANGO_SETTINGS_MODULE")


def _withdraw(variable: str, entry: str, separator: str) -> None:
    others = [it for it in os.environ.pop(variable, "").split(separator) if it and it != entry]
    if others:
        os.environ[variable] = separator.join(others)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Iterator[None]:
    if _IS_LISTING:  # pytest-cov starts in this hook, if it has a source
        early_config.known_args_namespace.cov_source = []
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    if _IS_LISTING:
        vars(config.option).update(dict.fromkeys(_OUTPUTS), log_file=os.devnull)
    if _unclaimed:
        folder = _unclaimed.pop()
        _withdraw("PYTEST_PLUGINS", NAME, ",")
        _withdraw("PYTHONPATH", folder, os.pathsep)
        config.pluginmanager.register(Probe(config, folder))


class Probe:
    def __init__(self, config: Any, folder: str) -> None:
        self._config = config
        # It stays empty if pytest dies, which tells a lost run from none.
        descriptor, self._file = tempfile.mkstemp(".json", dir=folder)
        os.close(descriptor)
        self._results: dict[str, str] = {}
        self._failed: set[str] = set()
        self._selected: int | None = None
        self._finished: set[str] = set()
        self._items: list[tuple[str, str, int | None, str]] = []
        self._paths: dict[str, Path] = {}
        self._reasons: dict[str, str] = {}
        self._variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
        self._modules: dict[str, str | None] = {}
        self._broken: dict[str, str] = {}

    def pytest_itemcollected(self, item: Any) -> None:
        path = Path(getattr(item, "path", None) or item.fspath)  # before pytest 7
        self._paths[item.nodeid] = path
        # Before -k, -m and --deselect take any away.
        if self._config.option.collectonly:
            defined_in, line, _ = item.location
            is_own = Path(self._config.rootpath, defined_in) == path
            self._items.append(
                (str(path), item.nodeid.partition("::")[2], line if is_own else None, item.nodeid)
            )

    def _path_of(self, node: str) -> Path:
        """The id of a file outside pytest's root starts from the argument that led to it. Under xdist no item comes here."""
        if node in self._paths:
            return self._paths[node]
        config, file = self._config, node.partition("::")[0]
        starts = [
            config.rootpath,
            *(Path(config.invocation_params.dir, it.partition("::")[0]) for it in config.args),
        ]
        places = (Path(start, file) for start in starts)
        return next(
            (it for it in places if (it.exists() if file else it.is_file())), Path(config.rootpath, file)
        )

    def pytest_deselected(self, items: Any) -> None:
        why = f"{_deselector(self._config.option)} deselects it"
        self._reasons.update((item.nodeid, why) for item in items)

    def pytest_collectreport(self, report: Any) -> None:
        path = str(self._path_of(report.nodeid))
        if report.failed:
            self._broken[path] = re.sub(r"^E +", "", str(report.longrepr).strip().splitlines()[-1])
        elif "::" not in report.nodeid:
            self._modules[path] = str(report.longrepr[-1]) if report.skipped else None
        if report.skipped:
            self._reasons[report.nodeid] = _why_skipped(report).replace("skipped", "skipped at import", 1)

    def pytest_runtest_logreport(self, report: Any) -> None:
        test = report.nodeid
        if report.when == "teardown":
            self._finished.add(test)
        # An expected failure did run, unless it was declared before the body. A subtest's report has a context.
        has_run = report.when == "call" and (not report.skipped or hasattr(report, "wasxfail"))
        if report.failed:
            self._failed.add(test)
        if has_run and not hasattr(report, "context"):
            self._results[test] = "passed"
        elif not hasattr(report, "context") and report.when != "teardown" and not report.passed:
            self._reasons[test] = _why_skipped(report) if report.skipped else "its set-up failed"
        self._results.setdefault(test, "skipped")

    def pytest_sessionfinish(self, session: Any) -> None:
        config = self._config
        results = {
            test: {"passed": "failed", "skipped": "errored"}[it] if test in self._failed else it
            for test, it in self._results.items()
        }
        paths = {node: self._path_of(node) for node in (*results, *self._reasons)}
        report = {
            "paths": {
                node: str(it)
                for node, it in paths.items()
                if it != Path(config.rootpath, node.partition("::")[0])
            },
            "rootdir": str(config.rootpath),
            "results": results,
            "selected": 0 if config.option.collectonly else session.testscollected,
            "finished": len(self._finished),
            "stopped_by_failure": bool(session.testsfailed),
            "groups": getattr(config.option, "dist", None) == "loadgroup",
            "items": self._items,
            "modules": self._modules,
            "broken": self._broken,
            "reasons": self._reasons,
            "python": sys.executable,
            "variables": self._variables,
            "arguments": [
                *shlex.split(os.environ.get("PYTEST_ADDOPTS", "")),
                *map(str, config.invocation_params.args),
            ],
            "cwd": str(config.invocation_params.dir),
            "patterns": config.getini("python_files"),
        }
        Path(self._file).write_text(json.dumps(report))


def _why_skipped(report: Any) -> str:
    said = (
        report.longrepr[-1] if isinstance(report.longrepr, (tuple, list)) else getattr(report, "wasxfail", "")
    )
    reason = re.sub(r"^Skipped:? ?|^reason: ", "", str(said))
    if reason.startswith("[NOTRUN]"):
        return "it is expected to fail, and has `run=False`"
    return f"it is skipped ({reason})" if reason else "it is skipped"


def _deselector(options: Any) -> str:
    """The hook does not say who called it, so the stack is asked."""
    frame: Any = sys._getframe(2)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("pluggy"):
        frame = frame.f_back
    function, module = frame.f_code.co_name, frame.f_globals.get("__name__", "")
    if function == "deselect_by_mark":
        return f"`-m {shlex.quote(options.markexpr)}`"
    if function == "deselect_by_keyword":
        return f"`-k {shlex.quote(options.keyword)}`"
    return {"_pytest.main": "`--deselect`", "_pytest.cacheprovider": "`--last-failed`"}.get(
        module, f"the module {module}"
    )
