"""The manual's examples run, and its tables are complete."""

import re
import subprocess
import sys
from pathlib import Path

from gates.checks.cite.census import MISSING_EVIDENCE, STATUSES
from gates.checks.registry import SCHEMA
from gates.workspace.schema import resolved

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (DOCS / page).read_text())


def test_the_python_example(repo):
    repo.drift("See src/app.py:10.\n", "docs/a.md")
    (code,) = examples("reference.md", "python")
    done = subprocess.run([sys.executable, "-c", code], cwd=repo.root, capture_output=True, text=True)
    assert done.stdout == "docs/a.md 1 cite/moved\n"


def test_the_config_example_is_valid_and_shows_every_key(repo):
    (config,) = examples("reference.md", "toml")
    repo.drift("See src/app.py:10.\n", "docs/a.md")
    repo.git("tag", "import", "HEAD~1")
    repo.write({"gates.toml": config})
    assert "cite/moved" in repo.rules()
    assert [
        key
        for table in ("cite", "baseline")
        for key in resolved(SCHEMA.keys[table]).keys
        if f"\n{key} = " not in config
    ] == []


def test_every_status_is_explained():
    page = (DOCS / "cite.md").read_text()
    assert [word for word in (*STATUSES, *MISSING_EVIDENCE) if f"`{word}`" not in page] == []


def test_the_report_in_the_readme_is_what_gates_prints(repo):
    source = (
        "".join(f"step_{n}()\n" for n in range(7))
        + "for attempt in attempts:\n    wait()\n    budget -= cost(attempt)\n"
    )
    born = repo.commit(
        {"src/net.py": source, "docs/retries.md": "# Retries\n\nThe budget is spent in `src/net.py:10`.\n"}
    )
    repo.commit({"src/net.py": "import os\nimport sys\n" + source})
    (shown,) = examples("../README.md", "text")
    assert repo.gates("cite").stdout.replace(born[:8], "5d1f0a2c").startswith(shown)


def test_the_steps_examples_are_valid_and_show_every_key(repo):
    configs = [it for page in ("run.md", "isolation.md", "confinement.md") for it in examples(page, "toml")]
    for config in configs:
        repo.write({"gates.toml": config if "[steps" in config else f'{config}[steps.a]\nrun = "true"\n'})
        assert repo.gates("run", "--dry-run").stdout.startswith("[1/")
    keys = [*SCHEMA.keys["steps"].each.keys, *SCHEMA.keys["run"].keys]
    assert [key for key in keys if f"{key} = " not in "".join(configs)] == []
