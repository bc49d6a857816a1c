"""The findings of rumdl, a Markdown linter, that are about Markdown which GitHub or a site may show as it was meant."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from gates.tools.lint_reports import Result
from gates.tools.sites import Site, may_make_anchor

_MISSING_FILE = re.compile(r"Relative link '(.+)' does not exist")
_MISSING_ANCHOR = re.compile(r"Link (?:anchor '#|fragment ')(.+?)' (?:does not exist|not found in '(.+?)')")
_REVERSED_LINK = re.compile(r"Reversed link syntax: use (.+) instead")
_RAGGED_ROW = re.compile(r"Table row has (\d+) cells, but expected (\d+)")

# A page's address is OWNER/REPO/blob/BRANCH/PATH, so these lead to the issues, say, or to another branch.
_ON_GITHUB = re.compile(r"\.\./(\.\.|main|master)(/|$)")
# Unlike rumdl, GitHub keeps the invisible selector of an emoji in the anchor of a heading.
_ANCHOR_OF_GITHUB = re.compile(r"top|readme|user-content-.+|.*\ufe0f.*", re.IGNORECASE)
_WRITTEN_ANCHOR = re.compile(
    r"""\b(?:id|name)=["']?([^"'\s>]+)|\{#([^}\s]+)|<h[1-6](?=[^>]*>([\s\S]*?)</h)"""
)


def may_work_on_github(result: Result, root: Path) -> bool:
    if result.file is None:
        return False
    if found := _MISSING_FILE.match(result.message):
        target = os.path.relpath(result.file.parent.resolve() / found[1], root.resolve())
        return bool(_ON_GITHUB.match(Path(target).as_posix()))
    if found := _MISSING_ANCHOR.match(result.message):
        anchor = unquote(found[1])
        return (
            "plain=1" in (found[2] or "")
            or bool(_ANCHOR_OF_GITHUB.fullmatch(anchor))
            or _is_written_in(_linked_page(found[2], result.file, root), anchor)
        )
    if found := _REVERSED_LINK.match(result.message):
        # Such as `f(x)[0]`, which has no address in it.
        return not re.search(r"[/#]|\.[a-z]", found[1])
    # GitHub fills a short row with empty cells, but cuts a long one.
    found = _RAGGED_ROW.match(result.message)
    return bool(found and int(found[1]) < int(found[2]))


def may_work_on_a_site(result: Result, sites: Sequence[Site]) -> bool:
    if (file := result.file) is None:
        return False
    for site in (site for site in sites if file.resolve().is_relative_to(site.folder)):
        if found := _MISSING_ANCHOR.match(result.message):
            return may_make_anchor(_linked_page(found[2], file, site.folder), unquote(found[1]))
        if site.makes_pages and _MISSING_FILE.match(result.message):
            return True
    return False


def _linked_page(address: str | None, file: Path, root: Path) -> str:
    """The text of the page that a link in `file` leads to."""
    name = unquote(address or "").partition("?")[0]
    page = (root if name.startswith("/") else file.parent) / name.lstrip("/") if name else file
    return page.read_text("utf-8", "replace") if page.is_file() else ""


def _is_written_in(page: str, anchor: str) -> bool:
    """Rumdl misses some anchors that are written out, such as `<h3 name="faq">`, and those of HTML headings."""
    return any(_letters("".join(found)) == _letters(anchor) for found in _WRITTEN_ANCHOR.findall(page))


def _letters(text: str) -> str:
    return re.sub(r"<[^>]*>|\W", "", text).lower()
