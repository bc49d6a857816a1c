import pytest

from gates.errors import GatesError
from gates.runner.confine import devcontainer
from gates.workspace.repo import Repo


def read(repo, content):
    repo.write({".devcontainer.json": content})
    return devcontainer.read(Repo.open(repo.root))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_comments_and_last_commas_are_read_as_editors_write_them(repo, encoding):
    text = '// "a\r\n{"image": "a", /* b */ "features": {}, "containerEnv": {"U": "x://y,}",}, // c\r\n}'
    assert read(repo, text.encode(encoding)) == ("a", (), {"U": "x://y,}"})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"image": "a", "features": {"go": {}}}', "does not support `features`"),
        ('{"dockerComposeFile": "a.yml"}', "does not support `dockerComposeFile`"),
        ('{"image": "a", "postCreateCommand": "make"}', "does not support `postCreateCommand`"),
        ('{"image": "${localEnv:A}"}', "does not fill in"),
        ('{"build": {"dockerfile": ".."}}', "names nothing in the repository"),
        ('{"image": 1}', "must be a string"),
        ("{}", "exactly one"),
        ("[]", "must be an object"),
        ("{", "not valid JSON"),
    ],
)
def test_what_cannot_be_honoured_is_refused(repo, text, message):
    with pytest.raises(GatesError, match=message):
        read(repo, text)
