"""The Markdown of instruction files: their front matter, imports and links. All text here has LF line endings."""

import re
from itertools import groupby

from markdown_it import MarkdownIt

_FRONT_MATTER = re.compile(r"---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|\Z)")
_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_BEFORE_A_RELATIVE_LINK = re.compile(
    r"""
    (?P<code> (?<![`\\]) (?P<ticks>`++) (?:(?!\n\n)[\s\S])*? (?<!`) (?P=ticks) (?!`) )
    | (?P<opening>
        (?<!\\) \]\( \s*+ <?+                                               # [text](target)
        | ^[ ]{0,3} \[ [^]^\n] [^]\n]* \]: [ ]*+ (?=\S+[ ]*(?:["'(].*)?$) <?+  # [label]: target "title"
        | < (?:a|img) \s [^<>]*? \b (?:href|src) = ["']
    )
    (?! [a-zA-Z][\w+.-]*: | [/\#)>"'] ) (?:\./)?
    """,
    re.VERBOSE | re.MULTILINE,
)


def split_front_matter(text: str) -> tuple[str | None, str]:
    found = _FRONT_MATTER.match(text)
    return (found[1], text[found.end() :]) if found else (None, text)


def imports(text: str) -> list[str]:
    """The path of each `@path` in the prose. Clients do not follow one in code."""
    inline = (child for token in MarkdownIt().parse(text) for child in token.children or ())
    return [path for token in inline if token.type == "text" for path in _IMPORT.findall(token.content)]


def imports_after_white_space(text: str) -> list[str]:
    """As `imports`, but not those that touch other markup, such as `**@path**`."""
    bare = set(_IMPORT.findall(text))
    return [path for path in imports(text) if path in bare]


def is_left_open(text: str) -> bool:
    """Whether it ends inside fenced code or a comment, which would swallow what is added after it."""
    return MarkdownIt().parse(f"{text}\n\nmore")[-1].type != "paragraph_close"


def one_folder_down(text: str) -> str:
    """With relative links that lead to the same files from a subfolder."""
    code = {
        number
        for token in MarkdownIt().parse(text)
        if token.type in ("fence", "code_block") and token.map
        for number in range(*token.map)
    }
    pieces = []
    for is_code, lines in groupby(enumerate(text.split("\n")), lambda line: line[0] in code):
        piece = "\n".join(line for _, line in lines)
        pieces.append(piece if is_code else _BEFORE_A_RELATIVE_LINK.sub(_from_the_parent, piece))
    return "\n".join(pieces)


def _from_the_parent(found: re.Match[str]) -> str:
    return found["code"] or f"{found['opening']}../"
