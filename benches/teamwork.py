"""Scores `gates cite` through the daily git of a simulated team of three.

    python -m benches.teamwork [--seeds 1-200] [--record] [--steps N] [--jobs N] [--keep DIR]

Each citation is counted once in each group that it comes to:

    author       one of the team's clones, which has the evidence to date the citation
    teammate     one of the team's clones, which fetched numbers that were stale when they were committed
    fresh clone  a new clone of origin

It fails on a wrong repair or a false green in the first group, or in any group with --record.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.checks.cite.oracle import COUNTS, FAULTS, GROUPS, JUDGED
from tests.checks.cite.team import Result, simulate

BREAKDOWNS = {"numbers": "where the numbers came from", "cause": "the action that made them stale"}


def run_seed(options: argparse.Namespace, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        result = simulate(Path(scratch), seed, record=options.record, steps=options.steps)
        if options.keep and (result.failures or options.keep_all):
            kept = options.keep / f"seed-{seed}{'-record' * options.record}"
            shutil.rmtree(kept, ignore_errors=True)
            shutil.copytree(scratch, kept)
            (kept / "log.txt").write_text("".join(f"{line}\n" for line in result.log))
    return result


def print_totals(results: list[Result]) -> None:
    def row(title: str, cells: list) -> None:
        print(f"{title:<40}" + "".join(f"{cell:>13}" for cell in cells))

    tally = sum((result.tally for result in results), Counter())
    row("", list(GROUPS))
    for kind in COUNTS:
        row(kind, [tally[kind, group] for group in GROUPS])
    for kind in FAULTS:
        row(
            f"{kind}, of those judged",
            [f"{tally[kind, group] / (tally[JUDGED, group] or 1):.1%}" for group in GROUPS],
        )
    faults = [fault for result in results for fault in result.faults]
    for field, title in BREAKDOWNS.items() if faults else ():
        print(f"\nFaults, by {title}:")
        counts = Counter((getattr(fault, field), fault.group) for fault in faults)
        for label, _ in Counter(getattr(fault, field) for fault in faults).most_common():
            row(label, [counts[label, group] for group in GROUPS])


def main() -> bool:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seeds", default="1-20", help="one seed, or a range")
    parser.add_argument("--record", action="store_true", help="set `record = true`")
    parser.add_argument(
        "--steps", type=int, default=40, help="actions in each seed, before all work is landed"
    )
    parser.add_argument("--jobs", type=int, default=1, help="seeds that run at once")
    parser.add_argument(
        "--keep", type=Path, help="leave the repositories and the log of each failing seed here"
    )
    parser.add_argument(
        "--keep-all", action="store_true", help="with --keep, leave those of passing seeds too"
    )
    options = parser.parse_args()
    first, _, last = options.seeds.partition("-")
    # gates runs in this process, and must not see the caller's repository or git config.
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        del os.environ[name]
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    results = []
    with ProcessPoolExecutor(options.jobs) as pool:
        for result in pool.map(partial(run_seed, options), range(int(first), int(last or first) + 1)):
            results.append(result)
            for failure in result.failures:
                print(f"seed {result.seed}: {failure}", flush=True)
    print_totals(results)
    failed = [str(result.seed) for result in results if result.failures]
    print(f"\n{len(failed)} of {len(results)} seeds failed" + (f": {', '.join(failed)}" if failed else ""))
    return not failed


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
