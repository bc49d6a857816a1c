"""`gates trailers` on 100,000 commits, beside the `git log` that prints their messages."""

import subprocess

import pytest

from benches.monorepo import git

COMMITS = 100_000
CONFIG = '[trailers]\nforbid = ["Reviewed-on:", "Co-authored-by: .*bot"]\nrequire = ["Signed-off-by:"]\n'


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    root = tmp_path_factory.mktemp("trailers")
    git(root, "init", "-q", "-b", "main")
    (root / "gates.toml").write_text(CONFIG)
    body = "A line of the body, which says why.\n" * 6
    stream = "".join(
        f"commit refs/heads/main\ncommitter Dev <dev@example.com> {10**9 + n} +0000\n"
        f"data <<END\nChange {n}\n\n{body}\nSigned-off-by: Dev\nEND\n"
        for n in range(COMMITS)
    )
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream.encode(), check=True)
    return root


@pytest.mark.benchmark(group="100,000 commits")
@pytest.mark.parametrize(
    ("name", "argv"), [("trailers", ["gates", "trailers"]), ("messages", ["git", "log", "--format=%B"])]
)
def test_trailers(history, timed, name, argv):
    timed(name, argv, history)
