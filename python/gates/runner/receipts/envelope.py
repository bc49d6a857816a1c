"""DSSE 1.0: a payload, its type, and signatures over both."""

import json
from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import NamedTuple, Self

from gates.runner.receipts.keys import PrivateKey, PublicKey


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
