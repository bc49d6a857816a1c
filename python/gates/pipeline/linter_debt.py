"""Which entry of the baseline stands for which finding of a linter.

An entry is tied to the definition that its finding was in. It goes elsewhere only if that definition is gone from its
file, and the finding is in a definition with much of the same code.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple
from zlib import crc32

from gates.languages.definitions import own_name, without_tag
from gates.outcome import Identity

# A linter's gate is named by this and its step.
PREFIX = "sarif:"
_SAMPLED_LINES = 9
# Such as `else:` or `}`, which any two functions may share.
_COMMON_LINE = re.compile(r"\W*\w*[^\w(]*")
# Marked text that starts with the header of a definition, whose name is replaced by a null character.
_HEADER = re.compile(r"(?:\w+ )*(?:def|class|fn|func|function) \0")


class Site(NamedTuple):
    """What the baseline records about a finding, besides its identity. Only a linter's has a definition."""

    # Empty outside any definition. None if it is not known, as in the entries of formats 1 and 2.
    definition: str | None = None
    # What was measured, such as a number of statements.
    size: int | None = None
    # From `sample_of`.
    sample: str = ""


class Debt(NamedTuple):
    """A finding or an entry."""

    identity: Identity
    site: Site
    # Of a finding: the subject that formats 1 and 2 gave it.
    former_subject: str = ""


def sample_of(name: str, lines: Sequence[str]) -> str:
    """Short hashes of a few of a definition's lines, by which it is recognised under another name.

    The lowest hashes are taken, so two versions choose mostly the same lines.
    """
    word = own_name(name)
    code = {"".join(line.split()) for line in lines if not word.search(line)}
    telling = {line for line in code if not _COMMON_LINE.fullmatch(line)}
    # A stub has no such line, so it is recognised only if nothing but its name has changed.
    whole = "".join(word.sub("", "\n".join(lines)).split())
    hashes = sorted(crc32(line.encode(errors="replace")) for line in telling or [whole])
    return "".join(f"{value & 0xFFF:03x}" for value in hashes[:_SAMPLED_LINES])


def has_grown(finding: Site, entry: Site) -> bool:
    return finding.size is not None and entry.size is not None and finding.size > entry.size


def is_more_exact(now: Site, recorded: Site) -> bool:
    """Whether a finding is known more exactly today than its entry has it."""
    return (recorded.definition is None and now.definition is not None) or (
        recorded.size is None and now.size is not None
    )


def pair(
    found: Sequence[Debt],
    recorded: Sequence[Debt],
    is_gone: Callable[[Debt], bool],
    may_be_renamed: Callable[[str, str], bool],
) -> dict[int, int]:
    """For the index of each finding that has an entry, the index of that entry. The finding may have grown.

    `may_be_renamed` tells whether the file of an entry can have become that of a finding.
    """

    def is_in_renamed_file(finding: Debt, entry: Debt) -> bool:
        is_top_level = finding.site.definition == entry.site.definition == ""
        return is_top_level and may_be_renamed(entry.identity.path, finding.identity.path)

    pairing = _Pairing(found, recorded)
    pairing.by(lambda debt: (debt.identity, debt.site.definition))
    pairing.by(lambda debt: (debt.identity.path, _named_fault(debt)))
    pairing.by(lambda debt: debt.identity, _either_is_unplaced)
    pairing.by(_former_identity, _either_is_unplaced)
    if len(pairing.pairs) < len(found):
        # The entries that are left may follow a rename or a move.
        pairing.free = [index for index in pairing.free if is_gone(recorded[index])]
        pairing.by(_named_fault, _has_similar_code)
        pairing.by(_fault, _has_similar_code)
        pairing.by(_fault_among_overloads, _has_same_size)
        pairing.by(_fault, is_in_renamed_file)
        pairing.by(lambda debt: debt.identity._replace(path=""), _either_is_unplaced)
        pairing.by(lambda debt: _former_identity(debt)._replace(path=""), _either_is_unplaced)
    return pairing.pairs


class _Pairing:
    def __init__(self, found: Sequence[Debt], recorded: Sequence[Debt]) -> None:
        self._found, self._recorded = found, recorded
        self.pairs: dict[int, int] = {}
        # The entries with no finding yet, smallest first.
        self.free = sorted(range(len(recorded)), key=lambda index: recorded[index].site.size or math.inf)

    def by(self, key: Callable[[Debt], Hashable], fits: Callable[[Debt, Debt], bool] | None = None) -> None:
        """Pairs what is left where the keys are equal, so that as few findings as possible count as grown."""
        candidates = defaultdict(list)
        for index in self.free:
            candidates[key(self._recorded[index])].append(index)
        largest_first = sorted(enumerate(self._found), key=lambda item: -(item[1].site.size or 0))
        for may_grow in (False, True):
            for number, finding in largest_first:
                if number in self.pairs:
                    continue
                alike = candidates.get(key(finding), [])
                for index in reversed(alike) if may_grow else alike:
                    entry = self._recorded[index]
                    if (may_grow or not has_grown(finding.site, entry.site)) and (
                        fits is None or fits(finding, entry)
                    ):
                        self.pairs[number] = index
                        alike.remove(index)
                        break
        taken = set(self.pairs.values())
        self.free = [index for index in self.free if index not in taken]


def _fault(debt: Debt) -> tuple[str, str]:
    """What is wrong, in terms that outlast a new name of the definition."""
    rule, _, subject = debt.identity
    if not debt.site.definition:
        return rule, subject
    nameless, mentions = own_name(debt.site.definition).subn("\0", subject)
    # A fault of the definition as a whole stays the same, whatever its header says now.
    return rule, "" if (mentions and debt.site.size) or _HEADER.match(nameless) else nameless


def _named_fault(debt: Debt) -> Hashable:
    return debt.site.definition, _fault(debt)


def _fault_among_overloads(debt: Debt) -> Hashable:
    """Definitions of one name are tagged by their signatures, so an edit of one changes its tag."""
    return debt.identity.path, without_tag(debt.site.definition or ""), _fault(debt)


def _former_identity(debt: Debt) -> Identity:
    return debt.identity._replace(subject=debt.former_subject or debt.identity.subject)


def _either_is_unplaced(finding: Debt, entry: Debt) -> bool:
    return finding.site.definition is None or entry.site.definition is None


def _has_same_size(finding: Debt, entry: Debt) -> bool:
    return finding.site.size is not None and finding.site.size == entry.site.size


def _has_similar_code(finding: Debt, entry: Debt) -> bool:
    """A third of the sampled lines must be the same."""
    if not (finding.site.sample and entry.site.sample):
        return False
    now, then = (set(re.findall("...", debt.site.sample)) for debt in (finding, entry))
    return 3 * len(now & then) >= max(len(now), len(then))
