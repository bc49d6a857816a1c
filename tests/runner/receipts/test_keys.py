import subprocess
import sys

import pytest

from gates.errors import GatesError
from gates.runner.receipts import keys
from tests.runner.receipts.support import public
from tests.support import requires


def test_a_new_key_is_private_and_replaces_nothing(key):
    before = key.read_bytes()
    assert key.stat().st_mode & 0o777 == 0o600
    with pytest.raises(GatesError, match="never replaced"):
        keys.generate(key)
    assert key.read_bytes() == before


def test_no_key_is_made_inside_the_repository(repo):
    assert "inside the repository" in repo.refusal("receipt", "keygen", "key")
    assert repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_keys_open_as_windows_saves_them(key, encoding):
    expected = keys.read_public(public(key))
    for path in (key, public(key)):
        path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert keys.PrivateKey(key).public == keys.read_public(public(key)) == expected


@requires("ssh-keygen")
def test_a_key_of_openssh_works(tmp_path):
    command = ["ssh-keygen", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    found = keys.PrivateKey(tmp_path / "key").public
    assert found == keys.read_public(tmp_path / "key.pub")
    assert found.fingerprint in printed


def test_a_wrong_file_is_explained_and_never_shown(key, tmp_path):
    secret = key.read_text()
    (tmp_path / "cut").write_text(secret[:80])
    for read, path, said in [
        (keys.PrivateKey, public(key), "is a public key"),
        (keys.PrivateKey, tmp_path / "cut", "not an Ed25519 private key"),
        (keys.PrivateKey, tmp_path / secret, "in place of a path"),
        (keys.PrivateKey, tmp_path / "absent", "cannot read"),
        (keys.read_public, key, "is a private key"),
    ]:
        with pytest.raises(GatesError, match=said) as caught:
            read(path)
        assert secret[50:80] not in str(caught.value)


def test_the_missing_extra_is_named(tmp_path):
    code = "import sys; sys.modules['cryptography'] = None; from gates.cli import main; main()"
    command = [sys.executable, "-c", code, "receipt", "keygen", tmp_path / "key"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert "the extra `receipts`" in done.stderr
