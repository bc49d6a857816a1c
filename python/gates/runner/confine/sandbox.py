"""A step under bubblewrap: no network, a read-only system, and limits."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import gates
from gates.errors import GatesError
from gates.process.command import Command, find_program
from gates.runner.confine.common import (
    CACHE,
    MEBIBYTE,
    Confined,
    Limits,
    Request,
    ask,
    limits_of,
    mounts,
    own_variables,
)
from gates.workspace.repo import here

PROBE_SECONDS = 60
# Services keep their sockets in these, and a read-only mount does not stop a connection.
_PRIVATE = tuple(map(Path, ("/tmp", "/var/tmp", "/run")))
_VARIABLES = {
    "TMPDIR": "/tmp",
    "XDG_CACHE_HOME": str(CACHE),
    "GOCACHE": f"{CACHE}/go-build",
    "npm_config_cache": f"{CACHE}/npm",
}


def sandboxed(command: Command, request: Request) -> Confined:
    if sys.platform != "linux":
        raise GatesError("the sandbox needs Linux; give the step a `container`, or run without --sandbox")
    limits = limits_of(request)
    prefix = [
        _program("bwrap", "bubblewrap"),
        # A new session keeps it from typing into our terminal, and without capabilities root cannot remount.
        *("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
        *_file_system(command, request, limits),
        *("--chdir", str(command.cwd or here())),
    ]
    # The step's variables, such as LD_PRELOAD, must not act on bwrap itself, which starts outside.
    for name, value in (_VARIABLES | own_variables(command, request)).items():
        prefix += ["--setenv", name, value]
    env = {name: value for name, value in os.environ.items() if name in command.env}
    prefix += ["--", _program("prlimit", "util-linux"), *_limit_options(limits), "--"]
    # bwrap exits with 1 for a failure of its own, as a step may.
    probe = ask(Command([*prefix, "/bin/sh", "-c", ":"], env, timeout=PROBE_SECONDS))
    if not probe.ending.succeeded:
        raise GatesError(
            f"the sandbox cannot start ({probe.complaint()}); it needs bubblewrap 0.8 or later, "
            "and a system that allows user namespaces"
        )
    return Confined(command._replace(argv=[*prefix, *command.argv], env=env), {"kind": "sandbox"})


def _program(name: str, package: str) -> str:
    if found := find_program(name, os.environ):
        return found
    raise GatesError(f"the sandbox cannot start, since `{name}` is not on PATH; install {package}")


def _file_system(command: Command, request: Request, limits: Limits) -> Iterator[str]:
    yield from ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
    size = ["--size", str(limits.memory_mib * MEBIBYTE)] if limits.memory_mib else []
    for folder in (*_PRIVATE, Path("/dev/shm")):
        if folder.is_dir() and not folder.is_symlink():
            yield from (*size, "--tmpfs", str(folder))
    for mount in mounts(request, "sandbox", list(_covered_tools(command))):
        yield from ("--bind" if mount.is_writable else "--ro-bind", str(mount.source), str(mount.target))
    for path in (it.resolve() for it in request.hidden if it.exists()):
        yield from ("--tmpfs", str(path)) if path.is_dir() else ("--ro-bind", os.devnull, str(path))


def _covered_tools(command: Command) -> Iterator[Path]:
    """Installations that the private folders would hide, such as a virtual environment in /tmp."""
    on_path = [Path(it) for it in os.get_exec_path(command.env)]
    linked = [it.resolve().parent for folder in filter(_is_covered, on_path) for it in folder.glob("*")]
    ours = [Path(sys.prefix), Path(sys.base_prefix), Path(gates.__file__).parents[1]]
    for folder in filter(_is_covered, {*on_path, *linked, *ours}):
        yield folder.parent if folder.name == "bin" and _is_covered(folder.parent) else folder


def _is_covered(path: Path) -> bool:
    return any(it in path.parents for it in _PRIVATE)


def _limit_options(limits: Limits) -> Iterator[str]:
    import resource

    yield "--core=0"
    # Data and not address space, of which Go, Node and Java reserve far more than they use.
    for option, kind, wanted in (
        ("data", resource.RLIMIT_DATA, limits.memory_mib * MEBIBYTE),
        ("fsize", resource.RLIMIT_FSIZE, limits.file_mib * MEBIBYTE),
        ("nproc", resource.RLIMIT_NPROC, limits.processes),
    ):
        if wanted:
            ceiling = resource.getrlimit(kind)[1]
            yield f"--{option}={wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)}"
