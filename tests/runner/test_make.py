import os
import random
import shlex
import subprocess

import pytest

from gates.runner.makeflags import unsafe_flags
from tests.processes import configure, finished, status, verdicts
from tests.support import GATES, requires

CI = f".PHONY: ci a b\nci:\n\t+{shlex.join(GATES)} $(COMMAND)\n"
# Each of the two waits for the other, so they pass only side by side.
MEET = "a b:\n\t@touch $@.tmp; timeout 20 sh -c 'until [ -e a.tmp ] && [ -e b.tmp ]; do sleep 0.02; done'\n"
MAKES = ["make", pytest.param("make-4.4", marks=requires("make-4.4"))]


@pytest.mark.parametrize("make", MAKES)
@pytest.mark.parametrize("flag", ["-n", "-q", "-t", "-ks --dry-run -j2"])
def test_a_make_that_pretends_runs_and_records_nothing(repo, make, flag):
    configure(repo, files={"Makefile": CI}, one="touch ran.tmp")
    _, out, _ = finished(repo.root, *flag.split(), "ci", "COMMAND=run", launcher=[make])
    assert b"nothing runs" in out
    assert not (repo.root / "ran.tmp").exists()
    assert "no run is recorded" in repo.refusal("status")


@pytest.mark.parametrize("make", MAKES)
def test_a_make_that_ignores_errors_records_no_pass(repo, make):
    configure(repo, files={"Makefile": f"{CI}a:\n\tfalse\n"}, one=[make, "a"])
    finished(repo.root, "-i", "ci", "COMMAND=run", launcher=[make])
    assert status(repo)["state"] == "skipped"


@pytest.mark.parametrize(("flags", "code"), [(None, 0), ("n", 2), ("s --no-print-directory -- X=n", 0)])
def test_the_guard_needs_no_make(repo, monkeypatch, flags, code):
    configure(repo, one="true")
    if flags:
        monkeypatch.setenv("MAKEFLAGS", flags)
    repo.gates("run")
    assert repo.gates("status").returncode == code


@pytest.mark.parametrize("command", ["run", "exec {} a b"])
@pytest.mark.parametrize(
    "make", [*MAKES, pytest.param("make-4.4 --jobserver-style=pipe", marks=requires("make-4.4"))]
)
def test_the_jobserver_reaches_a_nested_make(repo, make, command):
    program = make.split()[0]
    configure(repo, files={"Makefile": CI + MEET}, one=[program, "a", "b"])
    code, _, err = finished(
        repo.root, "-j2", "ci", f"COMMAND={command.format(program)}", launcher=make.split()
    )
    assert (code, "jobserver" in err) == (0, False)


@pytest.mark.parametrize("flags", ["", "s"])
def test_a_target_for_which_make_does_nothing_is_no_pass(repo, monkeypatch, flags):
    monkeypatch.setenv("MAKEFLAGS", flags)
    rules = ".PHONY: typo all src\ndocs:\n\tfalse\nbuilt:\n\tfalse\nall: built\nsrc:\n\t@true\n"
    files = {"Makefile": rules, "docs/a": "", "src/a": "", "built": ""}
    expected = {"docs": "skipped", "typo": "skipped", "built": "passed", "all": "passed", "src": "passed"}
    files |= {
        "Makefile": f"{rules}loud:\n\techo done\n%.out: %.in\n\t@cp $< $@\n",
        "test/a": "",
        "script": "",
        "a.in": "",
    }
    files |= {"sub/Makefile": "all:\n", "sub/check/a": "", "a.out": ""}
    expected |= dict.fromkeys(("test", "script", "loud test", "check -C sub"), "skipped") | {
        "a.out": "passed"
    }
    files["Makefile"] += "new.tmp:\n\t@mkdir $@\n"
    expected |= dict.fromkeys(("new.tmp", "new.tmp A=again"), "passed")
    configure(repo, files=files, **{f"s{number}": {"make": words} for number, words in enumerate(expected)})
    repo.gates("run")
    assert list(verdicts(repo).values()) == list(expected.values())


def test_a_just_that_pretends_records_nothing(repo, monkeypatch):
    monkeypatch.setenv("JUST_DRY_RUN", "true")
    configure(repo, files={"Justfile": "bad:\n    false\n"}, one={"just": "bad"})
    assert "nothing runs" in repo.gates("run").stdout
    assert "no run is recorded" in repo.refusal("status")


@pytest.mark.parametrize("make", MAKES)
def test_flags_are_read_as_make_reads_them(tmp_path, make):
    (tmp_path / "Makefile").write_text(".PHONY: all\nall:\n\t@touch ran; false\n")
    harmless = [
        "-k",
        "-s",
        "-ks",
        "-j2",
        "-Otarget",
        "-I/nqt",
        "-I n",
        r"-Ia\ -n",
        "--no-print-directory",
        "--trace",
        "X=n",
        r"X=a\ -n",
        "--include-dir=n",
    ]
    unsafe = [
        "-n",
        "-kn",
        "-q",
        "-t",
        "-i",
        "--dry",
        "--recon",
        "--just-print",
        "--ignore-errors",
        "--touch",
        "--question",
    ]
    generator = random.Random(5)
    for _ in range(150):
        words = generator.sample(harmless, generator.randrange(4)) + generator.sample(
            unsafe, generator.randrange(2)
        )
        generator.shuffle(words)
        first = generator.choice(["", "", "k ", "kn ", "si "])
        env = {generator.choice(["MAKEFLAGS", "GNUMAKEFLAGS"]): first + " ".join(words)}
        (tmp_path / "ran").unlink(missing_ok=True)
        done = subprocess.run([make], cwd=tmp_path, env=os.environ | env, capture_output=True)
        is_honest = (tmp_path / "ran").exists() and done.returncode != 0
        assert is_honest == (unsafe_flags(env) == ""), env
