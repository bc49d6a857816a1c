"""The config of ruff, which can make a plain `ruff check` rewrite files."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from gates.tools.discovery.scripts import Call
from gates.tools.discovery.tree import BrokenError, Tree, dig, upwards


def config(tree: Tree, folder: str) -> tuple[str, dict[str, Any]] | None:
    if path := tree.first(folder, ".ruff.toml", "ruff.toml"):
        return path, tree.data(path)
    path = tree.first(folder, "pyproject.toml")
    options = dig(tree.data(path), "tool", "ruff")
    return (path, options) if path and isinstance(options, dict) else None


def read_only_flags(options: dict[str, Any]) -> list[str]:
    return [f"--no-{key}" for key in ("fix", "fix-only") if options.get(key)]


def fixes_by_config(tree: Tree, calls: Iterable[Call]) -> bool:
    """Whether one of these is a `ruff check` that its config tells to fix what it finds."""
    for call in calls:
        if call.words[:2] == ["ruff", "check"] and "--diff" not in call.words:
            with suppress(BrokenError):  # The project that owns the config reports that.
                nearest = next(filter(None, (config(tree, it) for it in upwards(call.folder or "."))), None)
                if nearest and not set(read_only_flags(nearest[1])).issubset(call.words):
                    return True
    return False
