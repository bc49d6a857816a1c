"""Types into a generated monorepo through `gates server`."""

import json
import time
from pathlib import Path

from tests.server.editor import Editor


def cited_files(root):
    """Each source file with a sound citation, and the page of that citation."""
    answers = json.loads((root / ".git/answers.json").read_text())
    fresh = (
        (it["now"][0], page) for page, found in answers.items() for it in found if it["status"] == "fresh"
    )
    return dict(fresh)


class Typist(Editor):
    def __init__(self, root, gates="gates"):
        super().__init__(root, command=[gates, "server"])
        self.pages = cited_files(root)
        # A request gets no answer but null until the repository is read.
        while self.ask("textDocument/codeLens", self.file(next(iter(self.pages)))) is None:
            pass

    def seconds_for_an_edit(self, path):
        """From the edit until the diagnostics of every page are there. No two edits leave the same text."""
        if path not in self.buffers:
            self.open(path)
            self._settle(path)
        serial, saved = self.versions[path], (self.root / path).read_text()
        before, start = self.diagnostics.get(self.pages[path]), time.perf_counter()
        self.type(path, f"// edit {serial}\n" * (serial % 7 + 1) + saved)
        self._settle(path)
        seconds = time.perf_counter() - start
        assert self.diagnostics.get(self.pages[path]) != before, f"an edit of {path} changed no diagnostic"
        return seconds

    def _settle(self, path):
        """A request is answered only after the diagnostics of all earlier edits are sent. This one costs next to nothing."""
        self.at("completion", path, 0, 0)

    def seconds_for_edits(self, files, edits):
        """For so many edits in each of so many files."""
        times = []
        for path in sorted(self.pages)[:: len(self.pages) // files][:files]:
            times += [self.seconds_for_an_edit(path) for _ in range(edits)]
            self.close(path)
        return times

    def megabytes(self):
        """All that is resident, and the part that is not mapped from files such as git's packs."""
        status = Path(f"/proc/{self.server.pid}/status").read_text()
        return [int(status.partition(field)[2].split()[0]) / 1024 for field in ("VmRSS:", "RssAnon:")]
