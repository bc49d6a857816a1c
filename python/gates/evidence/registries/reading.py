"""From the contents of files to a survey."""

import gc
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from gates.evidence.registries import decorated
from gates.evidence.registries.draft import Draft
from gates.evidence.registries.join import Joiner
from gates.evidence.registries.model import MIN_MEMBERS, Survey
from gates.evidence.registries.reach import Modules
from gates.evidence.syntax import Language, UnparsedError, decode, language_of
from gates.evidence.syntax.source import unreadable


def read_all(sources: Iterable[tuple[str, bytes | None]], *, registries_only: bool) -> Survey:
    drafts, unparsed = [], {}
    with _without_collector():
        for path, data in sources:
            try:
                drafts.append(_read(path, data, with_tests=not registries_only))
            except UnparsedError as error:
                # A copy, since the traceback would keep the whole file alive.
                unparsed[path] = UnparsedError(error.reason, str(error), error.line)
    paths = [it.path for it in drafts]
    modules = Modules([*paths, *unparsed])
    registries = [it for it in decorated.filled(drafts, modules) if it.members or not it.is_open]
    if registries_only:
        return Survey(registries, (), unparsed, paths)
    joiner = Joiner(registries, modules)
    tests = [test for draft in drafts for test in joiner.tests_of(draft)]
    pinned = {it.registry for test in tests if test.is_ratchet for it in test.lists}
    kept = [it for it in registries if len(it.members) >= MIN_MEMBERS or it in pinned]
    return Survey(kept, tests, unparsed, paths, {it.path: it.strays for it in drafts if it.strays})


def _read(path: str, data: bytes | None, *, with_tests: bool) -> Draft:
    if data is None:
        raise unreadable()
    language = language_of(path) or Language.PYTHON
    text = decode(data, language)
    if language is Language.PYTHON:
        from gates.evidence.registries import python

        return python.read(path, text, with_tests=with_tests)
    from gates.evidence.registries import tree

    return tree.read(path, text, language, with_tests=with_tests)


@contextmanager
def _without_collector() -> Iterator[None]:
    """Syntax trees have no cycles, and searching them for some takes a third of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
