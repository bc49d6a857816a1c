"""Where the repository is hosted, and the CI job for a host that is not GitHub."""

import re
from textwrap import indent
from typing import NamedTuple

from gates.adopt.workflow import FOLDER, VARIABLE, Job
from gates.workspace.repo import WORKING_TREE, Repo

GITHUB = "GitHub"
_GITLAB = "GitLab"
# For each: what shows it in the name of a host, and the files of its CI.
_SIGNS = {
    GITHUB: (r"github|\.ghe\.com$", [f"/{FOLDER}/"]),
    _GITLAB: ("gitlab", ["/.gitlab-ci.yml"]),
    "Forgejo or Gitea": ("codeberg|forgejo|gitea", ["/.forgejo/", "/.gitea/", "/.woodpecker*"]),
    "Bitbucket": ("bitbucket", ["/bitbucket-pipelines.yml"]),
    "Azure DevOps": (r"azure\.com$|visualstudio\.com$", ["/azure-pipelines.yml"]),
    "SourceHut": (r"sr\.ht$", ["/.builds/", "/.build.yml"]),
}
_HOST = re.compile(r"\w[\w+]*://(?:[^/]*@)?([\w.-]+)|(?:[^/:@]+@)?([\w.-]{2,}):(?!//)")


class Forge(NamedTuple):
    name: str

    @classmethod
    def of(cls, repo: Repo) -> "Forge":
        """By the host of `origin`, or else by the files. With no sign at all it is taken for GitHub."""
        found = _HOST.match(repo.origin_url() or "")
        host, files = (found[1] or found[2]).lower() if found else "", repo.files(WORKING_TREE)
        by_host = (name for name, (sign, _) in _SIGNS.items() if re.search(sign, host))
        by_files = (name for name, (_, patterns) in _SIGNS.items() if files.matching(patterns))
        return cls(next(by_host, None) or next(by_files, None) or host or GITHUB)

    def job(self, job: Job) -> str:
        """For the user to add to their CI."""
        source = f"'{job.source}'" if job.source else f'"${VARIABLE}"'
        tools = ", ".join(dict.fromkeys(["python", "rust", *(setup.tool for setup in job.setup)]))
        base = "$CI_MERGE_REQUEST_DIFF_BASE_SHA" if self.name == _GITLAB else "$BASE"
        commands = [
            f"python -m pip install {source}",
            *filter(None, map(job.pip_install, job.setup)),
            f'gates run --keep-going --since "{base}"',
            *([f'gates totality --since "{base}"'] if job.gates_registries else []),
        ]
        if self.name != _GITLAB:
            needs = f"# It needs the whole history, and {tools}.\n"
            about_base = (
                "# Set BASE to the branch that a pull request is for, and leave it empty otherwise.\n"
            )
            return needs + about_base + "".join(f"{command}\n" for command in commands)
        script = "".join(f"- |\n  {command}\n" for command in commands)
        return (
            f"gates:\n  # It needs an image with {tools}.\n"
            f'  variables:\n    GIT_DEPTH: "0"\n  script:\n{indent(script, "    ")}'
        )
