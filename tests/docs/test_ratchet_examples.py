from tests.docs.manual import covers, examples
from tests.runner.test_ratchet import long_function

PAGE = "ratchet.md"


@covers(PAGE, "console")
def test_a_function_that_grew_fails(repo, example):
    other = "def other(items=[]):\n    pass\n" + long_function("unchanged")
    config = "".join(examples(PAGE, "toml"))
    repo.commit({"gates.toml": config, "app.py": long_function("load", 55), "other.py": other})
    assert "holds 3 findings" in repo.gates("baseline").stdout
    repo.commit({"app.py": long_function("load", 500)})
    command, report = example.split("\n", 1)
    done = repo.gates(*command.split()[2:])
    assert done.returncode == 1
    assert report in done.stderr
