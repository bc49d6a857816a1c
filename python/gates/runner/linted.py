"""A step with `sarif`: it is judged by what its linter reports beyond the baseline, unless the linter crashed."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

from gates._core import selected
from gates.api import Gate
from gates.errors import GatesError
from gates.outcome import Outcome, Severity
from gates.pipeline import stages
from gates.pipeline.baseline import Baseline
from gates.pipeline.linter_debt import PREFIX
from gates.process.capture import capture
from gates.process.command import Command, Ending
from gates.runner import makeflags
from gates.runner.confine import Request, confined
from gates.runner.judge import Judgement
from gates.runner.lint_findings import as_gate
from gates.runner.plan import Task, plan
from gates.runner.verdict import State
from gates.tools import sites
from gates.tools.lint_reports import Result, compile_error, read_report
from gates.tools.packages.sources import files_in
from gates.tools.rumdl import may_work_on_a_site, may_work_on_github
from gates.tools.runners.recorder import scratch_folder
from gates.wording import count, some
from gates.workspace import Workspace
from gates.workspace.checkout import stamp
from gates.workspace.presets import REPORT, REPORT_VARIABLE
from gates.workspace.repo import WORKING_TREE, Repo
from gates.workspace.scope import Scope
from gates.workspace.steps import Step, Steps

FOUND_SOMETHING = 1


class Linted(ExitStack):
    """Make it before the linter starts, and start its `command`."""

    def __init__(self, workspace: Workspace, task: Task, command: Command) -> None:
        super().__init__()
        step = task.step
        self._workspace, self._step, self._since = workspace, step, task.touched_since
        self._cwd = workspace.repo.root / step.cwd
        self._file, self._report_name = self._cwd / str(step.sarif), str(step.sarif)
        self._files, self._left_to_sphinx = _files_to_lint(workspace.repo, step)
        if step.files:
            # The word after a shell's script is its $0. Arguments from the command line replace the files.
            command = command._replace(argv=[*command.argv, step.name, *self._files])
        # The folders outside the checkout to which it writes.
        self.scratch: list[Path] = []
        if step.sarif == REPORT:
            self.scratch = [self.enter_context(scratch_folder())]
            self._file, self._report_name = self.scratch[0] / "report", REPORT
            command = command._replace(env={**command.env, REPORT_VARIABLE: str(self._file)})
        self.command = command
        self._likely_false_alarms = Counter[str]()
        self._before = stamp(str(self._file))

    @property
    def _has_nothing_to_lint(self) -> bool:
        return bool(self._step.files) and not self._files

    def as_gate(self, ending: Ending) -> Gate:
        """Raises GatesError if the linter crashed."""
        if self._has_nothing_to_lint:
            return as_gate(_name_in_baseline(self._step), ())
        is_written = self._file.is_file() and stamp(str(self._file)) != self._before
        if ending.timed_out or ending.exit_code not in (0, FOUND_SOMETHING):
            if is_written and (error := compile_error(self._file)):
                raise GatesError(f"cargo stopped at an error, so not all of the code was linted: {error}")
            raise GatesError(
                ending.failure
                or f"exit code {ending.exit_code}, but a linter that finishes exits with 0 or 1; see its output"
            )
        if not is_written:
            raise GatesError(
                f"the linter did not write {self._report_name}; see its output, and check `sarif` in the step"
            )
        results = read_report(self._file, self._report_name, self._cwd)
        if ending.exit_code and not results:
            raise GatesError(
                f"exit code {ending.exit_code}, though {self._report_name} has no finding; see the linter's output"
            )
        # Only in a preset. A step of the project's own reports what the project asked for.
        kept = list(self._without_likely_false_alarms(results)) if self._step.files else results
        return as_gate(_name_in_baseline(self._step), kept)

    def _without_likely_false_alarms(self, results: Sequence[Result]) -> Iterator[Result]:
        repo = self._workspace.repo
        paths = repo.files(WORKING_TREE).matching(sites.CONFIGS) if self._step.checks_links else []
        built = [
            site
            for path in paths
            if (repo.root / path).is_file()
            for site in sites.configured_by(repo.root / path)
        ]
        for result in results:
            if may_work_on_github(result, repo.root):
                self._likely_false_alarms["may-work-on-github"] += 1
            elif may_work_on_a_site(result, built):
                self._likely_false_alarms["may-work-on-the-site"] += 1
            else:
                yield result

    def judge(self, ending: Ending, show: Callable[[Outcome], None]) -> Judgement:
        if self._has_nothing_to_lint and self._left_to_sphinx:
            pages = count(self._left_to_sphinx, "page")
            return State.NOT_APPLICABLE, f"only Sphinx can check the links of {pages}, and there is no other"
        if self._has_nothing_to_lint:
            return State.NOT_APPLICABLE, f"there is no {self._step.files[0]} file to lint"
        try:
            outcome = stages.run(self.as_gate(ending), self._workspace, Scope(since=self._since))
        except GatesError as error:
            return State.FAILED, str(error)
        if self._left_to_sphinx:
            outcome.unchecked["pages-built-by-sphinx"] = self._left_to_sphinx
        outcome.unchecked |= self._likely_false_alarms
        show(outcome)
        errors = [
            f"{finding.path}:{finding.line} {finding.rule.partition('/')[2]}"
            for finding in outcome.findings
            if finding.severity is Severity.ERROR
        ]
        if errors:
            return State.FAILED, f"{count(len(errors), 'error')}: {some(errors)}"
        return State.PASSED, None


def as_gates(workspace: Workspace) -> Iterator[Gate]:
    """For `gates baseline`: runs each such step, after those that it needs."""
    steps = [step for step in Steps.of(workspace.config).by_name.values() if step.sarif]
    names = [step.name for step in steps]
    for task in plan(workspace, names).tasks if names else ():
        if gate := _run(workspace, task):
            yield gate
    # A step that is gone has no findings, so its entries leave the baseline.
    known = Baseline.read(workspace.repo, WORKING_TREE)
    for name in {entry.identity.family.partition("/")[0] for entry in (known.entries if known else ())}:
        if name.startswith(PREFIX) and name.removeprefix(PREFIX) not in map(_name_in_baseline, steps):
            yield as_gate(name.removeprefix(PREFIX), ())


def _run(workspace: Workspace, task: Task) -> Gate | None:
    """None for a step that a linter only needs."""
    step = task.step
    if missing := task.missing_tools():
        raise GatesError(
            f"the step {step.name} requires {', '.join(missing)}, which is not on PATH; install it"
        )
    if mode := makeflags.pretence(task.command.env):
        raise GatesError(
            f"under {mode}, the step {step.name} would do no work; run `gates baseline` without that"
        )
    with ExitStack() as exits:
        linted = exits.enter_context(Linted(workspace, task, task.command)) if step.sarif else None
        command, scratch = (linted.command, linted.scratch) if linted else (task.command, [])
        if step.container:
            request = Request(workspace, step, sandbox=False, writable=scratch)
            command, _ = exits.enter_context(confined(command, request))
        done = capture(command)
        if linted is None and not done.ending.succeeded:
            raise GatesError(f"the step {step.name}, which a linter needs, failed with {done.complaint()}")
        try:
            return linted.as_gate(done.ending) if linted else None
        except GatesError as error:
            raise GatesError(
                f"the findings of the step {step.name} cannot be recorded: {error} ({done.complaint()})"
            ) from None


def _files_to_lint(repo: Repo, step: Step) -> tuple[list[str], int]:
    """Their paths from the step's folder, and how many more are left to Sphinx. Untracked files count too."""
    if not step.files:
        return [], 0
    paths = [
        path
        for path in selected(
            [*step.files, "conf.py"], [*repo.files(WORKING_TREE).paths(), *repo.untracked_paths()]
        )
        if (repo.root / path).is_file() and not (repo.root / path).is_symlink()
    ]
    patterns = files_in([os.path.normpath(step.cwd)], [f"**/{name}" for name in step.files])
    chosen = selected(patterns, selected(step.paths, paths) if step.paths else paths)
    # With MyST, a link may name a label or a Python object, which only Sphinx can look up.
    sphinx_folders = tuple(
        path.removesuffix("conf.py")
        for path in (selected(["conf.py"], paths) if step.checks_links else ())
        if b"myst_" in (repo.root / path).read_bytes()
    )
    # `./`, so that no name is taken for an option.
    files = [f"./{os.path.relpath(path, step.cwd)}" for path in chosen if not path.startswith(sphinx_folders)]
    return files, len(chosen) - len(files)


def _name_in_baseline(step: Step) -> str:
    """A member's step is renamed when another member gets a folder of the same name. This stays the same."""
    member = step.config
    return (
        f"{member.folder.replace('/', '.')}:{step.name.removeprefix(member.prefix)}"
        if member.folder
        else step.name
    )
