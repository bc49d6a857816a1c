"""Docker or podman, whichever answers first."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from gates.errors import GatesError
from gates.process.command import Command, find_program
from gates.runner.confine.common import ask

ANSWER_SECONDS = 120


class Engine(NamedTuple):
    program: str
    name: str
    is_rootless_docker: bool

    @classmethod
    def find(cls) -> Self:
        refusals = []
        for name in ("docker", "podman"):
            if not (program := find_program(name, os.environ)):
                refusals.append(f"{name} is not on PATH")
                continue
            info = ask(Command([program, "info"], os.environ, timeout=ANSWER_SECONDS))
            if info.ending.succeeded:
                # `docker` may be a script that runs podman.
                if b"buildahVersion" in info.stdout:
                    return cls(program, "podman", False)
                return cls(program, name, b"rootless" in info.stdout.split())
            refusals.append(f"{name} does not answer ({info.complaint()})")
        raise GatesError(f"no container can start: {', and '.join(refusals)}; install or start one of them")

    def do(self, arguments: Sequence[str], failure: str, timeout: float = ANSWER_SECONDS) -> str:
        done = ask(Command([self.program, *arguments], os.environ, timeout=timeout))
        if not done.ending.succeeded:
            raise GatesError(f"{failure} ({self.name} {arguments[0]}: {done.complaint()})")
        return done.stdout.decode(errors="replace").strip()

    def image_id(self, image: str) -> str:
        found = self.do(
            ["image", "inspect", "--format={{.Id}}", "--", image],
            f"the image {image} is not here; fetch it with `{self.name} pull`",
        )
        return f"sha256:{found.removeprefix('sha256:')}"

    def build(self, arguments: Sequence[str], timeout: float) -> str:
        """Gives the image's id. It sets no tag, which another build could move."""
        with TemporaryDirectory(prefix="gates-") as folder:
            file = Path(folder, "id")
            self.do(
                ["build", "--force-rm", f"--iidfile={file}", *arguments],
                "the devcontainer does not build; correct its Dockerfile",
                timeout,
            )
            return self.image_id(file.read_text(encoding="ascii").strip())

    def user_options(self) -> list[str]:
        """Those under which a new file belongs to our user."""
        if self.is_rootless_docker:
            return ["--user=0:0"]
        keeps_id = self.name == "podman" and os.getuid() != 0
        return [f"--user={os.getuid()}:{os.getgid()}", *["--userns=keep-id"] * keeps_id]
