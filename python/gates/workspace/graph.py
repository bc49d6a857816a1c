"""Following edges, such as from a step to those that it needs."""

from collections.abc import Callable, Iterable


def reachable(starts: Iterable[str], next_of: Callable[[str], Iterable[str]]) -> list[str]:
    """The starts, and all that they lead to, directly or not. Each comes once, and the nearest come first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for name in found:
        new = [other for other in dict.fromkeys(next_of(name)) if other not in seen]
        seen.update(new)
        found += new
    return found
