"""Ed25519 keys: making them, reading them, and keeping the private half to ourselves."""

import os
import stat
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from gates.errors import GatesError
from gates.workspace import store
from gates.workspace.config import Config

try:
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
except ImportError:
    raise GatesError(
        "receipts need `cryptography`, which is in the extra `receipts`; install gates again with it, "
        "as with `pip install '.[receipts]'` in its checkout"
    ) from None

MAX_BYTES = 16 * 1024


class PublicKey(NamedTuple):
    # As OpenSSH writes it, without a comment.
    line: str

    @classmethod
    def of(cls, key: Ed25519PublicKey) -> "PublicKey":
        encoded = key.public_bytes(serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH)
        return cls(encoded.decode())

    @classmethod
    def parse(cls, text: str) -> "PublicKey | None":
        data = text.strip().encode()
        with suppress(ValueError, UnsupportedAlgorithm):
            is_pem = data.startswith(b"-----")
            key = (serialization.load_pem_public_key if is_pem else serialization.load_ssh_public_key)(data)
            if isinstance(key, Ed25519PublicKey):
                return cls.of(key)
        return None

    @property
    def fingerprint(self) -> str:
        """As `ssh-keygen -l` prints it."""
        return "SHA256:" + b64encode(sha256(b64decode(self.line.split()[1])).digest()).decode().rstrip("=")

    def made(self, signature: bytes, message: bytes) -> bool:
        key = Ed25519PublicKey.from_public_bytes(b64decode(self.line.split()[1])[-32:])
        try:
            key.verify(signature, message)
        except InvalidSignature:
            return False
        return True


class PrivateKey:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, _read(path).strip()
        is_ssh = "OPENSSH PRIVATE KEY" in self._text
        load = serialization.load_ssh_private_key if is_ssh else serialization.load_pem_private_key
        try:
            key: object = load(self._text.encode(), None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            key = None
        if not isinstance(key, Ed25519PrivateKey):
            raise GatesError(
                f"{path} is a public key; give its private half"
                if PublicKey.parse(self._text)
                else f"{path} is not an Ed25519 private key without a passphrase; "
                "`gates receipt keygen` makes one"
            )
        self.sign, self.public = key.sign, PublicKey.of(key.public_key())

    def refuse_if_inherited(self) -> None:
        """Steps get our environment and our open files."""
        body = "".join(line for line in self._text.split() if len(line) > 20)
        # CI systems often hold a secret in base64. The last group depends on what follows it.
        spellings = (body, b64encode(self._text.encode()).decode()[:-4])
        for name, value in os.environ.items():
            joined = "".join(part for part in value.replace("\\n", "\n").split() if len(part) > 20)
            if spellings[0] in joined or spellings[1] in "".join(value.split()):
                raise GatesError(f"${name} holds the private key, and the steps would inherit it; unset it")
        for descriptor in os.listdir("/dev/fd"):  # noqa: PTH208
            with suppress(OSError):
                opened = os.fstat(int(descriptor))
                # A pipe has been drained by now.
                if stat.S_ISREG(opened.st_mode) and os.path.samestat(opened, self._path.stat()):
                    raise GatesError(
                        f"the private key is open as descriptor {descriptor}, which the steps would inherit; "
                        "give its path, or a pipe"
                    )


def read_public(path: Path) -> PublicKey:
    text = _read(path)
    if key := PublicKey.parse(text):
        return key
    raise GatesError(
        f"{path} is a private key; give its public half, the .pub file"
        if "PRIVATE KEY" in text
        else f"{path} is not an Ed25519 public key; give the .pub file that `gates receipt keygen` wrote"
    )


def trusted(config: Config) -> list[PublicKey]:
    keys = []
    for text in config.table("receipt").get("public-keys", ()):
        if not (key := PublicKey.parse(text)):
            raise config.fault("a key here is damaged; copy it from its .pub file", "receipt", "public-keys")
        keys.append(key)
    return keys


def refuse_inside(path: Path, folders: Iterable[Path]) -> None:
    for folder in folders:
        if path.resolve().is_relative_to(folder.resolve()):
            raise GatesError(
                f"{path} is inside the repository, where a private key could be committed or read by a step; "
                "keep it elsewhere"
            )


def generate(path: Path) -> PublicKey:
    """Writes `path` and `path`.pub, and replaces neither."""
    public_path = Path(f"{path}.pub")
    for taken in filter(os.path.lexists, (path, public_path)):
        raise GatesError(f"{taken} exists, and a key is never replaced; choose another path")
    key = Ed25519PrivateKey.generate()
    public = PublicKey.of(key.public_key())
    secret = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    # Nobody else may read it, even while it is being written.
    mask = os.umask(0o077)
    try:
        store.write(path, secret)
    finally:
        os.umask(mask)
    store.write(public_path, f"{public.line}\n".encode())
    return public


def _read(path: Path) -> str:
    if "PRIVATE KEY" in str(path):
        raise GatesError("a private key was given in place of a path; put it in a file, and give the path")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise GatesError(f"cannot read the key {path}: {error.strerror}; check the path") from None
    if len(data) > MAX_BYTES:
        raise GatesError(f"{path} is too large to be a key; check the path")
    return store.decode(data, str(path))
