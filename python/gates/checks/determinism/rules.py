"""The rules of `gates determinism`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

DIFFERS = Rule(
    "determinism/differs",
    Severity.ERROR,
    "Two builds of the same tree gave different outputs.",
    "Nobody can then check a published file against its source, and no cache of it can be trusted. The "
    "finding names the first item that differs, and the conditions that cause it. If the output differs "
    "even under the same conditions, that hides any other cause until it is mended. A JSON field that is "
    "meant to differ, such as a run id, goes under `ignore` with a reason. Compared are each output's name "
    "and bytes, whether its owner may execute it, and for a symlink its text and what it leads to inside "
    "the copy. Other permission bits and times count only inside an archive.",
)
BUILD_PATH = Rule(
    "determinism/build-path",
    Severity.ERROR,
    "An output holds the path of the folder that it was built in, or of a folder above it.",
    "The path differs from one machine to the next, and tells strangers how yours is laid out. Write paths "
    "relative to the root; compilers have -ffile-prefix-map, --remap-path-prefix and -trimpath. Contents, "
    "names and symlinks are searched. So are zip, tar, gzip, bzip2 and xz archives, nested up to 6 deep, "
    "with up to 200,000 members each and 2 GiB for each output. An archive that is past a limit, damaged, "
    "or in zstd, lz4 or 7z is compared but not searched, and is counted as `unopened-archive`.",
)
ABSOLUTE_PATH = Rule(
    "determinism/absolute-path",
    Severity.WARNING,
    "An output holds an absolute path that seems to belong to one machine.",
    "Both builds share the home folder and the tools, so such a path is the same in both, and differs for "
    "the next person who builds. A path is reported if it exists on this machine, or lies under /home, "
    "/opt, /tmp or the like. The system's own folders, URLs and shebangs are not reported.",
)
TIMESTAMP = Rule(
    "determinism/timestamp",
    Severity.ERROR,
    "A file that is listed under `manifests` holds a time stamp.",
    "A manifest should say what was built, by names and hashes. Two builds on one day agree on the date, "
    "so comparing them would not show it. A long number counts as a time stamp only if it is within two "
    "days of the build or the commit, or stands under a key such as `created_at`.",
)
HOST_NAME = Rule(
    "determinism/host-name",
    Severity.WARNING,
    "An output holds the name of the machine that built it.",
    "Both builds ran on this machine, so they agree, but a build on any other will differ. The name may be "
    "a common word, so on Linux with user namespaces one more build under another name decides. Elsewhere, "
    "only a long name, or one with a digit or a hyphen, is reported. What stays in doubt is counted as "
    "`possible-host-name`.",
)
BUILD_DATE = Rule(
    "determinism/build-date",
    Severity.WARNING,
    "An output holds the day on which it was built.",
    "Both builds ran today, so they agree, but tomorrow's will differ. Take the date from "
    "SOURCE_DATE_EPOCH or from the commit. gates looks for today's date in UTC, in the usual spellings. If "
    "the commit is recent, one more build with an older history shows whether the date comes from there. "
    "What stays in doubt, such as a date that the sources hold too, is counted as `possible-build-date`.",
)
UNSORTED = Rule(
    "determinism/unsorted",
    Severity.ERROR,
    "A list that is named under `sorted` is not in byte order.",
    "An order that comes from the file system can be the same in both builds, and different on the next "
    "machine. Sort by bytes, as `LC_ALL=C sort` does: `B` before `a`, and `10` before `9`. For a JSON "
    "array the list is its strings, and for an object its keys. If a pointer with `*` ends at strings, "
    "those of each parent make one list. For an archive the list is the names of its members, and for any "
    "other file its lines.",
)
UNMATCHED = Rule(
    "determinism/unmatched",
    Severity.ERROR,
    "An entry of `manifests` or `sorted` matches nothing that can be read.",
    "Such an entry checks nothing, and would always pass. Correct its path or JSON pointer, or drop it. An "
    "empty list is no match, and files over 16 MiB are not read.",
)
UNUSED_IGNORE = Rule(
    "determinism/unused-ignore",
    Severity.WARNING,
    "An entry of `ignore` matches no field.",
    "It would hide a field that is given that name later. Correct it, or drop it. Only the fields of a "
    "JSON file that is itself an output can be ignored. Inside an archive, the checksums would differ "
    "anyway. Only the value is ignored, so a change of order or spacing around it still fails.",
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
    "The finding shows its last 30 lines. The build runs in a copy without the outputs and the files that "
    "git ignores, so it must fetch or make those itself. Git in the copy sees your commits, branches, tags "
    "and uncommitted changes, but has no remotes or hooks. A path into your tree, in the command or the "
    "environment, is changed to point into the copy, unless it names something that was not copied, such "
    "as .venv/bin. CARGO_TARGET_DIR is unset. With this rule off the verdict is `skipped`, never `passed`.",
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
