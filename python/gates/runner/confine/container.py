"""A step in a container of its own, which is gone afterwards."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple, Self

from gates.errors import GatesError
from gates.process.afterwards import if_killed
from gates.process.command import Command, find_program
from gates.runner.confine import devcontainer
from gates.runner.confine.common import (
    CACHE,
    MEBIBYTE,
    Confined,
    Mount,
    Request,
    ask,
    limits_of,
    mounts,
    own_variables,
)
from gates.workspace.repo import Repo
from gates.workspace.steps import Step

# The choice of `as_argv`, made among the image's shells.
_SHELL = (
    'if command -v bash >/dev/null; then exec bash -e -o pipefail -c "$1"; fi; '
    'if (set -o pipefail) 2>/dev/null; then exec /bin/sh -e -o pipefail -c "$1"; fi; exec /bin/sh -e -c "$1"'
)
# Their recorders use the host's toolchain or interpreter.
_HOST_RUNNERS = ("cargo", "nextest", "go")


@contextmanager
def contained(command: Command, request: Request, repo: Repo, step: Step) -> Iterator[Confined]:
    argv = _argv(command, step)
    definition = devcontainer.Definition(step.container, (), {})
    if step.container == "devcontainer":
        definition = devcontainer.read(repo)
    engine = Engine.find()
    named = definition.image
    image = engine.build(definition.build, command.timeout) if named is None else engine.image_id(named)
    name = f"gates-{os.urandom(8).hex()}"
    env = {"HOME": str(CACHE), **definition.env, **own_variables(command, request)}
    options = [
        f"--name={name}",
        *_options(engine, command, request),
        *(f"--env={it}={env[it]}" for it in env),
    ]
    interactive = ["--interactive"] if command.stdin else []
    removal = ["rm", "--force", "--volumes", name]
    with if_killed([engine.program, *removal]):
        try:
            engine.do(["create", *interactive, *options, image, *argv], "the container cannot start")
            start = [engine.program, "start", "--attach", *interactive, name]
            yield Confined(
                command._replace(argv=start, env=dict(os.environ), reads_stdin=False),
                {"kind": "container", "image": image, "engine": engine.name, "sandbox": request.sandbox},
            )
            started = engine.do(
                ["container", "inspect", "--format={{.State.StartedAt}}", name], "the container vanished"
            )
            if started.startswith("0001-"):
                raise GatesError(f"the container cannot start; see what {engine.name} said in the step's log")
        finally:
            if engine.do(
                ["ps", "--all", "--quiet", f"--filter=name={name}"],
                f"cannot tell whether the container {name} is gone",
            ):
                engine.do(removal, f"the container {name} could not be removed; remove it yourself")


def _argv(command: Command, step: Step) -> list[str]:
    if step.kind == "gate":
        raise GatesError(
            'a `gate` step cannot run in a container; install gates in the image, and use `run = "gates …"`'
        )
    if step.tests in _HOST_RUNNERS:
        raise GatesError(f'`tests = "{step.tests}"` cannot be recorded in a container; use `tests = "junit"`')
    if step.kind == "run" and isinstance(step.action, str):
        return ["/bin/sh", "-c", _SHELL, "sh", command.argv[-1]]
    return list(command.argv)


def _options(engine: "Engine", command: Command, request: Request) -> Iterator[str]:
    yield from ("--pull=never", "--init", "--entrypoint=", "--stop-timeout=0", *engine.user_options())
    yield f"--workdir={(command.cwd or Path()).resolve()}"
    # Under SELinux, the other way to the tree is to relabel the user's files.
    yield from ("--security-opt=label=disable", "--security-opt=no-new-privileges")
    if engine.name == "podman":
        yield from ("--http-proxy=false", "--env-host=false")
    shared = mounts(request, "container")
    for path in (it.resolve() for it in request.hidden):
        if any(path.is_relative_to(it.source) for it in shared):
            shared.append(Mount(Path(os.devnull), path, False))
    for mount in shared:
        fields = [
            "type=bind",
            f"src={mount.source}",
            f"dst={mount.target}",
            *(["ro"] if not mount.is_writable else []),
        ]
        # The value is a line of CSV.
        yield "--mount=" + ",".join('"{}"'.format(it.replace('"', '""')) for it in fields)
    if request.sandbox:
        limits = limits_of(request)
        yield from ("--network=none", "--read-only", "--tmpfs=/tmp:exec,mode=1777", "--cap-drop=ALL")
        for option, limit in (
            ("--memory", limits.memory_mib * MEBIBYTE),
            ("--pids-limit", limits.processes),
        ):
            if limit:
                yield f"{option}={limit}"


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
        return [f"--user={os.getuid()}:{os.getgid()}", *(["--userns=keep-id"] if keeps_id else [])]
