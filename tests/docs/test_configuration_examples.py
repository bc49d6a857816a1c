"""The examples of configuration.md."""

import json
import subprocess
import sys

from tests.docs.manual import covers


@covers("configuration.md", "python")
def test_the_python_api(drifted, example):
    done = subprocess.run([sys.executable, "-c", example], cwd=drifted.root, capture_output=True, text=True)
    assert done.stdout == "docs/a.md 1 cite/moved\n"


@covers("configuration.md", "json")
def test_the_json_report(drifted, example):
    report = json.loads(drifted.gates("cite", "--format", "json").stdout)
    (outcome,) = report["outcomes"]
    del outcome["census"]
    outcome["findings"][0] |= dict.fromkeys(
        ("message", "help", "fingerprint", "broken_by", "citation_id"), "…"
    )
    outcome["findings"][0]["old_text"][0]["text"] = "…"
    assert report == json.loads(example)
