"""`cargo test`. A unit is a test binary, named as nextest names it, or the doctests of a crate."""

from gates.evidence.testing.adapter import Case, Listing, Recording, Setting, Suite
from gates.evidence.testing.libtest import LibtestRecording
from gates.process.command import Command

FAMILY = "rust"


def full_id(case: Case) -> str:
    return f"{case.unit} {case.name}".rstrip()


def only_a_run_shows(case: Case) -> Case | None:
    return None


def record(command: Command, setting: Setting) -> Recording:
    return LibtestRecording(command, setting)


def list_tests(suite: Suite) -> Listing:
    from gates.evidence.testing import cargo_listing

    return cargo_listing.list_tests(suite)
