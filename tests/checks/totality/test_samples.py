import random

import pytest

from tests.checks.totality.sources import CODECS, checked, judged, missing, rules

MARK = "@pytest.mark.parametrize"
LOOP = "def test_it():\n    for x in {}:\n        encode(x)\n"


@pytest.mark.parametrize(
    "tests",
    [
        LOOP.format('("gzip", "zstd")'),
        'SOME = ["gzip", "zstd"]\n' + LOOP.format("sorted(SOME)"),
        f'{MARK}("x, n", [("gzip", 7), pytest.param("zstd", 9, id="z")])\ndef test_it(x, n): encode(x, n)',
        f'{MARK}("x", ["gzip", "zstd"])\nclass TestIt:\n    def test_a(self, x): f(x)\n    def test_b(self, x): f(x)',
        '@pytest.fixture(params=["gzip", "zstd"])\ndef x(request): ...\ndef test_it(x): encode(x)',
        'class T:\n    some = ("gzip", "zstd")\n    def test_it(self):\n        for x in self.some: encode(x)',
        'def test_it():\n    assert all(encode(x) for x in ("gzip", "zstd"))',
        'def test_it():\n    for x, n in product(("gzip", "zstd"), sizes): encode(x, n)',
    ],
)
def test_a_partial_copy(tests):
    assert missing(checked(tests)) == ["`plain`"]


@pytest.mark.parametrize(
    ("tests", "source"),
    [
        (LOOP.format("(1, 2)"), "RETRIES = [1, 2, 3]"),
        (LOOP.format('("id", "name")'), 'COLUMNS = ["id", "name", "age"]'),
        (LOOP.format('("gzip", "zstd")'), CODECS + 'FAST = ["gzip", "zstd", "lz4"]'),
        (LOOP.format('("gzip", "zstd")'), 'X = "gzip zstd lz4 xz brotli".split()'),
        (LOOP.format('("gzip", "zstd")') + 'def test_plain(): encode("plain")', CODECS),
        ('def test_it():\n    for x in ("gzip", "zstd"): assert x in output', CODECS),
        ('def test_it():\n    given = [make(x) for x in ("gzip", "zstd")]', CODECS),
        ('def test_it():\n    xs = ["gzip", "zstd"]\n    xs += more\n    for x in xs: f(x)', CODECS),
        (f'{MARK}("x, want", [(7, "gzip"), (9, "zstd")])\ndef test_it(x, want): assert f(x) == want', CODECS),
    ],
)
def test_no_copy(tests, source):
    assert rules(checked(tests, source)) == []


def test_an_equal_pair_explains_a_list_unless_a_name_points_to_the_registry():
    test, source = LOOP.format('("gzip", "zstd")'), CODECS + 'X = ["gzip", "zstd"]'
    assert missing(checked(test, source)) == []
    assert missing(checked(test.replace("(x)", "(codec=x)"), source)) == ["`plain`"]


def test_a_distant_registry_among_many_needs_a_name_in_common():
    def against(name, others):
        source = "".join(f"X{n} = [1, 2, 3]\n" for n in range(others)) + f'{name} = ["gzip", "zstd", "xz"]'
        test = LOOP.format('("gzip", "zstd")').replace("(x)", "(codec=x)")
        return missing(checked(test, "", **{"pkg/far.py": source}))

    assert (against("SAVE", 1), against("SAVE", 20), against("CODECS", 20)) == (["`xz`"], [], ["`xz`"])


def test_numbers_need_a_name_in_common():
    tests = "def test_it():\n    for n in (1, 2):\n        encode(bits=n)"
    assert missing(checked(tests, "SUPPORTED_BITS = (1, 2, 4)")) == ["`4`"]


def test_another_project_is_out_of_reach():
    test = "import codecs\n" + LOOP.format('("gzip", "zstd")')
    assert rules(judged({"a/codecs.py": CODECS, "b/codecs.py": "", "b/test_it.py": test})) == []
    assert missing(judged({"a/codecs.py": CODECS, "a/test_it.py": test})) == ["`plain`"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "m.py": "class Codec(Enum):\n    Gzip = 1\n    Zstd = 2\n    Plain = 3",
            "test_m.py": LOOP.format("[Codec.Gzip, Codec.Zstd]"),
        },
        {
            "src/lib.rs": "enum Codec { Gzip, Zstd, Plain }",
            "tests/it.rs": "#[test] fn it() {\nlet all = vec![Codec::Gzip, Codec::Zstd];\nfor c in &all { f(c) } }",
        },
        {
            "m.go": "package m\nconst (\nGzip Codec = iota\nZstd\nPlain\n)",
            "m_test.go": "package m; func TestIt(t *testing.T) {\ncases := []row{{c: Gzip, want: 1}, {c: Zstd, want: 2}}\n"
            "for _, it := range cases { f(it) } }",
        },
    ],
)
def test_enums(files):
    (finding,) = judged(files).findings
    assert (finding.line, finding.message.endswith("but not `Plain`")) == (2, True)


def test_the_missing_members_are_the_complement():
    chance = random.Random(1)
    for size in range(3, 11):
        members = [f"codec{n}" for n in range(size)]
        taken = chance.sample(members, chance.randint((2 * size + 2) // 3, size))
        rest = ", ".join(f"`{it}`" for it in members if it not in taken)
        assert missing(checked(LOOP.format(taken), f"CODECS = {members}")) == ([rest] if rest else [])


@pytest.mark.parametrize(
    ("body", "has_floor"),
    [
        ('assert set(listed()) == {name + ".css" for name in CODECS}', True),
        ("assert any(is_fast(name) for name in CODECS)", True),
        ('assert "a" in [name[0] for name in CODECS]', True),
        ("assert not all(is_fast(name) for name in CODECS)", True),
        ("names = sorted(name.upper() for name in CODECS); assert documented() == names", True),
        ("self.assertEqual([name for name in CODECS if is_fast(name)], fast())", True),
        ("assert all(is_fast(name) for name in CODECS)", False),
        ("assert not any(is_slow(name) for name in CODECS)", False),
        ("assert [name for name in CODECS if is_slow(name)] == []", False),
        ("assert [pack(name) for name in CODECS] == [unpack(name) for name in CODECS]", False),
        ("assert {name for name in CODECS} <= documented()", False),
        ("for name in CODECS: assert any(other != name for other in CODECS)", False),
    ],
)
def test_an_assertion_that_fails_without_members_is_a_floor(body, has_floor):
    test = f"from codec import CODECS\ndef test_it():\n    {body}\n"
    outcome = judged({"codec.py": 'CODECS = ("gzip", "zstd", "plain")\n', "test_codec.py": test})
    assert ("totality/no-floor" not in [finding.rule for finding in outcome.findings]) is has_floor
