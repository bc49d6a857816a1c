"""`cargo test`. A unit is a test binary, named as nextest names it, or the doctests of a crate.

So `demo` is the library, and there are `demo::cli`, `demo::bin/demo`, `demo::example/show` and `demo::doc/lib`. In a
workspace below the root, its folder comes first, as in `tools/demo`.
"""

from gates.process.command import Command
from gates.tools.runners.adapter import Case, Listing, Recording, Setting, Suite
from gates.tools.runners.cargo import listing

FAMILY = "rust"


def full_id(case: Case) -> str:
    return f"{case.unit} {case.name}".rstrip()


def only_a_run_shows(case: Case) -> Case | None:
    return None


def record(command: Command, setting: Setting) -> Recording:
    # Not at the top: the shim imports this package once for each test.
    from gates.tools.runners.cargo.libtest import LibtestRecording

    return LibtestRecording(command, setting)


def list_tests(suite: Suite) -> Listing:

    return listing.list_tests(suite)
