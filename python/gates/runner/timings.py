"""How long each step takes on this machine. A median, since one cold cache would mislead."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gates.errors import GatesError
from gates.workspace import store

FORMAT = store.Format("gates-timings", 1, "delete it")
KEPT = 9


class Timings:
    """Only a hint, so a file that cannot be read or written stops no run."""

    def __init__(self, state: Path) -> None:
        self._path = state / "timings"
        self._seconds: dict[str, list[float]] = {}
        with suppress(OSError, GatesError, KeyError, TypeError, ValueError):
            _, entries = FORMAT.parse(self._path.read_bytes(), str(self._path))
            self._seconds = {it["step"]: list(map(float, it["seconds"])) for _, it in entries}

    def typical(self, step: str) -> float | None:
        known = sorted(self._seconds.get(step, ()))
        return (known[len(known) // 2] + known[~(len(known) // 2)]) / 2 if known else None

    def add(self, passes: Iterable[tuple[str, float]]) -> None:
        for step, seconds in passes:
            self._seconds[step] = [*self._seconds.get(step, ()), seconds][-KEPT:]
        entries = ({"step": step, "seconds": seconds} for step, seconds in self._seconds.items())
        with suppress(GatesError):
            store.write(self._path, FORMAT.render(entries), durable=False)
