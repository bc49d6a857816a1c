"""The keys that a base revision trusts. The commit under test must have no say in them."""

from typing import NamedTuple, Self

from gates.checks.registry import SCHEMA
from gates.errors import GatesError
from gates.runner.receipts import keys, objects
from gates.workspace import config
from gates.workspace.repo import Repo


class Base(NamedTuple):
    keys: list[keys.PublicKey]
    # Those of its steps that the commit under test has altered or dropped.
    changed_steps: list[str]

    @classmethod
    def read(cls, repo: Repo, revision: str, commit: str) -> Self:
        base = resolve(repo, revision)
        _check_independence(repo, revision, base, commit)
        try:
            settings = config.load(repo, base, SCHEMA)
            trusted = keys.pinned(settings)
        except GatesError as error:
            raise GatesError(f"in {revision}, {error}") from None
        # A symlink in the working tree could choose any other file of the base.
        if not trusted or settings.file not in ("gates.toml", "pyproject.toml"):
            raise GatesError(
                f"{revision} pins no key; commit `public-keys` under [receipt] there, or give --public-key"
            )
        steps = config.load(repo, commit, SCHEMA).table("steps")
        return cls(trusted, [name for name, it in settings.table("steps").items() if steps.get(name) != it])


def resolve(repo: Repo, revision: str) -> str:
    if commit := objects.find(repo.root, f"{revision}^{{commit}}"):
        return commit
    raise GatesError(f"there is no commit `{revision}` here; check the name, or fetch it")


def _check_independence(repo: Repo, revision: str, base: str, commit: str) -> None:
    def reaches(descendant: str, ancestor: str) -> bool:
        return not objects.ask(repo.root, "rev-list", "-1", ancestor, f"^{descendant}", "--")

    if reaches(base, commit):
        raise GatesError(
            f"the base {revision} {'is' if base == commit else 'descends from'} the commit under test, which "
            "could so choose its own key; name a revision without it, or give --public-key"
        )
    if objects.ask(repo.root, "rev-parse", "--is-shallow-repository") == "true" and not reaches(commit, base):
        raise GatesError(
            f"this clone is too shallow to show that {revision} does not descend from the commit under test; "
            "run `git fetch --unshallow`, or give --public-key"
        )
