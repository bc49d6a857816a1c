"""Score `gates cite` on public line mappings that people labelled.

    linebench.py CLONES [--held-out] [--show OUTCOME]

The labels are those of sola-st/CodeMapper (MIT; arXiv 2511.05205), which include the oracles of
CodeTracker (arXiv 2409.16185). Each is reduced to its first and last line, and tried in a repository of
two commits. CLONES holds a repository at OWNER+NAME/repo for the labels and for each of PROJECTS.
Tune on the default sets only. `--held-out` scores the others, which are kept for checking.
"""

import argparse
import functools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

GATES = shlex.split(os.environ.get("GATES", "gates"))
SETS = ["annotation_a", "block_training", "method_training", "variable_training"]
PROJECTS = [
    "AvaloniaUI/Avalonia",
    "apache/commons-lang",
    "cookiecutter/cookiecutter",
    "deepinsight/insightface",
    "javaparser/javaparser",
    "junit-team/junit4",
    "laravel/laravel",
    "minio/minio",
    "netty/netty",
    "ocornut/imgui",
    "pure-css/pure",
    "rails/rails",
    "sqlitebrowser/sqlitebrowser",
    "square/okhttp",
    "tailwindlabs/tailwindcss",
    "thanos-io/thanos",
    "vuejs/vue",
]
HELD_OUT_SETS = ["annotation_b", "block_test", "method_test", "variable_test"]
HELD_OUT_PROJECTS = [*PROJECTS, "apache/commons-io", "hibernate/hibernate-search", "mockito/mockito"]
# The label looks wrong, or either answer can be defended (model-labelled).
DISPUTED = {
    *(f"method_training/{n}" for n in (1273, 1506, 1642)),
    *(f"variable_training/{n}" for n in (1076, 1169)),
}

Place = tuple[str, int, int]
Tree = tuple[tuple[str, bytes], ...]


class Case(NamedTuple):
    name: str
    trees: tuple[Tree, Tree]
    cited: Place
    labels: list[Place]  # none if the code is gone


@functools.cache
def read(clones: Path, project: str, name: str) -> bytes | None:
    folder = clones / project.replace("/", "+") / "repo"
    if not folder.is_dir():
        sys.exit(f"{project} is missing from {clones}")
    done = subprocess.run(["git", "cat-file", "blob", name], cwd=folder, capture_output=True)
    return None if done.returncode else done.stdout


def labelled(clones: Path, sets: Iterable[str], projects: list[str]) -> Iterator[Case]:
    for group in sets:
        for index, entry in enumerate(
            json.loads(read(clones, "sola-st/CodeMapper", f"HEAD:data/annotation/{group}.json") or "")
        ):
            mapping, project = entry["mapping"], entry["url"].split("github.com/")[1].removesuffix(".git")
            ranges = [str(mapping[f"{side}_range"]).strip() for side in ("source", "target")]
            if project not in projects or "\n" in "".join(ranges):
                continue
            old, new = (json.loads(it) if it not in ("", "None") else None for it in ranges)
            source, target = mapping["source_file"], mapping["target_file"] or mapping["source_file"]
            before, after = (
                {
                    path: blob
                    for path in sorted({source, target})
                    if (blob := read(clones, project, f"{commit}:{path}")) is not None
                }
                for commit in (mapping["source_commit"], mapping["target_commit"])
            )
            if old and source in before and (target in after or not new):
                trees = (tuple(before.items()), tuple(after.items()))
                yield Case(
                    f"{group}/{index}",
                    trees,
                    (source, old[0], old[2]),
                    [(target, new[0], new[2])] if new else [],
                )


def outcome(case: Case, entry: dict[str, Any]) -> str:
    if entry["status"] in ("fresh", "moved", "resized"):
        kind, answer = "proved", entry["now"] or entry["target"]
    elif answer := entry.get("guess"):
        kind = answer["confidence"]
    else:
        return "missed" if case.labels else "gone"
    return f"{kind}-{'right' if (answer['path'], answer['start'], answer['end']) in case.labels else 'wrong'}"


def run(cases: list[Case]) -> list[tuple[Case, str]]:
    """Cases that share both trees share a repository."""
    page = "".join(
        f"See `{path}:{start}{f'-{end}' if end != start else ''}`.\n\n"
        for path, start, end in (it.cited for it in cases)
    )
    stream = b""
    for second, tree in enumerate(cases[0].trees, 1_600_000_000):
        stream += (
            b"commit refs/heads/main\ncommitter Dev <dev@example.com> %d +0000\ndata 1\nx\ndeleteall\n"
            % second
        )
        for path, blob in (("page.md", page.encode()), *tree):
            stream += b"M 644 inline %s\ndata %d\n%s\n" % (path.encode(), len(blob), blob)
    with tempfile.TemporaryDirectory() as root:
        for command, given in (
            ("init -q -b main", b""),
            ("fast-import --quiet", stream),
            ("reset -q --hard", b""),
        ):
            subprocess.run(["git", *command.split()], cwd=root, input=given, check=True)
        report = subprocess.run(
            [*GATES, "cite", "--list", "--format", "json", "page.md"], cwd=root, stdout=subprocess.PIPE
        )
    listed = {it["line"]: it for it in json.loads(report.stdout)["outcomes"][0]["citations"]}
    return [
        (case, outcome(case, listed.get(2 * at + 1, {"status": "unchecked"})))
        for at, case in enumerate(cases)
    ]


def score(cases: Iterable[Case], minimum: float, show: str = "proved-wrong") -> bool:
    together = defaultdict(list)
    for case in cases:
        if case.name not in DISPUTED:
            together[case.trees].append(case)
    tally: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for case, result in (row for rows in pool.map(run, together.values()) for row in rows):
            tally[result] += 1
            if result == show:
                print(f"{case.name}: {case.cited} is labelled {case.labels}")
    right = (
        tally["gone"] + sum(count for result, count in tally.items() if result.endswith("-right"))
    ) / tally.total()
    confident, unproved = (
        tally["high-right"] + tally["high-wrong"],
        tally.total() - tally["proved-right"] - tally["gone"],
    )
    print(dict(sorted(tally.items())))
    print(
        f"{tally.total()} cases: {tally['proved-wrong']} proved wrongly; best answer right in {right:.1%}; "
        f"{tally['high-right']} of {confident} confident guesses right, of {unproved} left to guess"
    )
    return (
        not tally["proved-wrong"]
        and right >= minimum
        and tally["high-right"] >= max(0.97 * confident, unproved / 2)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clones", type=Path)
    parser.add_argument(
        "--show",
        default="proved-wrong",
        help="list the cases with this outcome, such as high-wrong or missed",
    )
    parser.add_argument("--held-out", action="store_true", help="score the sets that are kept for checking")
    options = parser.parse_args()
    chosen = (HELD_OUT_SETS, HELD_OUT_PROJECTS) if options.held_out else (SETS, PROJECTS)
    sys.exit(0 if score(labelled(options.clones, *chosen), 0.95, options.show) else 1)
