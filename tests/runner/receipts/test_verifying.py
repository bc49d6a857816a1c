import json
import random
from base64 import b64decode, urlsafe_b64encode

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_public_key
from securesystemslib import dsse
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

from gates.errors import GatesError
from gates.runner.receipts import keys, statement, verifying
from gates.runner.receipts.statement import Envelope
from gates.workspace.repo import Repo
from tests.runner.receipts.support import STEP, note, pin, public, reasons, sign, verify
from tests.support import PROJECT

FIXTURES = PROJECT / "tests/fixtures/format-1"
REFSPEC = "refs/notes/gates:refs/notes/gates"


@pytest.fixture
def signed(repo, key):
    repo.commit({"gates.toml": STEP})
    sign(repo, key)
    return Envelope.parse(note(repo))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "receipt.json"


def test_a_receipt_verifies_in_a_fresh_clone(repo, key, signed):
    clone, command = repo.clone("--depth=1"), ("receipt", "verify", "--public-key", str(public(key)))
    done = clone.gates(*command, "--format", "json")
    (refusal,) = json.loads(done.stdout)["refusals"]
    assert (done.returncode, refusal["reason"]) == (1, "no-receipt")
    assert f"git fetch origin {REFSPEC}" in refusal["message"]
    clone.git("fetch", "origin", REFSPEC)
    done = clone.gates(*command)
    assert done.returncode == 0
    assert "one: true (host)" in done.stdout
    assert "either --public-key" in clone.refusal("receipt", "verify")


def test_an_independent_library_agrees_both_ways(repo, key, other_key, signed, file):
    def theirs(path):
        loaded = load_ssh_public_key(public(path).read_bytes())
        return SSlibKey.from_crypto(loaded, keyid=signed.signatures[0].keyid)

    envelope = dsse.Envelope.from_dict(json.loads(note(repo)))
    assert len(envelope.verify([theirs(key)], 1)) == 1
    with pytest.raises(VerificationError):
        envelope.verify([theirs(other_key)], 1)
    envelope.sign(CryptoSigner(load_pem_private_key(other_key.read_bytes(), None)))
    file.write_text(json.dumps(envelope.to_dict()))
    assert verify(repo, other_key, file).receipts


def test_changing_any_signed_byte_is_refused(repo, key, signed, file):
    rng, (signature,) = random.Random(0), signed.signatures

    def variants(data):
        return [data[:n] + bytes([it ^ 1 << rng.randrange(7)]) + data[n + 1 :] for n, it in enumerate(data)]

    altered = [
        *(signed._replace(payload=it) for it in [*variants(signed.payload), signed.payload + b" "]),
        *(signed._replace(payload_type=it.decode()) for it in variants(signed.payload_type.encode())),
        *(signed._replace(signatures=[signature._replace(sig=it)]) for it in variants(signature.sig)),
        signed._replace(signatures=[]),
    ]
    file.write_text("\n".join(it.render() for it in altered))
    assert set(reasons(repo, key, file)) == {"bad-signature"}


def test_another_key_or_commit_is_refused(repo, key, other_key, signed):
    assert reasons(repo, other_key) == ["untrusted-key"]
    repo.commit()
    assert reasons(repo, key) == ["no-receipt"]
    repo.git("notes", "--ref", "gates", "copy", "HEAD~", "HEAD")
    assert reasons(repo, key) == ["other-commit"]


def test_a_statement_is_judged_though_its_signature_holds(repo, key, signed, file):
    def reseal(old, new, kind=statement.PAYLOAD_TYPE):
        assert old.encode() in signed.payload
        payload = signed.payload.replace(old.encode(), new.encode())
        file.write_text(Envelope.seal(kind, payload, keys.PrivateKey(key)).render())
        return reasons(repo, key, file)

    assert reseal('"passed"', '"skipped"') == ["not-passed"]
    assert reseal('"steps": [', '"steps": [], "more": [') == ["not-passed"]
    assert reseal(repo.git("rev-parse", "HEAD^{tree}"), "0" * 40) == ["other-tree"]
    assert reseal(repo.git("hash-object", "gates.toml"), "0" * 40) == ["other-config"]
    assert reseal("urn:gates", "urn:other") == reseal("", "", "text/plain") == ["not-a-receipt"]
    assert reseal('"machine"', '"engine"') == reseal("{", "[") == ["malformed"]
    with pytest.raises(GatesError, match="upgrade gates"):
        reseal("receipt:v1", "receipt:v2")


def test_receipts_stand_side_by_side_and_need_no_user_name(repo, key, other_key, signed, monkeypatch):
    repo.git("notes", "--ref", "gates", "append", "-F", "-", stdin=b"\xff junk\n[]\n")
    repo.git("config", "user.useConfigOnly", "true")
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    sign(repo, other_key)
    assert [len(verify(repo, it).receipts) for it in (key, other_key)] == [1, 1]


def test_the_notes_of_two_machines_merge_as_the_manual_says(repo, key, other_key, signed):
    clone = repo.clone()
    sign(clone, other_key)
    clone.git("fetch", "origin", "+refs/notes/gates:refs/notes/gates-origin")
    clone.git("notes", "--ref", "gates", "merge", "-s", "cat_sort_uniq", "gates-origin")
    clone.git("push", "origin", "refs/notes/gates")
    assert [len(verify(repo, it).receipts) for it in (key, other_key)] == [1, 1]


def test_an_envelope_may_be_spelled_in_any_legal_way(repo, key, signed, file):
    fields = json.loads(signed.render())
    fields["signatures"] = [{"sig": urlsafe_b64encode(b64decode(fields["signatures"][0]["sig"])).decode()}]
    file.write_text(json.dumps(fields, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert verify(repo, key, file).receipts
    assert Envelope.parse('{"payloadType": "", "payload": "-_8", "signatures": []}').payload == b"\xfb\xff"


def test_the_commit_under_test_cannot_choose_its_key(repo, key, other_key):
    repo.commit({"gates.toml": STEP + pin(key)})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"gates.toml": STEP + pin(other_key)})
    sign(repo, other_key)
    done = repo.gates("receipt", "verify", "--base", "main")
    assert done.returncode == 1
    assert "untrusted-key" in done.stdout
    assert "is the commit under test" in repo.refusal("receipt", "verify", "--base", "topic")
    repo.commit({"gates.toml": STEP.replace("true", ":") + pin(key)})
    assert "descends from" in repo.refusal("receipt", "verify", "HEAD~", "--base", "HEAD")
    sign(repo, key)
    done = repo.gates("receipt", "verify", "--base", "main")
    assert done.returncode == 0
    assert "changes or removes steps that the base has: one" in done.stdout


def test_a_base_must_pin_a_key_and_be_known_not_to_descend(repo, key):
    bare, old = repo.commit({"gates.toml": STEP}), repo.commit({"gates.toml": STEP + pin(key)})
    with pytest.raises(GatesError, match="lists no key"):
        verifying.Base.read(Repo.open(repo.root), bare, old)
    repo.git("branch", "old")
    repo.commit()
    repo.commit()
    clone = repo.clone("--depth=1", "--no-single-branch")
    with pytest.raises(GatesError, match="too shallow"):
        verifying.Base.read(Repo.open(clone.root), "main", old)


def test_a_receipt_of_format_1_verifies(repo):
    repo.commit({"gates.toml": STEP})
    (receipt,) = verify(repo, FIXTURES / "receipt", FIXTURES / "receipt.json").receipts
    assert receipt.summary[1:] == ["  one: true (host)"]
