from contextlib import ExitStack

import pytest

from tests.server.editor import Editor


@pytest.fixture
def start(repo):
    """Starts an editor, in the repository unless another folder is given."""
    with ExitStack() as editors:
        yield lambda root=repo.root, **options: editors.enter_context(Editor(root, **options))
