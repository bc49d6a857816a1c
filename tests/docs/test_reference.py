"""The reference is current, and the manual explains every gate, config key and stored file."""

import re
import runpy
import tomllib

import pytest

import gates
from gates.pipeline import registry
from gates.workspace.schema import Named, Table, resolved
from tests.docs.manual import DOCS, PAGES, README, ROOT, examples, text

GATES = registry.BUILT_IN
SCHEMA = registry.config_shape(GATES)
# A page's first report must come within so many words.
OPENING_WORDS = 250


def test_the_reference_is_what_its_script_writes():
    written = runpy.run_path(str(DOCS / "reference.py"))["render"]()
    assert "- `--fix`: " in written
    assert "- `cite/moved` (error): " in written
    assert text("reference.md") == written, "run `python docs/reference.py`"


@pytest.mark.parametrize("gate", GATES)
def test_a_gates_page_opens_with_a_report_and_names_its_blind_spots(gate):
    page = text("adopt.md" if gate == "audit" else f"{gate}.md")
    opening, report, _ = page.partition("```text\n")
    assert report
    assert len(opening.split()) <= OPENING_WORDS
    assert "# What it cannot see" in page


@pytest.mark.parametrize("page", PAGES)
def test_the_rules_that_a_page_names_exist(page):
    named = set(re.findall(rf"`((?:{'|'.join(GATES)}|baseline)/[a-z-]+)`", text(page)))
    rules = registry.rules_of(GATES).values()
    assert named - {rule.id for rule in rules} - {rule.family for rule in rules} == set()


def keys(shape):
    shape = resolved(shape)
    if isinstance(shape, Named):
        yield from keys(shape.each)
    elif isinstance(shape, Table):
        for key, member in shape.keys.items():
            yield from (key, *keys(member))


@pytest.mark.parametrize("table", sorted(SCHEMA.keys.keys() - {"severity"}))
def test_every_config_key_is_on_a_page_that_shows_its_table(table):
    shown = "".join(
        text(page)
        for page in PAGES
        if f"`[{table}]" in text(page) or any(table in tomllib.loads(it) for it in examples(page, "toml"))
    )
    spellings = r"`{0}`|(?<![\w-]){0} = |\.{0}[.\]]"
    assert [it for it in keys(SCHEMA.keys[table]) if not re.search(spellings.format(it), shown)] == []


def test_the_python_api_is_listed():
    assert [name for name in gates.__all__ if f"`{name}`" not in text("configuration.md")] == []


def test_every_committed_file_has_its_format():
    source = "".join(it.read_text("utf-8") for it in (ROOT / "python").rglob("*.py"))
    stored = set(
        re.findall(r'(?:PATH = |BASELINE = |DEFINITIONS = |CountFile\(\s*)"(\.gates/[\w.]+)"', source)
    )
    assert stored == set(re.findall(r"`(\.gates/[\w.]+)`", text("formats.md")))


def test_the_headline_figures_are_measured():
    headline = text(README).partition("## Figures")[2].partition("##")[0]
    figures = re.findall(r"\d[\d,.]*\d", headline)
    measured = re.findall(r"\d[\d,.]*\d", text("measurements.md"))
    rounded = {f"{float(it):.1f}" for it in measured if re.fullmatch(r"\d+\.\d\d", it)}
    assert figures
    assert set(figures) - {*measured, *rounded} == set()
