import pytest

from tests.checks.totality.sources import CODECS, checked, judged, rules

ALL = '("gzip", "zstd", "plain")'
LIVE = "def test_live():\n    for x in sorted(CODECS.items()): encode(x)\n"


def marked(marker, members):
    return f"# totality: {marker}\ndef test_it():\n    for x in {members}:\n        assert x in CODECS\n"


@pytest.mark.parametrize(
    ("marker", "members", "expected"),
    [
        *((f"partial {dash} why", '("gzip", "zstd")', []) for dash in ("-", "--", "\u2013", "—", "\u2212")),
        ("partial — why", ALL, ["stale-ack"]),
        ("partial —", '("gzip", "zstd")', ["bad-marker", "sampled-domain"]),
        ("parital — why", '("gzip", "zstd")', ["bad-marker", "sampled-domain"]),
        ("partial — why\n", '("gzip", "zstd")', ["bad-marker", "sampled-domain"]),
        ("ratchet — why", ALL, []),
        ("ratchet — why", '("gzip", "zstd")', ["sampled-domain"]),
        ("ratchet — why", '("lz4", "xz")', ["ratchet-broken", "sampled-domain"]),
        ("ratchet — why", "shipped()", ["bad-marker"]),
    ],
)
def test_markers(marker, members, expected):
    assert rules(checked(marked(marker, members))) == expected


def test_a_marker_counts_in_a_docstring_but_in_no_other_string():
    test = 'def test_it():\n    {}"totality: partial - why"\n    for x in ("gzip", "zstd"): encode(x)'
    assert rules(checked(test.format(""))) == []
    assert rules(checked(test.format("note = "))) == ["sampled-domain"]


@pytest.mark.parametrize(
    "body",
    [
        f"assert set({ALL}) <= set(CODECS)",
        f"self.assertEqual(tuple(CODECS), {ALL})",
        'assert "gzip" in CODECS and "zstd" in CODECS and "plain" in CODECS',
        f'for x in {ALL}: assert x in CODECS\n    for x in ("lz4", "xz"): assert x not in CODECS',
    ],
)
@pytest.mark.parametrize(
    ("source", "expected"), [(CODECS, []), ('CODECS = ["gzip", "zstd"]', ["ratchet-broken"])]
)
def test_the_forms_of_a_ratchet(body, source, expected):
    assert rules(checked(f"# totality: ratchet - why\ndef test_it():\n    {body}", source)) == expected


def test_a_registry_that_code_adds_to_is_not_called_broken():
    outcome = checked(
        marked("ratchet - why", '("gzip", "zstd", "plain", "xz")'), CODECS + "CODECS.update(more)"
    )
    assert (rules(outcome), outcome.unchecked) == ([], {"computed-registry": 1})


def test_a_live_loop_wants_a_floor_and_a_ratchet():
    assert rules(checked(LIVE)) == ["no-floor", "unratcheted"]
    assert rules(checked(LIVE + "    assert len(CODECS) >= 3")) == ["unratcheted"]
    assert rules(checked(LIVE + marked("ratchet - why", ALL))) == []
    assert rules(checked("def test_it(CODES):\n    for x in CODES: encode(x)")) == []


def test_a_rust_ratchet():
    test = "// totality: ratchet - why\n#[test] fn it() { for c in [Codec::A, Codec::B, Codec::C] { f(c) } }"
    assert rules(judged({"src/lib.rs": "enum Codec { A, B, C }\n" + test})) == []
    assert rules(judged({"src/lib.rs": "enum Codec { A, B }\n" + test})) == ["ratchet-broken"]
