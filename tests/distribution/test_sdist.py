"""The sdist holds what a build needs, and no more. `.ci/wheel` does the same for the wheel."""

import subprocess
import tarfile

from tests.support import PROJECT

NEEDED = ("Cargo.lock", "Cargo.toml", "LICENSE", "README.md", "pyproject.toml", "python", "rust")


def test_the_sdist_holds_the_sources_alone(tmp_path):
    subprocess.run(["maturin", "sdist", "--out", tmp_path], cwd=PROJECT, check=True, capture_output=True)
    (sdist,) = tmp_path.glob("gates_cli-*.tar.gz")
    with tarfile.open(sdist) as archive:
        packed = {name.partition("/")[2] for name in archive.getnames()}
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *NEEDED]
    assert packed == {"PKG-INFO", *subprocess.check_output(listing, cwd=PROJECT, text=True).splitlines()}
