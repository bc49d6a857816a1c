"""The example about `gates context`."""

from tests.docs.manual import covers, examples, run_lines


@covers("context.md", "text")
def test_the_report_is_real_and_a_fix_clears_it(repo, example):
    (config,) = examples("context.md", "toml")
    repo.commit(
        {"gates.toml": config, "AGENTS.md": "# Rules\n\nRun the tests.\n", "CLAUDE.md": "Be brief.\n"}
    )
    command, _, report = example.removeprefix("$ ").partition("\n")
    assert run_lines(repo, f"{command}\ngates context --fix", 1, 0)[0] == report
    assert repo.read("CLAUDE.md") == "Be brief.\n\n@AGENTS.md\n"
