"""Tests in Rust, by their attribute, and in Go, by their name and parameter."""

import re
from collections.abc import Iterator

from gates.evidence.syntax import Language, tree
from gates.evidence.syntax.tests import Remark, TestFile, TestFunction, attached
from gates.evidence.syntax.tree import Node, field, text_of, walk

_COMMENTS = ("line_comment", "block_comment", "comment")
_RUST_TEST = re.compile(r"#\[(?:::)?(?:\w+::)*(test|rstest|test_case|\w+_test)\b")
_RUST_SKIP = re.compile(r"#!?\[(ignore\b|cfg_attr\(.*,ignore\b|cfg\((any\(\)|false|FALSE|not\(test\))\))")
_GO_TEST = re.compile(r"(Test|Fuzz)(?![a-z])")
_GO_HANDLE = re.compile(r"\*?(\w+\.)?(T|F|TB)")


def find(text: str, language: Language) -> TestFile:
    reader = _Reader(tree.parse(text, language))
    found = reader.rust(reader.tree.root, "", []) if language is Language.RUST else reader.go()
    return TestFile(list(found), reader.comments)


class _Reader:
    def __init__(self, parsed: tree.Tree) -> None:
        self.tree = parsed
        self.comments: list[Remark] = []
        # The source with its comments blanked.
        code = bytearray(parsed.data)
        for node in walk(parsed.root):
            if node.type in _COMMENTS:
                code[node.start_byte : node.end_byte] = re.sub(rb"[^\n]", b" ", node.text or b"")
                lines = text_of(node).rstrip().removesuffix("*/").split("\n")
                self.comments += (
                    Remark(number, re.sub(r"^\s*(/[/*][/*!]?|\*)", "", line).strip())
                    for number, line in enumerate(lines, _line(node))
                )
        self.code = bytes(code)
        lines_of_code = self.code.split(b"\n")
        self.alone = {line for line, _ in self.comments if not lines_of_code[line - 1].strip()}

    def rust(self, scope: Node, prefix: str, inherited: list[Remark]) -> Iterator[TestFunction]:
        inherited = [*(_remark(it) for it in scope.children if it.type == "inner_attribute_item"), *inherited]
        own: list[Remark] = []
        for node in scope.named_children:
            if node.type == "attribute_item":
                own.append(_remark(node))
            elif node.type not in _COMMENTS:
                name, marks = prefix + text_of(field(node, "name")), [*own, *inherited]
                if node.type == "mod_item" and (body := field(node, "body")):
                    yield from self.rust(body, f"{name}::", marks)
                elif node.type == "function_item" and any(_RUST_TEST.match(_bare(it)) for it in own):
                    skips = [it for it in marks if _RUST_SKIP.match(_bare(it))]
                    yield self._test(node, name, own[0].line, marks, skips)
                own = []

    def go(self) -> Iterator[TestFunction]:
        left_out = [it for it in self.comments if it.text == "go:build ignore"]
        for node in self.tree.root.named_children:
            name = text_of(field(node, "name"))
            if node.type == "function_declaration" and _GO_TEST.match(name) and name != "TestMain":
                handles = {
                    text_of(field(it, "name"))
                    for it in walk(node)
                    if it.type == "parameter_declaration" and _GO_HANDLE.fullmatch(text_of(field(it, "type")))
                }
                skips = [
                    _remark(it)
                    for it in walk(node)
                    if it.type == "selector_expression"
                    and text_of(field(it, "field")) in ("Skip", "Skipf", "SkipNow")
                    and text_of(field(it, "operand")) in handles
                ]
                if handles:
                    yield self._test(node, name, _line(node), [], [*skips, *left_out])

    def _test(
        self, node: Node, name: str, first: int, marks: list[Remark], skips: list[Remark]
    ) -> TestFunction:
        span, body = self.tree.span(node), field(node, "body") or node
        lines = enumerate(self.code[body.start_byte : body.end_byte].split(b"\n"), _line(body))
        return TestFunction(
            name,
            span,
            attached(self.comments, self.alone, first, span.end_line),
            [],
            marks,
            skips,
            frozenset(number for number, line in lines if re.search(r"\w", line.decode())),
        )


def _line(node: Node) -> int:
    return node.start_point[0] + 1


def _remark(node: Node) -> Remark:
    return Remark(_line(node), " ".join(text_of(node).split()))


def _bare(attribute: Remark) -> str:
    return attribute.code.replace(" ", "")
