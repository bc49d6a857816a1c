"""Tells a check, such as `mypy`, from a chore, such as an install or an upload.

Both are known by name. A command that is on neither list is counted, and is never reported as a check.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from gates.checks.workflow import packages
from gates.checks.workflow.tasks import FLAGS, on_any_python
from gates.tools.goals import FILES, program

SHELLS = ("sh", "bash", "dash", "zsh", "ksh")
INTERPRETERS = re.compile(r"python[\d.]*|node|ruby|perl")


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_CHECKERS = _set(
    "pytest unittest doctest mypy pyright basedpyright pyrefly stubtest flake8 pylint pycodestyle pydocstyle "
    "black isort bandit vulture deptry slotscheck lint-imports pip-audit check-manifest validate-pyproject "
    "eslint prettier tsc jest vitest mocha ava stylelint oxlint knip golangci-lint staticcheck gosec "
    "govulncheck gofmt gofumpt rustfmt rspec rubocop phpunit phpstan psalm ctest clang-tidy clang-format "
    "cppcheck shellcheck shfmt bats actionlint zizmor hadolint yamllint markdownlint markdownlint-cli2 "
    "codespell typos cspell vale lychee gitleaks semgrep tflint sphinx-build"
)
# Programs that check with some of their subcommands, and do chores with the others.
_SUBCOMMANDS = {
    "cargo": "test nextest clippy fmt doc miri audit deny machete udeps semver-checks",
    "go": "test vet",
    "ruff": "check format",
    "ty": "check",
    "twine": "check",
    "pre-commit": "run",
    "biome": "check ci lint",
    "deno": "test lint check fmt",
    "dotnet": "test format",
    "swift": "test",
    "mix": "test credo dialyzer",
    "mvn": "test verify",
    "gradle": "test check",
    "terraform": "validate fmt",
    "playwright": "test",
    "hatch": "test fmt",
    "poetry": "check",
    "bun": "test audit",
    **dict.fromkeys(("npm", "pnpm", "yarn"), "audit"),
    **dict.fromkeys(("bundle", "conda", "coverage", "docker", "micromamba", "pdm", "pipx", "uv"), ""),
}
# Any subcommand that is neither a check nor a chore is counted.
_CHORE_SUBCOMMANDS = _set(
    "add build buildx cache ci clean combine compile config create deploy env erase export fetch generate-lockfile "
    "get html i image images info init install json lcov link list load lock login ls metadata mod pack package pip "
    "ps publish pull push python release remove rm save self set show start stop store sync tag tree uninstall "
    "update upgrade upload venv version xml"
)
# Commands that check only with this option.
_CHECKING_OPTIONS = {
    "node": "--test",
    "coverage report": "--fail-under",
    "uv lock": "--check",
}
# Options whose value could be taken for the subcommand.
_TAKE_A_VALUE = _set("--color --config --prefix --cwd --dir --directory --project --loglevel --env -C -Z")
# What comes after these is a program, or for hatch perhaps a script.
_STARTERS = (("go", "run"), ("go", "tool"), ("hatch", "run"))
# What comes after these is a task from a file that we do not read.
_TASK_RUNNERS = (("hatch", "run"), ("pdm", "run"), ("pipenv", "run"), ("rake",), ("poe",))
_SAME = {
    "prek": "pre-commit",
    "py.test": "pytest",
    "mvnw": "mvn",
    "gradlew": "gradle",
    "cross": "cargo",
    "richgo": "go",
    "mypy.stubtest": "stubtest",
    "cargo nextest": "cargo test",
    "gotestsum": "go test",
    "rustfmt": "cargo fmt",
}
# By a part of its name, what each action runs.
_ACTIONS = {
    "pre-commit/action": "pre-commit run",
    "/prek-action": "pre-commit run",
    "/ruff-action": "ruff check",
    "/golangci-lint-action": "golangci-lint",
    "/cargo-deny-action": "cargo deny",
    "crate-ci/typos": "typos",
    "psf/black": "black",
    "/zizmor-action": "zizmor",
    "/actions-codespell": "codespell",
    "/markdownlint-cli2-action": "markdownlint-cli2",
    "/lychee-action": "lychee",
}
_CHORES = _set(
    ": . [ [[ alias apk apt apt-get awk aws base64 brew build cat cd chmod choco chown cmake codecov "
    "command corepack coveralls cp curl cut date df dirname basename dnf du echo env exit "
    "export false find gates gcloud gem gh git grep gunzip gzip head jq kill ln local ls maturin mkdir "
    "mktemp mv nproc pip pip3 popd printenv printf pushd pwd pyproject-build read realpath return "
    "rm rsync rustc rustup sed set sha256sum shasum shift sleep sort source sysctl tail tar tee test touch tr "
    "trap true type ulimit uname uniq unset unzip venv virtualenv wait wc wget which xargs yum zip"
)
_CHECK_WORDS = re.compile(
    r"(?i)tests?\d*(?![a-z])|check|lint|verif|validat|audit|(?<![a-z])(typ(es|ing)|mypy|vet|e2e|specs?|qa)(?![a-z])"
)
_CHORE_WORDS = re.compile(
    r"(?i)install|set-?up|bootstrap|prepare|download|upload|publish|release|deploy|clean|update|checkout|checksum"
    r"|(?<![a-z])(build|deps|fix|report|start|stop)(?![a-z])"
)


def unwrapped(words: Sequence[str]) -> Sequence[str]:
    """The check or task that an unknown program is given, as in `nyc npm test` or `$RUNNER pytest`."""
    name = program(words[0])
    is_unknown = name not in _SUBCOMMANDS and not is_chore(words)
    is_wrapper = "$" in name or INTERPRETERS.fullmatch(name) or is_unknown
    if checker(words) or task(words) or not is_wrapper:
        return words
    rests = (words[at:] for at in range(1, len(words)) if "/" not in words[at])
    return next((rest for rest in rests if checker(rest) or (len(rest) > 1 and task(rest))), words)


def _operands(words: Sequence[str]) -> list[str]:
    """The program, and then its words without the options."""
    plain = (
        word
        for before, word in pairwise(words)
        if not word.startswith(("-", "+", "$")) and before not in _TAKE_A_VALUE
    )
    return [_SAME.get(program(words[0]), program(words[0])), *plain]


def checker(words: Sequence[str]) -> str | None:
    """The check that a command runs, without its arguments: `mypy`, `cargo test`."""
    if {"--version", "--help", "--collect-only", "--no-run", "--write"}.intersection(words):
        return None
    name, *plain = _operands(words)
    if (name, *plain[:1]) in _STARTERS and plain[1:]:
        # hatch puts an environment and a colon before the program.
        return checker([plain[1].rpartition(":")[2], *words[words.index(plain[1], 1) + 1 :]])
    if name in packages.MANAGERS and plain[:1] and plain[0] in _CHECKERS:
        return plain[0]
    command = " ".join([name, *plain[:1]]) if name in _SUBCOMMANDS else name
    option = _CHECKING_OPTIONS.get(command)
    if any(word.partition("=")[0] == option for word in words):
        return f"{command} {option}"
    if name in _SUBCOMMANDS:
        # Only Maven, Gradle and `cargo hack` put other plain words before the one that counts.
        tried = plain if name in ("mvn", "gradle") or plain[:1] == ["hack"] else plain[:1]
        verb = next((word for word in tried if word in _SUBCOMMANDS[name].split()), None)
        return verb and _SAME.get(f"{name} {verb}", f"{name} {verb}")
    return name if name in _CHECKERS or name in _SAME.values() else None


def checker_of_action(uses: str) -> str | None:
    return next((it for part, it in _ACTIONS.items() if uses.partition("@")[0].lower().endswith(part)), None)


def task(words: Sequence[str]) -> str | None:
    """A recipe or task of the project's own, without its arguments: `make lint`, `npm run test`."""
    name = program(words[0])
    if name in FILES:
        return " ".join(words[:2])
    if name in FLAGS and words[2:]:
        return f"{name} {FLAGS[name]} {on_any_python(name, words[2])}"
    if asked := packages.request(words, None):
        return f"{name} run {asked.name}"
    operands = tuple(_operands(words))
    runner = next((runner for runner in _TASK_RUNNERS if operands[: len(runner)] == runner), None)
    return " ".join(operands[: len(runner) + 1]) if runner else None


