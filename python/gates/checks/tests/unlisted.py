"""Files that seem to hold tests, in any language, and that neither a listing nor a run accounts for. They are counted."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from pathlib import PurePosixPath

from gates._core import Files
from gates.languages.tests import RUST_ATTRIBUTE
from gates.tools.runners.adapter import Listing
from gates.wording import count, some

_NOT_OURS = ["!node_modules", "!vendor", "!third_party", "!testdata", "!fixtures", "!__fixtures__"]
_NAMED_LIKE_A_TEST = re.compile(
    r"(?i:(^|[/._-])(_*tests?_*|testing|specs?|e2e)[/._-])|(Tests?|Spec|IT)\.\w+$"
)
_SCRIPT = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
_JVM_TEST = r"@(\w+\.)*(Test|ParameterizedTest|TestFactory)\b|extends TestCase\b|\b(Fun|Flat|Word|String)(Spec|Suite)\b"
# For each kind of file: what shows a test anywhere, and what shows one only in a file that is named like a test.
_SIGNS = {
    ".py": (r"(?s)^(import|from) (pytest|unittest)\b.*?^\s*(async )?def test", r"^\s*(async )?def test\w*\("),
    ".rs": (rf"^\s*{RUST_ATTRIBUTE}", None),
    ".go": (None, r"^func (Test|Fuzz|Example)"),
    _SCRIPT: (r"""['"]node:test['"]""", r"\b(test|it|describe|suite)(\.\w+)*\s*[(`]"),
    ".java .kt .scala .groovy": (None, _JVM_TEST),
    ".cs .fs .vb": (None, r"[\[<](Fact|Theory|Test|TestCase|TestMethod)\b"),
    ".c .cc .cpp .cxx .m .mm": (
        r"^\s*(TEST|TEST_F|TEST_P|TEST_CASE|BOOST_AUTO_TEST_CASE)\(",
        r"\btest_\w+\(",
    ),
    ".rb .ex .exs .cr": (None, r"""^\s*(def test_|(it|test|specify|scenario)[ (]["'{d])"""),
    ".php .swift": (None, r"\bfunc(tion)? test|#\[Test\]|@[Tt]est\b|^(it|test)\("),
    ".dart .lua .jl .R .hs .clj .ml .erl": (
        None,
        r"\b(test|it|describe|test_that|testWidgets|deftest|testset)\b|_test_?\(",
    ),
    ".zig": (r"^test\b", None),
    ".bats .t": (r"\S", None),
}
_BY_SUFFIX = {suffix: signs for suffixes, signs in _SIGNS.items() for suffix in suffixes.split()}
_FAMILIES = {".py": "pytest", ".rs": "rust", ".go": "go", **dict.fromkeys(_SCRIPT.split(), "node")}


def count_unlisted(
    files: Files,
    listing: Listing,
    *,
    exclude: Collection[str],
    families: Collection[str],
    classnames: Iterable[str],
) -> None:
    """`families` are the runners that were asked, and `classnames` what JUnit reports call their classes, suites and files."""
    patterns = [*(f"*{suffix}" for suffix in _BY_SUFFIX), *_NOT_OURS]
    paths, found = files.matching(patterns), dict[str, list[str]]()
    accounted = listing.seen.union(files.matching(list(exclude)), _mentioned(paths, classnames))
    for path in paths:
        if path not in accounted and _holds_tests(path, files):
            is_asked = _FAMILIES.get(PurePosixPath(path).suffix) in families or "junit" in families
            found.setdefault("not-listed" if is_asked else "no-step", []).append(path)
    for reason, paths in found.items():
        listing.unchecked[reason] += len(paths)
        why = "no run is of their language" if reason == "no-step" else "no run or listing names them"
        listing.notes.append(
            f"{count(len(paths), 'file')} may hold tests that never ran, since {why}: {some(paths)}"
        )


def _holds_tests(path: str, files: Files) -> bool:
    anywhere, if_named = _BY_SUFFIX.get(PurePosixPath(path).suffix, (None, None))
    signs = list(filter(None, [anywhere, if_named if _NAMED_LIKE_A_TEST.search(path) else None]))
    text = (files.read(path) or b"").decode("utf-8-sig", "replace") if signs else ""
    return any(re.search(sign, text, re.MULTILINE) for sign in signs)


def _mentioned(paths: Iterable[str], names: Iterable[str]) -> Iterator[str]:
    """The files that the names of a report stand for: by the file's name, and of namesakes by the most folders."""
    by_last_word: dict[str, list[tuple[str, list[str]]]] = {}
    for path in paths:
        words = re.split(r"[./]", path)[:-1]
        by_last_word.setdefault(words[-1], []).append((path, words))
    for name in names:
        said, fits = re.split(r"[./\\:]+", re.split(r"[$+(\[]", name)[0]), {}
        for end, word in enumerate(said, 1):
            for path, words in by_last_word.get(word, ()):
                fit = len(list(takewhile(bool, map(str.__eq__, words[::-1], said[:end][::-1]))))
                if fit >= path.rpartition("/")[2].count("."):
                    fits[path] = fit
        if len(best := [path for path, fit in fits.items() if fit == max(fits.values())]) == 1:
            yield best[0]
