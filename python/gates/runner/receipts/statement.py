"""The format of a receipt: an in-toto statement about one commit, in a DSSE 1.0 envelope.

Receipts are kept in the commit's git note, one on each line, or in a file.
"""

import json
import platform
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from gates._core import __version__
from gates.errors import GatesError
from gates.runner.plan import Plan, Task
from gates.runner.receipts.keys import PrivateKey, PublicKey
from gates.runner.verdict import RunRecord, State, StepRecord
from gates.tools.runners.manifest import Manifest
from gates.wording import count
from gates.workspace import Workspace, history, store
from gates.workspace.steps import manifest_file

PAYLOAD_TYPE = "application/vnd.in-toto+json"
TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_FAMILY = "urn:gates:receipt:v"
PREDICATE_TYPE = f"{PREDICATE_FAMILY}1"


def of(workspace: Workspace, commit: str, plan: Plan, record: RunRecord) -> dict[str, Any]:
    root, config = workspace.repo.root, workspace.config.file
    steps = {step["name"]: step for step in record["steps"]}
    return {
        "_type": TYPE,
        # in-toto matches a subject by any one of its digests, so the tree is not among them.
        "subject": [{"name": "commit", "digest": {"gitCommit": commit}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": {
            "tree": history.object_id(root, f"{commit}^{{tree}}"),
            "config": {"name": config, "digest": {"gitBlob": history.object_id(root, f"{commit}:{config}")}},
            "gates": __version__,
            "started": record["started"],
            "finished": record["finished"],
            "isolated": record.get("isolated", False),
            "machine": {"name": platform.node(), "system": platform.system(), "arch": platform.machine()},
            "steps": [_step(task, steps[task.step.name], workspace.repo.state) for task in plan.tasks],
        },
    }


def _step(task: Task, record: StepRecord, state: Path) -> dict[str, Any]:
    return {
        "name": task.step.name,
        "command": task.spelled,
        "cwd": task.step.cwd,
        "verdict": record["verdict"],
        "seconds": record["seconds"],
        "where": record.get("where", {"kind": "host"}),
        "tests": _tests(record, state) if task.step.tests else None,
    }


def _tests(record: StepRecord, state: Path) -> dict[str, Any]:
    file = manifest_file(state, record["name"])
    manifest = Manifest.read(file) if file.exists() else None
    if manifest is None or len(manifest.executed) != record.get("tests"):
        raise GatesError(
            f"the list of tests that {record['name']} executed has changed since it ran; run it again"
        )
    return {
        "runner": manifest.runner,
        "executed": sorted(manifest.executed),
        "skipped": sorted(manifest.skipped),
    }


def summary(said: dict[str, Any]) -> list[str]:
    run = said["predicate"]
    machine = "{name} ({system} {arch})".format_map(run["machine"])
    passed = sum(step["verdict"] == State.PASSED for step in run["steps"])
    lines = [f"{count(passed, 'step')} passed on {machine} at {run['finished']}"]
    lines[0] += ", isolated" if run["isolated"] else ""
    for step in run["steps"]:
        facts = [" ".join(filter(None, (step["where"]["kind"], step["where"].get("image"))))]
        if step["verdict"] == State.NOT_APPLICABLE:
            facts.append("not applicable: it examined nothing")
        if tests := step["tests"]:
            facts.append(
                f"{count(len(tests['executed']), 'test')} executed, {len(tests['skipped']):,} skipped"
            )
        lines.append(f"  {step['name']}: {step['command']} ({'; '.join(facts)})")
    return lines


class Signature(NamedTuple):
    # A hint that nobody signed. It may word a refusal, and never decides one.
    keyid: str
    sig: bytes


class Envelope(NamedTuple):
    payload_type: str
    payload: bytes
    signatures: Sequence[Signature]

    @classmethod
    def seal(cls, payload_type: str, payload: bytes, key: PrivateKey) -> Self:
        signature = key.sign(_pre_authentication_encoding(payload_type, payload))
        return cls(payload_type, payload, [Signature(key.public.fingerprint, signature)])

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            fields = json.loads(text)
            signatures = [
                Signature(str(it.get("keyid", "")), _bytes(it["sig"])) for it in fields["signatures"]
            ]
            # Encoding refuses what is no string, or is not Unicode.
            return cls(fields["payloadType"].encode().decode(), _bytes(fields["payload"]), signatures)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return None

    def render(self) -> str:
        return json.dumps(
            {
                "payloadType": self.payload_type,
                "payload": b64encode(self.payload).decode(),
                "signatures": [
                    {"keyid": it.keyid, "sig": b64encode(it.sig).decode()} for it in self.signatures
                ],
            }
        )

    def signer(self, trusted: Sequence[PublicKey]) -> PublicKey | None:
        message = _pre_authentication_encoding(self.payload_type, self.payload)
        return next((key for key in trusted for it in self.signatures if key.made(it.sig, message)), None)


def bundle(text: str) -> list[Envelope | None]:
    """One envelope in any layout, or one a line. None stands for a line that is no envelope."""
    if whole := Envelope.parse(text):
        return [whole]
    return [Envelope.parse(line) for line in text.split("\n") if line.strip()]


def _pre_authentication_encoding(payload_type: str, payload: bytes) -> bytes:
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def _bytes(encoded: str) -> bytes:
    """A verifier must take either alphabet."""
    standard = encoded.replace("-", "+").replace("_", "/")
    return b64decode(standard + "=" * (-len(standard) % 4), validate=True)


NOTES = "refs/notes/gates"
MAX_BYTES = 64 * 1024 * 1024


def read_note(root: Path, commit: str) -> str | None:
    return history.read_note(root, NOTES, commit, MAX_BYTES)


def add_to_note(root: Path, commit: str, line: str) -> None:
    remedy = f"look for a stale lock on {NOTES}, check permissions and free space, or use --receipt FILE"
    history.append_to_note(root, NOTES, commit, line, remedy)
    if line not in (read_note(root, commit) or ""):
        raise GatesError(f"git could not write {NOTES}, so no receipt is stored; {remedy}")


def read_file(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GatesError(f"cannot read the receipt {path}: {error.strerror}; check the path") from None
    if len(data) > MAX_BYTES:
        raise GatesError(f"{path} is over {MAX_BYTES >> 20} MiB, the limit for receipts; remove the old ones")
    return store.decode(data, str(path))
