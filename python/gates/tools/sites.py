"""Pages that MkDocs, VitePress or Docusaurus builds. A link there may lead to something that only the build makes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

CONFIGS = ("mkdocs.yml", "mkdocs.yaml", "docusaurus.config.*", "**/.vitepress/config.*")
_PAGES_FOLDER = re.compile(r"""(?m)^\s*(?:docs_dir|srcDir):[ \t]*["']?([^"'#\r\n]+)""")
_MAKES_PAGES = re.compile(r"gen-files|autoapi|api-autonav|typedoc|\bi18n\b|\blocales\b")
# Such as `::: package.module` of mkdocstrings, an included file, or a template.
_MAKES_HEADINGS = re.compile(
    r"(?m)^\s*(::: +\w+(\.|::)|::: +\w+\s*$|--8<--|<!-- *@include|\{%|import .* from )"
)
_HEADING = re.compile(r"(?m)^#+ +(.*)")


class Site(NamedTuple):
    folder: Path
    # It generates pages, or fills the gaps of a translation with the original's.
    makes_pages: bool


def configured_by(config: Path) -> Iterator[Site]:
    text, folder = config.read_text("utf-8-sig", "replace"), config.parent
    named = [name.strip() for name in _PAGES_FOLDER.findall(text)[:1]]
    if folder.name == ".vitepress":
        folder, named = folder.parent, named or ["."]
    elif config.name.startswith("docusaurus."):
        named = ["docs", "blog", "i18n", "versioned_docs"]
    for name in named or ["docs"]:
        yield Site((folder / name).resolve(), bool(_MAKES_PAGES.search(text)))


def may_make_anchor(page: str, anchor: str) -> bool:
    """Each generator has its own rules for the punctuation in a heading."""
    headings = {_letters(heading) for heading in _HEADING.findall(page)}
    # A repeated heading gets a number.
    spellings = {_letters(anchor), _letters(re.sub(r"[-_]\d+$", "", anchor))}
    return bool(_MAKES_HEADINGS.search(page) or headings & spellings)


def _letters(text: str) -> str:
    return re.sub(r"<[^>]*>|[\W_]", "", text).lower()
