import pytest

from tests.docs.manual import PAGE, examples


@pytest.fixture
def drifted(repo):
    repo.drift("See src/app.py:10.\n\nAnd other/lib.c:3.\n", PAGE)
    return repo


@pytest.fixture
def example(request):
    page, language, nth = request.param
    return examples(page, language)[nth]
