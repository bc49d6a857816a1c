"""Follows the guide from top to bottom in one repository, as a reader would."""

import re
import subprocess
import tomllib
from collections import Counter

from tests.docs.manual import COVERED, blocks

GUIDE = "guide.md"
# The first block installs gates itself.
WALK = blocks(GUIDE)[1:]
for language, number in Counter(language for language, _ in blocks(GUIDE)).items():
    COVERED.update((GUIDE, language, nth) for nth in range(language == "sh", number))


def without_ids_and_times(report):
    return re.sub(r"\b[0-9a-f]{8}\b| +[\d.]+ s\b", "…", report)


def install_editable(package, monkeypatch):
    """Leaves what `pip install --editable` does. pip itself would fetch a build backend, and change our environment."""
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    metadata = package / "plugin.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    ((group, entries),) = project["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (metadata / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.setenv("PYTHONPATH", str(package))


def test_each_command_works_and_prints_the_report_after_it(tmp_path, monkeypatch):
    shop = tmp_path / "shop"
    for (language, content), (next_language, following) in zip(WALK, [*WALK[1:], ("", "")], strict=True):
        if title := re.search(r'title="(.*)"', language):
            with (shop / title[1]).open("a") as file:
                file.write(content)
        elif content.startswith("pip install --editable"):
            install_editable(shop / content.split()[-1], monkeypatch)
        elif language == "sh":
            done = subprocess.run(
                ["bash", "-e", "-c", content.replace(" && ", "\n")],
                cwd=shop if shop.exists() else tmp_path,
                input="",
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=120,
            )
            report = following if next_language == "text" else ""
            assert without_ids_and_times(report) in without_ids_and_times(done.stdout)
            assert done.returncode == (1 if "error[" in report else 0), content + done.stdout
        else:
            assert language == "text"
