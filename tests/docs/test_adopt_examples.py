"""The examples about adopting gates."""

from gates.tools.adoption.record import Record
from tests.docs.manual import covers

PROJECT = {
    "README.md": "The [tests](tests/test_demo.py) are quick.\n",
    "pyproject.toml": '[project]\nname = "demo"\nversion = "1"\n\n[tool.pytest.ini_options]\n',
    "tests/test_demo.py": "def test_demo():\n    assert 1 + 1 == 2\n",
}


@covers("adopt.md", "text")
def test_the_report_is_real_and_its_steps_pass(repo, example):
    repo.commit({**PROJECT, ".gitignore": "__pycache__/\n"})
    command, _, report = example.partition("\n")
    assert repo.gates(*command.split()[2:]).stdout.startswith(report)
    repo.commit()
    assert repo.gates("run").returncode == 0


@covers("formats.md", "jsonl")
def test_the_record_loads(example):
    assert all(Record.parse(example.encode()))
