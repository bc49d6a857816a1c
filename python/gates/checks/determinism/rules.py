"""The rules of `gates determinism`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

DIFFERS = Rule(
    "determinism/differs",
    Severity.ERROR,
    "Two builds of the same tree gave different outputs.",
    "Nobody can then check a published file against its source, and no cache of it can be trusted. The finding "
    "names the first item that differs, and the variations that reruns showed to cause it. A JSON field that is "
    "meant to differ, such as a run id, goes under `ignore` with a reason.",
)
BUILD_PATH = Rule(
    "determinism/build-path",
    Severity.ERROR,
    "An output holds the path of the folder that it was built in, or of a folder above it.",
    "It differs from one machine to the next, and tells strangers how yours is laid out. Write paths relative "
    "to the root; compilers have -ffile-prefix-map, --remap-path-prefix and -trimpath.",
)
ABSOLUTE_PATH = Rule(
    "determinism/absolute-path",
    Severity.WARNING,
    "An output holds an absolute path that seems to belong to one machine.",
    "Both builds share the home folder and the tools, so such a path is the same in both, and differs for the "
    "next person who builds. The system's own folders, URLs and shebangs are not reported.",
)
TIMESTAMP = Rule(
    "determinism/timestamp",
    Severity.ERROR,
    "A file that is declared as a manifest holds a time stamp.",
    "A manifest should say what was built, by names and hashes. Two builds on one day agree on the date, so "
    "comparing them would not show it. A long number counts only if it is close to the time of the build, or "
    "stands under a key that names a time.",
)
HOST_NAME = Rule(
    "determinism/host-name",
    Severity.WARNING,
    "An output holds the name of the machine that built it.",
    "Both builds ran on this machine, so they agree, and a build on any other will differ. Where the system allows "
    "it, one more build under another name has shown that the word is no coincidence.",
)
BUILD_DATE = Rule(
    "determinism/build-date",
    Severity.WARNING,
    "An output holds the day on which it was built.",
    "Both builds ran today, so they agree, and tomorrow's will differ. Take the date from SOURCE_DATE_EPOCH or from "
    "the commit. If those are of today too, one more build with an older history has shown that it is not theirs.",
)
UNSORTED = Rule(
    "determinism/unsorted",
    Severity.ERROR,
    "A list that is declared as sorted is not in byte order.",
    "An order that comes from the file system can be the same in both builds, and another on the next machine. "
    "Sort by bytes, as `LC_ALL=C sort` does: `B` before `a`, and `10` before `9`.",
)
UNMATCHED = Rule(
    "determinism/unmatched",
    Severity.ERROR,
    "An entry of `manifests` or `sorted` matches nothing that can be read.",
    "It checks nothing, and would go on passing. Correct its path or pointer, or drop it.",
)
UNUSED_IGNORE = Rule(
    "determinism/unused-ignore",
    Severity.WARNING,
    "An entry of `ignore` matches no field.",
    "It would excuse a field that came to have that name. Correct it or drop it. Only the fields of a JSON "
    "file that is itself an output can be left out, not those inside an archive.",
)
NO_OUTPUT = Rule(
    "determinism/no-output",
    Severity.ERROR,
    "The build did not write one of its outputs.",
    "Outputs are left out of the copies, even tracked ones, so that only what the build wrote is compared. "
    "With this rule off the verdict is `skipped`, never `passed`.",
)
BUILD_FAILED = Rule(
    "determinism/build-failed",
    Severity.ERROR,
    "The build failed or timed out.",
    "It runs in a copy that holds neither the files that git ignores nor the outputs, so it must fetch or make "
    "those itself. With this rule off the verdict is `skipped`, never `passed`.",
)
ALL = (
    DIFFERS,
    BUILD_PATH,
    ABSOLUTE_PATH,
    TIMESTAMP,
    HOST_NAME,
    BUILD_DATE,
    UNSORTED,
    UNMATCHED,
    UNUSED_IGNORE,
    NO_OUTPUT,
    BUILD_FAILED,
)
