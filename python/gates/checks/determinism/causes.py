"""Finds the variations that make an output differ, by halving them."""

from collections.abc import Callable

from gates.checks.determinism.variations import Variation

Group = tuple[Variation, ...]


def find(varied: Group, differs: Callable[[Group], bool]) -> list[Group]:
    """Each group is enough for a difference; the empty one says that none is needed. `differs` should remember."""
    if differs(()):
        return [()]
    return _single(varied, differs) or [_together(varied, differs)]


def _single(group: Group, differs: Callable[[Group], bool]) -> list[Group]:
    if len(group) == 1:
        return [group] if differs(group) else []
    # The path is the commonest cause by far.
    cut = 1 if group[0] is Variation.PATH else len(group) // 2
    left, right = group[:cut], group[cut:]
    if not differs(left):
        return _single(right, differs)
    found = _single(left, differs) or [_together(left, differs)]
    return found + ((_single(right, differs) or [_together(right, differs)]) if differs(right) else [])


def _together(group: Group, differs: Callable[[Group], bool]) -> Group:
    """No one variation does it, so drop each that is not needed."""
    for variation in group:
        if differs(rest := tuple(it for it in group if it is not variation)):
            group = rest
    return group
