import pytest

from tests.docs.manual import examples


@pytest.fixture
def example(request):
    page, language, nth = request.param
    return examples(page, language)[nth]
