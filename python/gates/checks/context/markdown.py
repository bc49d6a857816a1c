"""The Markdown of instruction files: their front matter, imports and links. All text here has LF line endings."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_NO_STATEMENT = re.compile(r"\W*|(?:#|```|~~~).*|<[^>]*>")
_MAY_PRECEDE_A_RELATIVE_LINK = re.compile(
    r"""
    (?P<call> [a-zA-Z0-9] \[ [^]\n]* \] \( [^./)\n]* \) )  # handlers[name](argument)
    | (?P<opening>
        (?: \]\( | ^[ \t>*+-]* \[ [^]^\n] [^]\n]* \]: )    # [text](target) or [label]: target
        [ \t]*+ (?:\n[ \t>]*+)?+ <?+
        | \b (?:href|src) = ["']
    )
    (?! [a-zA-Z][\w+.-]*: | [\n`~/\#?)>"'] ) (?:\./)?
    """,
    re.VERBOSE | re.MULTILINE,
)
_TARGET_IN_HTML = re.compile(r"""<(?:a|img)\s[^<>]*?\b(?:href|src)=["']([^"']*)""")
_LABEL = re.compile(r"gates-(\d+)-")


def front_matter(text: str) -> str | None:
    return found[1] if (found := _FRONT_MATTER.match(text)) else None


def statements(text: str) -> set[str]:
    """The lines that say something, unlike the headings, fences and tags that any two pages may share."""
    return {line for line in map(str.strip, text.splitlines()) if not _NO_STATEMENT.fullmatch(line)}


def imports(text: str) -> list[str]:
    """The path of each `@path` in the prose. Clients do not follow one in code."""
    inline = (child for token in MarkdownIt().parse(text) for child in token.children or ())
    return [path for token in inline if token.type == "text" for path in _IMPORT.findall(token.content)]


def imports_after_white_space(text: str) -> list[str]:
    """As `imports`, but not those that touch other markup, such as `**@path**`."""
    bare = set(_IMPORT.findall(text))
    return [path for path in imports(text) if path in bare]


def left_open(text: str) -> str | None:
    """Describes the block that has no end, and so would swallow what is added after it."""
    last = MarkdownIt().parse(f"{text}\n\nmore")[-1]
    kind = "code fence" if last.type == "fence" else "HTML tag or comment"
    return f"the {kind} at line {last.map[0] + 1}" if last.map else None


def one_folder_down(text: str) -> str:
    """With relative links that lead to the same files from a subfolder."""
    # The parser gives no positions. So each candidate is labelled with its own, to see which turn up in real links.
    labelled = _MAY_PRECEDE_A_RELATIVE_LINK.sub(
        lambda found: found["call"] or f"{found['opening']}gates-{found.start()}-", text
    )
    links = {int(label[1]) for target in _link_targets(labelled) if (label := _LABEL.match(target))}
    return _MAY_PRECEDE_A_RELATIVE_LINK.sub(
        lambda found: f"{found['opening']}../" if found.start() in links else found[0], text
    )


def _link_targets(text: str) -> Iterator[str]:
    definitions: dict[str, Any] = {}
    for block in MarkdownIt().parse(text, definitions):
        for token in (block, *(block.children or ())):
            yield str(token.attrs.get("href") or token.attrs.get("src") or "")
            if token.type in ("html_block", "html_inline"):
                yield from _TARGET_IN_HTML.findall(token.content)
    for definition in definitions.get("references", {}).values():
        # `[NOTE]: important` also parses as a definition. One that is used has been given above.
        if re.search("[./]", definition["href"]):
            yield definition["href"]
