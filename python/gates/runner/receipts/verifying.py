"""Whether a trusted key has signed that every step passed on a commit, and if not, why not.

The trusted keys come from a base revision, so that the commit under test has no say in them.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from gates.errors import GatesError
from gates.pipeline import registry
from gates.runner.receipts import keys, statement
from gates.runner.receipts.keys import PublicKey
from gates.runner.receipts.statement import Envelope, bundle
from gates.runner.verdict import CLEAR, State
from gates.wording import some
from gates.workspace import history
from gates.workspace.config import Config
from gates.workspace.repo import Repo


class Receipt(NamedTuple):
    # The fingerprint of the trusted key that signed it.
    key: str
    statement: dict[str, Any]
    # What it attests, in words.
    summary: list[str]


class Refusal(NamedTuple):
    reason: str
    message: str


class Verification(NamedTuple):
    commit: str
    # One is enough, whatever stands beside it: anyone who can push can add to a note.
    receipts: list[Receipt]
    refusals: list[Refusal]


def verify(root: Path, commit: str, trusted: Sequence[PublicKey], file: Path | None) -> Verification:
    text = statement.read_file(file) if file else statement.read_note(root, commit)
    judged = [_judge(envelope, root, commit, trusted) for envelope in bundle(text or "")]
    receipts = [it for it in judged if isinstance(it, Receipt)]
    refusals = sorted({it for it in judged if isinstance(it, Refusal)})
    for refusal in refusals:
        if refusal.reason == "newer-format" and not receipts:
            raise GatesError(refusal.message)
    return Verification(commit, receipts, refusals if judged else [_absence(root, file)])


def _absence(root: Path, file: Path | None) -> Refusal:
    if file:
        return Refusal("no-receipt", f"{file} is empty; `gates run --sign --receipt FILE` writes one")
    cause = (
        "the commit has no receipt"
        if history.object_id(root, statement.NOTES)
        else "this clone has no receipts"
    )
    return Refusal(
        "no-receipt",
        f"{cause}; run `git fetch origin {statement.NOTES}:{statement.NOTES}`, or make one with `gates run --sign`",
    )


def _judge(
    envelope: Envelope | None, root: Path, commit: str, trusted: Sequence[PublicKey]
) -> Receipt | Refusal:
    if envelope is None:
        return Refusal(
            "malformed", "a line is not a signed receipt (a DSSE envelope); fetch or sign it again"
        )
    if not (key := envelope.signer(trusted)):
        return _distrust(envelope, [it.fingerprint for it in trusted])
    if envelope.payload_type != statement.PAYLOAD_TYPE:
        return Refusal("not-a-receipt", f"what was signed is `{envelope.payload_type}`, not a receipt")
    try:
        said = json.loads(envelope.payload)
        return _objection(said, root, commit) or Receipt(key.fingerprint, said, statement.summary(said))
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return Refusal("malformed", "the signature is valid, but what was signed lacks fields of a receipt")


def _distrust(envelope: Envelope, fingerprints: Sequence[str]) -> Refusal:
    if not envelope.signatures:
        return Refusal("bad-signature", "the receipt has no signature")
    named = [it.keyid or "no key" for it in envelope.signatures]
    for keyid in sorted({*named} & {*fingerprints}):
        return Refusal(
            "bad-signature",
            f"the receipt names the key {keyid}, but its signature fails: it has been altered",
        )
    return Refusal(
        "untrusted-key",
        f"no trusted key signed the receipt: it names {some(named)}, and you trust {some(fingerprints)}",
    )


def _objection(said: Any, root: Path, commit: str) -> Refusal | None:
    kind = said["predicateType"]
    if said["_type"] != statement.TYPE or not kind.startswith(statement.PREDICATE_FAMILY):
        return Refusal("not-a-receipt", f"what was signed is `{kind}` in `{said['_type']}`, not a receipt")
    if kind != statement.PREDICATE_TYPE:
        return Refusal(
            "newer-format",
            f"the receipt is {kind}, and this gates reads {statement.PREDICATE_TYPE}; upgrade gates",
        )
    (subject,) = said["subject"]
    if (signed := subject["digest"]["gitCommit"]) != commit:
        return Refusal("other-commit", f"the receipt is for the commit {signed}; run the steps on this one")
    run = said["predicate"]
    if run["tree"] != (tree := history.object_id(root, f"{commit}^{{tree}}")):
        return Refusal("other-tree", f"the receipt is for the tree {run['tree']}, and the commit has {tree}")
    config = run["config"]
    blob = history.object_id(root, f"{commit}:{config['name']}")
    if blob is None or blob != config["digest"]["gitBlob"]:
        return Refusal(
            "other-config", f"the steps came from a {config['name']} that differs from the commit's"
        )
    if not run["steps"]:
        return Refusal("not-passed", "the receipt lists no step")
    if short := [f"{it['name']} ({it['verdict']})" for it in run["steps"] if it["verdict"] not in CLEAR]:
        return Refusal("not-passed", f"the receipt says that {some(short)} did not pass")
    if not any(it["verdict"] == State.PASSED for it in run["steps"]):
        return Refusal("not-passed", "the receipt says that no step examined anything")
    return None


class Base(NamedTuple):
    keys: list[keys.PublicKey]
    # Those of its steps that the commit under test has altered or dropped.
    changed_steps: list[str]

    @classmethod
    def read(cls, repo: Repo, revision: str, commit: str) -> Self:
        base = resolve(repo, revision)
        _check_independence(repo, revision, base, commit)
        try:
            settings = registry.read_config(repo, base)
            trusted = keys.trusted(settings)
        except GatesError as error:
            raise GatesError(f"in {revision}, {error}") from None
        # A symlink in the working tree could choose any other file of the base.
        if not trusted or settings.file not in ("gates.toml", "pyproject.toml"):
            raise GatesError(
                f"{revision} lists no key; commit `public-keys` under [receipt] there, or give --public-key"
            )
        steps = _step_tables(registry.read_config(repo, commit))
        return cls(trusted, [name for name, it in _step_tables(settings).items() if steps.get(name) != it])


def _step_tables(config: Config) -> dict[str, object]:
    return {part.prefix + name: it for part in config.parts for name, it in part.table("steps").items()}


def resolve(repo: Repo, revision: str) -> str:
    if commit := history.object_id(repo.root, f"{revision}^{{commit}}"):
        return commit
    raise GatesError(f"there is no commit `{revision}` here; check the name, or fetch it")


def _check_independence(repo: Repo, revision: str, base: str, commit: str) -> None:
    if history.descends_from(repo, base, commit):
        raise GatesError(
            f"the base {revision} {'is' if base == commit else 'descends from'} the commit under test, so "
            "that commit could choose its own key; name a revision without it, or give --public-key"
        )
    if history.is_shallow(repo) and not history.descends_from(repo, commit, base):
        raise GatesError(
            f"this clone is too shallow to show that {revision} does not descend from the commit under test; "
            "run `git fetch --unshallow`, or give --public-key"
        )
