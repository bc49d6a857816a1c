import pytest

from gates.runner.receipts import keys


@pytest.fixture
def key(tmp_path):
    keys.generate(tmp_path / "ours")
    return tmp_path / "ours"


@pytest.fixture
def other_key(tmp_path):
    keys.generate(tmp_path / "theirs")
    return tmp_path / "theirs"
