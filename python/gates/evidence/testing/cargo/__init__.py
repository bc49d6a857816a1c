"""`cargo test`. A unit is a test binary, named as nextest names it, or the doctests of a crate."""

from gates.evidence.testing.adapter import Case, Listing, Recording, Setting, Suite
from gates.process.command import Command

FAMILY = "rust"


def full_id(case: Case) -> str:
    return f"{case.unit} {case.name}".rstrip()


def only_a_run_shows(case: Case) -> Case | None:
    return None


def record(command: Command, setting: Setting) -> Recording:
    # Not at the top: the shim imports this package once for each test.
    from gates.evidence.testing.cargo.libtest import LibtestRecording

    return LibtestRecording(command, setting)


def list_tests(suite: Suite) -> Listing:
    from gates.evidence.testing.cargo import listing

    return listing.list_tests(suite)
