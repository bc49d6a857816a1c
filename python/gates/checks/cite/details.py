"""The fields that the findings of this gate have in JSON and SARIF, besides those of every finding."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gates._core import Citation, Place, Reference
from gates.checks.cite import describe, references
from gates.checks.cite.places import as_data, guess_as_data
from gates.outcome import Finding
from gates.workspace.citations import Survey

_HASH_DIGITS = 12
# The citing file as in a URL, a hash of the citation with its sentence, and a hash of the files that it may be about.
CITATION_ID = re.compile(rf"([!-~]+)#([0-9a-f]{{{_HASH_DIGITS}}})-([0-9a-f]{{{_HASH_DIGITS}}})")
_NUMBERS_AFTER_A_PATH = re.compile(r"(\.[A-Za-z]\w{0,15}(?::|#L))[0-9]+(?:-L?[0-9]+)?")


def brief(findings: Sequence[Finding]) -> list[Mapping[str, Any]]:
    def fields(source: object) -> dict[str, Any]:
        if isinstance(source, Citation):
            guess, culprit = guess_as_data(source), describe.culprit(source)
        elif isinstance(source, Reference):
            guess, culprit = references.guess_as_data(source), source.broken_by
        else:
            return {}
        return {"guess": guess, "broken_by": culprit.id if culprit else None}

    return [fields(finding.source) for finding in findings]


def for_a_decision(survey: Survey, findings: Sequence[Finding]) -> list[Mapping[str, Any]]:
    """What `--review` would show, so that a script can decide in its place."""
    sources = [it.source for it in findings]
    citations = [source for source in sources if isinstance(source, Citation)]
    of_citations = iter(of_each_citation(survey, citations))
    places = [(source.path, source.span[0]) for source in sources if isinstance(source, Reference)]
    sentences = iter(survey.engine.sentences(places))

    def fields(source: object) -> Mapping[str, Any]:
        if isinstance(source, Citation):
            return next(of_citations)
        if not isinstance(source, Reference):
            return {}
        home = references.place_as_data(source, source.home)
        candidates = [home] if home else []
        return {
            "sentence": _joined(next(sentences)),
            "old_text": [],
            "candidates": candidates,
            "citation_id": None,
        }

    return list(map(fields, sources))


def of_each_citation(survey: Survey, citations: Sequence[Citation]) -> list[dict[str, Any]]:
    sentences = map(_joined, survey.engine.sentences([(it.path, it.line) for it in citations]))
    old_texts = survey.engine.old_texts([it.index for it in citations])
    return [
        {
            "sentence": sentence,
            "old_text": [{"line": line, "text": text} for line, text in old_text],
            "candidates": list(map(as_data, candidates(citation))),
            "citation_id": _citation_id(citation, sentence, targets) if citation.lines else None,
        }
        for citation, sentence, (old_text, targets) in zip(citations, sentences, old_texts, strict=True)
    ]


def candidates(citation: Citation) -> list[Place]:
    """The proved place, or else the guess and the other places that fit."""
    guess, places = citation.guess, []
    for place in (citation.now, guess.place if guess else None, *citation.hints):
        if place and place not in places:
            places.append(place)
    return places


def _joined(lines: Sequence[tuple[int, str]]) -> str:
    return "\n".join(text for _, text in lines)


def _citation_id(citation: Citation, sentence: str, targets: int) -> str:
    from hashlib import sha256
    from urllib.parse import quote

    # So the id stays the same when another citation in the sentence is renumbered.
    said = "\0".join([citation.label, str(citation.identity), _NUMBERS_AFTER_A_PATH.sub(r"\1", sentence)])
    own = sha256(said.encode(errors="surrogateescape")).hexdigest()
    return f"{quote(os.fsencode(citation.path))}#{own[:_HASH_DIGITS]}-{f'{targets:032x}'[:_HASH_DIGITS]}"
