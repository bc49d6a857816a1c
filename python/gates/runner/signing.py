"""`gates run --sign`: asks for a receipt only if one is wanted, since its library is an extra."""

from pathlib import Path

from gates.errors import GatesError
from gates.runner.plan import Plan
from gates.runner.verdict import RunRecord
from gates.workspace import Workspace
from gates.workspace.repo import Repo


class Signing:
    """Refuses early what it can. A late refusal is kept, so that the run is still reported."""

    def __init__(
        self, home: Repo, workspace: Workspace, planned: Plan, key: Path | None, file: Path | None
    ) -> None:
        self.said: list[str] = []
        self.refusal: GatesError | None = None
        self._plan, self._signer = planned, None
        if key:
            from gates.runner.receipts.signing import Signer

            if not planned.is_complete:
                raise GatesError("a receipt needs every step to run; leave out the step names")
            self._signer = Signer(home, workspace, key, file)

    def __call__(self, record: RunRecord) -> None:
        try:
            self.said = [self._signer.sign(self._plan, record)] if self._signer else []
        except GatesError as error:
            self.refusal = error
