import pytest

from tests.checks.totality.sources import surveyed


def found(files):
    return {it.name: dict(it.values) or list(it.members) for it in surveyed(files).registries}


@pytest.mark.parametrize(
    "source",
    [
        'X = ["a", "b", "c"]',
        'X: Final = frozenset({"a", "b", "c"})',
        'X = "a b c".split()',
        'X = typing.Literal["a", "b", "c"]',
        'if new:\n    X = ("a", "b", "c")',
    ],
)
def test_python_collections(source):
    assert found({"m.py": source}) == {"X": ["a", "b", "c"]}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("m.py", '__all__ = ["a", "b", "c"]'),
        ("m.py", 'X = ["a", "b"]'),
        ("m.py", "X = [0, 1, 2, 0, 1, 2]"),
        ("m.py", 'X = ["a", "b", f()]'),
        ("m.py", 'def f():\n    X = ["a", "b", "c"]'),
        ("tests/data.py", 'X = ["a", "b", "c"]'),
        ("m.go", "package m\nconst (\nA = 1\nB = 20\nC = 300\n)"),
        ("m.rs", "mod tests { enum X { A, B, C } }"),
    ],
)
def test_what_is_no_registry(path, source):
    assert found({path: source}) == {}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("m.py", "X = dict(A=1, B=5, C=6)"),
        ("m.py", "class X(enum.IntEnum):\n    A = auto()\n    B = 5\n    C = auto()\n    _ignore_ = 1"),
        ("m.rs", "enum X { A = 1, /* why */ #[default] B = 0x5, C }"),
        ("m.rs", 'const X: &[(&str, u8)] = &[("A", 1), ("B", 5), ("C", 6)];'),
        ("m.go", "package m\nconst (\n_ X = iota\nA\nB X = 5\nC X = 6\nnumX\n)"),
        ("m.go", 'package m\nvar X = map[string]int{"A": 1, "B": 5, "C": 6}'),
    ],
)
def test_values(path, source):
    assert found({path: source}) == {"X": {"A": "1", "B": "5", "C": "6"}}


def test_decorators_fill_a_registry_from_any_file():
    core = """
        HANDLERS = {}
        def register(name):
            def add(function):
                HANDLERS[name] = function
                return function
            return add
        @register("get")
        def read(): ...
    """
    more = """
        from .core import register as handles
        @handles("put")
        def write(): ...
        handles("delete")(remove)
    """
    stranger = 'from atexit import register\n@register("no")\ndef other(): ...'
    files = {"pkg/core.py": core, "pkg/more.py": more, "pkg/stranger.py": stranger}
    assert found(files) == {"HANDLERS": {"get": "read", "put": "write", "delete": "remove"}}


def test_a_claim_keeps_its_paragraphs():
    source = '''
        def test_it():
            """invariant: every codec
            has a code.

            refuted: one
            refuted: two
            """
    '''
    (test,) = surveyed({"test_it.py": source}).tests
    assert test.invariant == (3, "every codec\nhas a code.")
    assert [it.text for it in test.refuted] == ["one", "two"]
