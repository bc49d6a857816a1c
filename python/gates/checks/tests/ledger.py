"""`.gates/tests`: how many tests each unit had, and when each exception last ran. It holds no test's name."""

from datetime import UTC, datetime
from typing import NamedTuple, Self

from gates.workspace import store
from gates.workspace.repo import WORKING_TREE, Repo

PATH = ".gates/tests"
FORMAT = store.Format("gates-tests", 1, "restore it from git, or delete it and run `gates tests --accept`")

# A family of runners, and a unit.
Unit = tuple[str, str]


class Pin(NamedTuple):
    tests: int
    # Why it was last lowered.
    reason: str | None = None
    line: int = 1


class Ledger(NamedTuple):
    pins: dict[Unit, Pin]
    # In seconds since the epoch.
    last_ran: dict[str, int]

    @classmethod
    def read(cls, repo: Repo) -> Self:
        ledger, data = cls({}, {}), repo.read(WORKING_TREE, PATH)
        for line, entry in [] if data is None else FORMAT.parse(data, PATH)[1]:
            match entry:
                # Where a merge kept the lines of both sides, the stricter count and the later run hold.
                case {"runner": str(family), "unit": str(unit), "count": int(tests)} if tests >= 0:
                    if tests >= ledger.pins.get((family, unit), Pin(0)).tests:
                        ledger.pins[family, unit] = Pin(tests, entry.get("reason"), line)
                case {"exception": str(name), "ran": str(when)}:
                    try:
                        ran = int(datetime.fromisoformat(when).timestamp())
                    except ValueError:
                        raise FORMAT.damaged(PATH, line) from None
                    ledger.last_ran[name] = max(ran, ledger.last_ran.get(name, 0))
                case _:
                    raise FORMAT.damaged(PATH, line)
        return ledger

    def write(self, repo: Repo) -> None:
        pins = [
            {"runner": family, "unit": unit, "count": pin.tests}
            | ({"reason": pin.reason} if pin.reason else {})
            for (family, unit), pin in self.pins.items()
        ]
        runs = [
            {"exception": name, "ran": datetime.fromtimestamp(ran, UTC).isoformat()}
            for name, ran in self.last_ran.items()
        ]
        repo.write(PATH, FORMAT.render([*pins, *runs]))
