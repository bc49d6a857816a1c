"""The README's report. `test_pages.py` checks its picture."""

from tests.docs.manual import README, covers

PAGE = (
    "Prices are added up in [the cart](cart.py).\nDiscounts come from `apply_coupon()`.\nRun `make lint`.\n"
)
SOURCE = "def total(prices):\n    return sum(prices)\n\n\ndef {}(price, percent):\n    return price * percent / 100\n"


@covers(README, "text")
def test_the_first_report(repo, example):
    repo.commit({"README.md": PAGE, "cart.py": SOURCE.format("apply_coupon"), "Makefile": "lint:\n\ttrue\n"})
    repo.commit({"cart.py": None, "basket.py": SOURCE.format("discount"), "Makefile": "check:\n\ttrue\n"})
    assert repo.gates("cite", "--concise").stdout == example