def name_of(words: Sequence[str]) -> str:
    """The program, with its subcommand if it is known to have them."""
    operands = _operands(words)
    return " ".join(operands[: 2 if operands[0] in _SUBCOMMANDS else 1])


def sounds_like_a_check(task: str) -> bool:
    name = task.rpartition(" ")[2].rpartition("/")[2]
    return bool(_CHECK_WORDS.search(name)) and not _CHORE_WORDS.search(name)


def is_check(words: Sequence[str]) -> bool:
    """By its words alone."""
    if checker(words) or _operands(words)[:2] in (["gates", "run"], ["gates", "check"]):
        return True
    return program(words[0]) in FLAGS or sounds_like_a_check(task(words) or "")


def is_known(words: Sequence[str]) -> bool:
    """The first word names a program or a file, and so no script of the project's. `test` is taken for a script."""
    name = program(words[0])
    is_listed = name in (*_CHORES, *_CHECKERS, *_SUBCOMMANDS, *_SAME, *SHELLS, *FILES, *FLAGS)
    return "/" in words[0] or bool(INTERPRETERS.fullmatch(name)) or (is_listed and name != "test")


def is_chore(words: Sequence[str]) -> bool:
    """For a command in which `checker` has found no check."""
    name, *plain = _operands(words)
    if "$" in name or {"--version", "--help"}.intersection(words):
        return True
    if name in _SUBCOMMANDS and not task(words):
        verbs = (*_CHORE_SUBCOMMANDS, *_SUBCOMMANDS[name].split())
        # Its config can give `coverage report` a threshold. What `coverage run` starts is followed.
        return not plain or plain[0] in verbs or name_of(words) in ("coverage run", "uv tool")
    if name in (*_CHORES, *SHELLS, *_CHECKERS, *_SAME.values()):
        return True
    if INTERPRETERS.fullmatch(name) and (len(words) == 1 or words[1].startswith("-")):
        return True
    return bool(_CHORE_WORDS.search(task(words) or " ".join(words[:3])))
