"""Whether a file seems to hold tests, in any language. It goes by the text, and needs no parser."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from gates.languages.tests import RUST_ATTRIBUTE

_NAMED_LIKE_A_TEST = re.compile(
    r"(?i:(^|[/._-])(_*tests?_*|testing|specs?|e2e)[/._-])|(Tests?|Spec|IT)\.\w+$"
)
JAVASCRIPT = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
_JVM_TEST = r"@(\w+\.)*(Test|ParameterizedTest|TestFactory)\b|extends TestCase\b|\b(Fun|Flat|Word|String)(Spec|Suite)\b"
# For each kind of file: what shows a test anywhere, and what shows one only in a file that is named like a test.
_SIGNS = {
    ".py": (r"(?s)^(import|from) (pytest|unittest)\b.*?^\s*(async )?def test", r"^\s*(async )?def test\w*\("),
    ".rs": (rf"^\s*{RUST_ATTRIBUTE}", None),
    ".go": (None, r"^func (Test|Fuzz|Example)"),
    JAVASCRIPT: (r"""['"]node:test['"]""", r"\b(test|it|describe|suite)(\.\w+)*\s*[(`]"),
    ".java .kt .scala .groovy": (None, _JVM_TEST),
    ".cs .fs .vb": (None, r"[\[<](Fact|Theory|Test|TestCase|TestMethod)\b"),
    ".c .cc .cpp .cxx .m .mm": (
        r"^\s*(TEST|TEST_F|TEST_P|TEST_CASE|BOOST_AUTO_TEST_CASE)\(",
        r"\btest_\w+\(",
    ),
    ".rb .ex .exs .cr": (r"^RSpec\.describe\b", r"""^\s*(def test_|(it|test|specify|scenario)[ (]["'{d])"""),
    ".php .swift": (None, r"\bfunc(tion)? test|#\[Test\]|@[Tt]est\b|^(it|test)\("),
    ".dart .lua .jl .R .hs .clj .ml .erl": (
        None,
        r"\b(test|it|describe|test_that|testWidgets|deftest|testset)\b|_test_?\(",
    ),
    ".zig": (r"^test\b", None),
    ".bats .t": (r"\S", None),
}
_BY_SUFFIX = {suffix: signs for suffixes, signs in _SIGNS.items() for suffix in suffixes.split()}
SUFFIXES = tuple(_BY_SUFFIX)
# By the ending of a file: the family of runners that can list its tests.
FAMILIES = {".py": "pytest", ".rs": "rust", ".go": "go", **dict.fromkeys(JAVASCRIPT.split(), "node")}


def is_named_like_a_test(path: str) -> bool:
    return bool(_NAMED_LIKE_A_TEST.search(path))


def holds_tests(path: str, read: Callable[[str], bytes | None]) -> bool:
    anywhere, if_named = _BY_SUFFIX.get(PurePosixPath(path).suffix, (None, None))
    signs = list(filter(None, [anywhere, if_named if is_named_like_a_test(path) else None]))
    text = (read(path) or b"").decode("utf-8-sig", "replace") if signs else ""
    return any(re.search(sign, text, re.MULTILINE) for sign in signs)
