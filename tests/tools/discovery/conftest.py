import pytest

from gates.tools.discovery import members
from gates.tools.discovery.repository import discover
from gates.tools.discovery.tree import Tree
from gates.workspace import schema, steps
from gates.workspace.repo import INDEX, Repo


class Found:
    def __init__(self, discovery):
        self.discovery = discovery
        self.status, self.gaps = discovery.status, discovery.gaps
        self.reasons = "\n".join(discovery.reasons)
        self.steps = {it.name: it.table for it in discovery.commands}
        self.runs = {name: " ".join(it["run"]) for name, it in self.steps.items() if "run" in it}
        self.hooks = [it.name for it in discovery.commands if it.hook]
        self.setup = {it.tool: it for it in discovery.setup}


@pytest.fixture
def found(repo):
    """Stages files and discovers, holding every result to the laws of a plan."""

    def run(files, *version):
        repo.stage(files)
        opened = Repo.open(repo.root)
        discovery = discover(opened, INDEX, *version)
        commands = members.finished(Tree(opened, INDEX), discovery.commands, ())
        result = Found(discovery._replace(commands=tuple(commands)))
        assert len(result.steps) == len(result.discovery.commands)
        assert not list(schema.faults(steps.TABLES["steps"], result.steps, ("steps",)))
        names = list(result.steps)
        for at, table in enumerate(result.steps.values()):
            assert set(table.get("needs", ())) <= set(names[:at])
        assert not result.gaps or result.status in ("unavailable", "preserved-unverified")
        return result

    return run
