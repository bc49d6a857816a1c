import pytest

from tests.support import SRC, lines

DOC = "See src/app.py:10.\n"
WARN = '[severity]\n"cite/moved" = "warning"\n'


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("gates.toml", WARN.encode()),
        ("gates.toml", ("version = 1\n" + WARN).replace("\n", "\r\n").encode("utf-8-sig")),
        ("gates.toml", WARN.encode("utf-16")),
        ("pyproject.toml", WARN.replace("[", "[tool.gates.").encode("utf-8-sig")),
        ("pyproject.toml", b'[tool]\ngates = { severity = { "cite/moved" = "warning" } }\n'),
    ],
)
def test_a_severity_can_be_lowered_and_strict_raises_it_again(repo, name, data):
    repo.drift(DOC)
    repo.write({name: data})
    assert [repo.gates("check", *flag).returncode for flag in ([], ["--strict"])] == [0, 1]


def test_a_rule_that_is_off_is_neither_reported_nor_repaired(repo):
    repo.drift(DOC)
    repo.write({"gates.toml": WARN.replace("warning", "off")})
    assert (repo.fix(), repo.rules()) == (DOC, [])


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"gates.toml": "# exlude\n[cite]\n\nexlude = []\n"},
            "gates.toml:4: unknown key `exlude` in [cite]; did you mean `exclude`?",
        ),
        ({"gates.toml": "[cites]\n"}, "gates.toml:1: unknown key `cites`; did you mean `cite`?"),
        ({"gates.toml": "record = true\n"}, "it belongs under [cite]"),
        ({"gates.toml": '[cite]\narchive = "plans"\n'}, "gates.toml:2: `archive` in [cite] must be a list"),
        ({"gates.toml": '[severity]\n"cite/move" = "off"\n'}, "did you mean `cite/moved`?"),
        ({"gates.toml": '[severity]\n"cite/moved" = ["off"]\n'}, '"error" or "warning" or "off"'),
        ({"gates.toml": "cite = 3\n"}, "must be a table"),
        ({"gates.toml": "[cite\n"}, "gates.toml: this is not valid TOML"),
        ({"gates.toml": b"\n# caf\xe9\n"}, "gates.toml:2: this is not UTF-8"),
        ({"gates.toml": "version = 2\n[new]\n"}, "upgrade gates"),
        ({"gates.toml": '[cite]\nbase = "nowhere"\n'}, "`nowhere` names no commit"),
        (
            {"pyproject.toml": "[tool.x]\nrecrd = 1\n[tool.gates.cite]\nrecrd = 1\n"},
            "pyproject.toml:4: unknown key",
        ),
        ({"gates.toml": "", "pyproject.toml": "[tool.gates]\n"}, "keep one of the two"),
    ],
)
def test_bad_config_names_its_place_and_its_remedy(repo, files, message):
    repo.write(files)
    assert message in repo.refusal("cite")


def test_another_tools_broken_pyproject_is_not_our_business(repo):
    repo.commit({SRC: lines(), "doc.md": DOC, "pyproject.toml": "[tool.other\n"})
    assert repo.cite().verdict == "passed"
