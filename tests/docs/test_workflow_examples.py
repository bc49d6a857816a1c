from tests.docs.manual import covers, shell

CONFIG = """\
[steps]
test.run = "pytest"
lint.run = "ruff check"

[forge]
repository = "acme/app"
protection.required_checks = ["done"]
"""
WORKFLOW = """\
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: pytest
      - run: mypy
  done:
    needs: test
    runs-on: ubuntu-latest
    steps:
      - run: echo ok
"""


@covers("workflow.md", "text")
def test_the_report(repo, example):
    repo.commit({"gates.toml": CONFIG, ".github/workflows/ci.yml": WORKFLOW})
    command, _, report = example.removeprefix("$ ").partition("\n")
    assert shell(repo, command).stdout == report
