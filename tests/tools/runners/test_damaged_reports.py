"""Whatever a report holds, it is read or refused with a remedy."""

import json

import pytest

from gates.errors import GatesError
from gates.tools.runners import go, junit, node
from gates.tools.runners.adapter import ReportError, Result
from gates.tools.runners.cargo import libtest
from gates.tools.runners.manifest import Manifest
from tests.support import PROJECT

END = b'{"type": "end"}\n'
MANIFEST = json.loads((PROJECT / "tests/fixtures/format-1/manifest.json").read_bytes())


@pytest.fixture
def file(tmp_path):
    return tmp_path / "report"


@pytest.mark.parametrize("line", [b"passed 4", b"passed xy", b"won 41", b"\xff 41", b"", b"folder 00"])
def test_go_events(file, line):
    file.write_bytes(b"begin \n" + line + b"\nend \n")
    with pytest.raises(ReportError, match="is damaged"):
        list(go._read(file, file.parent))


@pytest.mark.parametrize(
    "lines",
    [
        b'{"type": "sta\n' + END,
        b"\xff\n" + END,
        b"1\n" + END,
        b"{}\n" + END,
        b'{"type": []}\n' + END,
        b'{"type": "start", "name": 1}\n' + END,
        b'{"type": "start", "name": "a"}\n{"type": "passed"}\n' + END,
        b'{"type": "begin", "file": 1}\n',
        b'{"type": "begin", "file": "a\\u0000"}\n',
        b'{"type": "begin", "file": "file://["}\n',
        pytest.param(b"[" * 100_000 + b"\n", id="deep"),
    ],
)
def test_node_events(file, lines):
    file.write_bytes(lines)
    with pytest.raises(ReportError, match="is damaged"):
        list(node._read(file, file.parent))


def test_a_junit_total_too_long_for_an_int(file):
    file.write_text(f'<testsuite tests="{"9" * 5000}"><testcase name="a"/></testsuite>')
    with pytest.raises(ReportError, match="holds 1 test but"):
        junit.report.read(file)


@pytest.mark.parametrize("fields", [{"command": [1]}, {"executed": {"a": [1]}}, {"skipped": {"a": "name"}}])
def test_a_manifest_with_a_value_of_another_type(file, fields):
    file.write_text(json.dumps(MANIFEST | fields))
    with pytest.raises(GatesError, match="damaged manifest"):
        Manifest.read(file)


def test_the_longest_name_is_found_after_a_long_message():
    log = f"failed: {'word ' * 20_000}a b\nok b\n"
    assert libtest.read_log(log, ["b", "a b"]) == {"a b": Result.FAILED, "b": Result.PASSED}
