"""The script of `--show-completion` completes in a real bash."""

import subprocess

import pytest

# With a lone command, bash would become it, and no shell would be left to detect.
SCRIPT = """
eval "$(gates --show-completion; true)"
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_gates_completion gates
echo "${COMPREPLY[*]}"
"""


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("gates ci", "cite"), ("gates cite --fi", "--fix"), ("gates check --format s", "sarif")],
)
def test_bash_completes_commands_options_and_values(tmp_path, typed, offered):
    done = subprocess.run(
        ["bash", "-c", SCRIPT, "bash", *typed.split()], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.stdout.split()[:1], done.stderr) == ([offered], "")
