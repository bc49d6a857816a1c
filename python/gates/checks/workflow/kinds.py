"""Tells a check, such as `mypy`, from a chore, such as an install or an upload.

Both are known by name. A command that is on neither list is counted, and is never reported as a check.
"""

import re
from collections.abc import Sequence

from gates.checks.workflow.scripts import INTERPRETERS, PACKAGE_MANAGERS, SHELLS, package_script
from gates.checks.workflow.tasks import FLAGS, on_any_python
from gates.tools.goals import FILES, program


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
}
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
    ": . [ [[ alias apk apt apt-get awk aws base64 brew build bundle cat cd chmod choco chown cmake codecov "
    "command conda corepack coverage coveralls cp curl cut date df dirname basename dnf docker du echo env exit "
    "export false find gates gcloud gem gh git grep gunzip gzip head hatch jq kill ln local ls maturin micromamba mkdir "
    "mktemp mv nproc pdm pip pip3 pipx poetry popd printenv printf pushd pwd pyproject-build read realpath return "
    "rm rsync rustc rustup sed set sha256sum shasum shift sleep sort source sysctl tail tar tee test touch tr "
    "trap true type ulimit uname uniq unset unzip uv venv virtualenv wait wc wget which xargs yum zip"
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
    is_wrapper = "$" in name or INTERPRETERS.fullmatch(name) or not is_chore(words)
    if checker(words) or task(words) or not is_wrapper:
        return words
    rests = (words[at:] for at in range(1, len(words)) if "/" not in words[at])
    return next((rest for rest in rests if checker(rest) or (len(rest) > 1 and task(rest))), words)


def checker(command: Sequence[str]) -> str | None:
    """The check that a command runs, without its arguments: `mypy`, `cargo test`."""
    words = list(command)
    if words[0] in ("npx", "bunx") or (words[0] in ("bundle", *PACKAGE_MANAGERS) and words[1:2] == ["exec"]):
        words = [it for it in words[1:] if it not in ("exec", "--", "-y", "--yes")] or words
    elif words[0] in PACKAGE_MANAGERS and words[1:2] and words[1] in _CHECKERS:
        del words[0]
    name = _SAME.get(program(words[0]), program(words[0]))
    if {"--version", "--help", "--collect-only", "--no-run", "--write"}.intersection(words):
        return None
    if name in _SUBCOMMANDS:
        # Only Maven, Gradle and `cargo hack` put other plain words before the one that counts.
        plain = [it for it in words[1:] if not it.startswith(("-", "+", "$"))]
        tried = plain if name in ("mvn", "gradle") or plain[:1] == ["hack"] else plain[:1]
        verb = next((it for it in tried if it in _SUBCOMMANDS[name].split()), None)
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
    if name in PACKAGE_MANAGERS:
        script = package_script(words)
        return f"{name} run {script}" if script and script not in ("ci", "audit", "exec") else None
    return None


def sounds_like_a_check(task: str) -> bool:
    name = task.rpartition(" ")[2].rpartition("/")[2]
    return bool(_CHECK_WORDS.search(name)) and not _CHORE_WORDS.search(name)


def is_chore(words: Sequence[str]) -> bool:
    """For a command in which `checker` has found no check."""
    name = program(words[0])
    is_known = name in (*_CHORES, *SHELLS, *_SUBCOMMANDS, *_CHECKERS, *PACKAGE_MANAGERS)
    if is_known or "$" in name or "--version" in words:
        return True
    if INTERPRETERS.fullmatch(name) and (len(words) == 1 or words[1].startswith("-")):
        return True
    return bool(_CHORE_WORDS.search(" ".join(words[:3])))
