"""Two other tests import these from here; the manual's own tests are in tests/docs."""

from tests.docs.manual import DOCS, examples

__all__ = ["DOCS", "examples"]
