"""Benchmarks of the whole command. Each figure is a ratio to a baseline timed in the same run."""

import os
import subprocess
import time
from pathlib import Path

import pytest

from benches import monorepo

WORK = Path(__file__).parents[1] / "target/bench"
MEASURED = pytest.StashKey[dict]()
# A title, what is divided by what, and the target.
RATIOS = [
    ("cold / one `git log --raw`", "cold[large]", "git log", "at most 2"),
    ("per-file `git blame` / cold", "git blame", "cold[large]", "at least 100"),
    ("pygit2 blame / cold", "pygit2 blame", "cold[large]", ""),
    ("after an edit / `git status`", "edit", "git status", "at most 7"),
    ("`--staged` / `git status`", "staged", "git status", "at most 3.5"),
    *((f"after a {name} / `git status`", name, "git status", "") for name in ("commit", "switch")),
    ("after an edit, ten times the commits", "edit, long history", "edit", "at most 1.5"),
    ("`--staged`, ten times the commits", "staged, long history", "staged", "at most 1.5"),
    ("server, 95th percentile / `git status`", "server", "git status", "at most 1"),
    *(
        (f"server's {it} MB, 10,000 edits / 100", f"{it}, 10,000", f"{it}, 100", "at most 1.2")
        for it in ("resident", "heap")
    ),
    ("`--fix` / cold", "fix", "cold[large]", "at most 1.5"),
    ("cold, large / medium", "cold[large]", "cold[medium]", "at most 15"),
    ("peak memory, large / medium", "cold[large] MB", "cold[medium] MB", "at most 15"),
    ("no-op `gates run` / empty typer command", "idle[gates]", "idle[typer]", "under 1.5"),
    *(
        (f"no-op `gates {it}` / the earlier build", f"{it}[now]", f"{it}[earlier]", "at most 1")
        for it in ("run", "check --staged")
    ),
    ("reconciling 100,000 tests / parsing them", "reconcile", "parse manifests", "under 1 s"),
    ("`gates trailers`, 100,000 commits / git log", "trailers", "messages", "seconds"),
    *(
        (f"totality / parse and walk{it}", f"totality{it}", f"parse and walk{it}", "at most 1")
        for it in ("", ", CPU")
    ),
    ("`gates make has` / `make -np`", "make has", "make -np", "under 1"),
    ("no-op `gates run` / pre-commit", "idle[gates]", "idle[pre-commit]", "under 1"),
    *((f"no-op `gates run` / {tool}", "idle[gates]", f"idle[{tool}]", "") for tool in ("lefthook", "just")),
    *((f"1 GB, {way} / tee", f"flood[{way}]", "flood[tee]", "at most 2") for way in ("run", "exec")),
]


def pytest_addoption(parser):
    parser.addoption(
        "--real",
        action="append",
        default=[],
        help="a real clone on which to compare with git log and linecite",
    )
    parser.addoption("--earlier", help="the `gates` command of another build, with which to compare start-up")


def pytest_configure(config):
    config.stash[MEASURED] = {}
    os.environ["GIT_CONFIG_GLOBAL"] = os.devnull
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Dev", f"GIT_{role}_EMAIL": "dev@example.com"}


def pytest_generate_tests(metafunc):
    if "real" in metafunc.fixturenames:
        clones = [Path(clone).resolve() for clone in metafunc.config.getoption("real")]
        metafunc.parametrize("real", clones, ids=[clone.name for clone in clones])


def pytest_terminal_summary(terminalreporter, config):
    measured = config.stash[MEASURED]
    ratios = list(RATIOS)
    for name in measured:
        if name.startswith("linecite["):
            ratios.append((f"{name} / cold", name, name.replace("linecite", "cold"), "at least 10"))
        elif name.startswith("git log["):
            ratios.append((f"cold / {name}", name.replace("git log", "cold"), name, "at most 3, or 1 s"))
        elif name.startswith("warm["):
            floor = name.replace("warm", "floor")
            ratios.append((f"{name} / `--version` and `git status`", name, floor, "at most 2"))
        elif f"{name}/10" in measured:
            ratios.append((f"{name} / a tenth of it", name, f"{name}/10", "about 10 or less"))
    terminalreporter.section("ratios")
    for title, top, bottom, target in ratios:
        if top in measured and bottom in measured:
            figures = f"{measured[top]:.3g} / {measured[bottom]:.3g}"
            terminalreporter.line(
                f"{title:48} {measured[top] / measured[bottom]:8.2f}  {figures:18} {target}"
            )
    for name in measured:
        if name in ("cold[large] MB", "interrupt") or name.startswith(("further step", "peak MB", "--reuse")):
            terminalreporter.line(f"{name:48} {measured[name]:8.2f}")


@pytest.fixture
def measured(request):
    return request.config.stash[MEASURED]


@pytest.fixture
def timed(benchmark, measured):
    """Times a command, or a function, and notes its median under a name."""

    def measure(name, action, root=None, *, setup=None, rounds=3, scale=1):
        def command():
            done = subprocess.run(action, cwd=root, stdout=subprocess.DEVNULL)
            assert done.returncode in (0, 1), f"{action} gave no verdict"

        def prepare():
            if setup:
                setup()

        benchmark.pedantic(action if callable(action) else command, setup=prepare, rounds=rounds)
        measured[name] = benchmark.stats.stats.median * scale

    return measure


@pytest.fixture
def generated():
    """The generated monorepo of a size, built once and put back as it was afterwards."""
    used = []

    def get(size, *, has_long_history=False):
        root = WORK / size
        if not (root / ".git/answers.json").exists():
            monorepo.build(root, size, seed=1)
        if has_long_history:
            original, root = root, WORK / f"{size}-long"
            if not (root / ".git/answers.json").exists():
                monorepo.with_ten_times_the_commits(original, root)
        used.append(
            (root, subprocess.check_output(["git", "rev-parse", "main"], cwd=root, text=True).strip())
        )
        return root

    yield get
    for root, tip in used:
        monorepo.git(root, "checkout", "-qf", "-B", "main", tip)
        (root / ".git/gates/state/repairs").unlink(missing_ok=True)
        # Files as new as the index would be read again by every run.
        time.sleep(1)
        monorepo.git(root, "update-index", "-q", "--refresh")
