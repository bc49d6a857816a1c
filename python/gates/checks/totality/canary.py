"""A partial copy and a broken ratchet that must be reported, beside twins that must not."""

from gates.checks import canaries
from gates.checks.gate import Scope
from gates.checks.totality import inspection, rules
from gates.evidence.registries import survey_sources
from gates.workspace import Workspace

_PYTHON = {
    "codecs.py": 'CODECS = {"gzip": 0, "zstd": 1, "plain": 2}\n',
    "test_codecs.py": """from codecs import CODECS
def test_partial():
    for codec in ("gzip", "zstd"): encode(codec)
def test_whole():
    for codec in ("gzip", "zstd", "plain"): encode(codec)
def test_shipped():  # totality: ratchet - these shipped
    for codec in ("gzip", "zstd", "plain", "lz4"): assert codec in CODECS
""",
}
_COMPILED = {
    "src/lib.rs": """enum Codec { Gzip, Zstd, Plain }
#[test] fn partial() { for codec in [Codec::Gzip, Codec::Zstd] { encode(codec) } }
#[test] fn whole() { for codec in [Codec::Gzip, Codec::Zstd, Codec::Plain] { encode(codec) } }
""",
    "codec.go": "package codec\nconst (\nGzip Codec = iota\nZstd\nPlain\n)\n",
    "codec_test.go": """package codec
func TestPartial(t *testing.T) { for _, codec := range []Codec{Gzip, Zstd} { Encode(codec) } }
func TestWhole(t *testing.T) { for _, codec := range []Codec{Gzip, Zstd, Plain} { Encode(codec) } }
""",
}
_EXPECTED = [(rules.SAMPLED.id, "test_codecs.py", 3), (rules.RATCHET_BROKEN.id, "test_codecs.py", 7)]


def in_memory(_workspace: Workspace) -> None:
    survey = survey_sources((path, text.encode()) for path, text in _PYTHON.items())
    canaries.expect("totality", inspection.judge(survey, Scope()), _EXPECTED)


def on_disk() -> None:
    compiled = [(rules.SAMPLED.id, path, 2) for path in ("src/lib.rs", "codec_test.go")]
    with canaries.repository(_PYTHON | _COMPILED) as workspace:
        canaries.expect("totality", inspection.inspect(workspace, Scope()), [*_EXPECTED, *compiled])
