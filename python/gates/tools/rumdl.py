"""The findings of rumdl, a Markdown linter, that are about Markdown which GitHub may show as it was meant."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from gates.tools.lint_reports import Result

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
        name, _, query = unquote(found[2] or "").partition("?")
        folder = root if name.startswith("/") else result.file.parent
        page = folder / name.lstrip("/") if name else result.file
        anchor = unquote(found[1])
        return "plain=1" in query or bool(_ANCHOR_OF_GITHUB.fullmatch(anchor)) or _is_written_in(page, anchor)
    if found := _REVERSED_LINK.match(result.message):
        # Such as `f(x)[0]`, which has no address in it.
        return not re.search(r"[/#]|\.[a-z]", found[1])
    # GitHub fills a short row with empty cells, but cuts a long one.
    found = _RAGGED_ROW.match(result.message)
    return bool(found and int(found[1]) < int(found[2]))


def _is_written_in(page: Path, anchor: str) -> bool:
    """Rumdl misses some anchors that are written out, such as `<h3 name="faq">`, and those of HTML headings."""
    text = page.read_text("utf-8", "replace") if page.is_file() else ""
    return any(_letters("".join(found)) == _letters(anchor) for found in _WRITTEN_ANCHOR.findall(text))


def _letters(text: str) -> str:
    return re.sub(r"<[^>]*>|\W", "", text).lower()
