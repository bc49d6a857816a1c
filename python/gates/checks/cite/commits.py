"""How a report names a commit."""

import time

from gates.evidence.citations import Commit

# The year 2242. A commit can carry any number as its date.
_LATEST = 2**33


def short(commit: Commit) -> str:
    return commit.id[:8] if commit.id else "uncommitted changes"


def dated(commit: Commit) -> str:
    date = time.strftime("%Y-%m-%d", time.gmtime(min(max(commit.time, 0), _LATEST)))
    return f"{short(commit)} ({date})" if commit.id else short(commit)
