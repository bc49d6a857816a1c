"""`gates determinism`: a build gives the same bytes wherever, whenever and by whomever it is run.

A `trial` has the `builder` run a build in two `copies` of the tree, under different `variations`. It compares the
`outputs`, has `explain` name the first difference, and looks through their `contents` for what belongs to this machine.
What both builds share, the machine's name and the day, is found by `surroundings`.
"""

import gzip
from functools import partial
from typing import Annotated, NamedTuple

from gates.api import Argument, Context, Example, Gate, GatesError, Option, Rule
from gates.checks.determinism import builds, outputs, rules
from gates.checks.determinism.builder import Builder
from gates.checks.determinism.builds import Build, Selector
from gates.checks.determinism.contents import Survey
from gates.checks.determinism.outputs import FILE, Output
from gates.checks.determinism.trial import Trial
from gates.options import TIMEOUT
from gates.process.command import TIMED_OUT
from gates.wording import count
from gates.workspace.scratch import scratch_area


class Options(NamedTuple):
    words: Annotated[
        list[str] | None,
        Argument(
            "Builds named in the config (all by default), or a command to run.", "[NAME...] | -- COMMAND..."
        ),
    ] = None
    output: Annotated[
        list[str] | None, Option("A file, folder or pattern that COMMAND writes; repeatable.", "PATH")
    ] = None
    timeout: Annotated[float | None, TIMEOUT] = None
    no_reruns: Annotated[
        bool, Option("Build only twice, without the reruns that find the cause of a difference.")
    ] = False


Determinism = Context[builds.Settings, Options]


def check(context: Determinism) -> None:
    trials, outcome = [], context.outcome
    for build in _chosen(context):
        with scratch_area(context.repo.root) as area:
            trials.append(
                Trial(Builder(build, context.repo, area, partial(context.console.step, 0, 0)), context)
            )
            trials[-1].run(area.name, reruns=not context.options.no_reruns)
    # No severity and no baseline can make a pass of this.
    if idle := sum(not it.examined for it in trials):
        context.skip(f"{count(idle, 'build')} gave nothing to compare")
    context.if_nothing_examined(
        "no build is configured; add [determinism.builds.NAME], or give `--output PATH -- COMMAND`"
    )
    # Each run may choose other builds.
    context.unseen.append(lambda _: True)
    outcome.notes = list(dict.fromkeys(outcome.notes))
    outcome.details["builds"] = [it.details() for it in trials]
    outcome.display.explains_unchecked = True
    outcome.display.exit_code = TIMED_OUT if any(it.timed_out for it in trials) else None


def _chosen(context: Determinism) -> list[Build]:
    words, typed, timeout, _ = context.options
    if not typed:
        chosen = builds.configured(context.config, words or ())
    elif not (words and words[0]):
        raise GatesError("--output goes with a command; give `--output PATH -- COMMAND`")
    elif all(map(builds.OUTPUT.accepts, paths := [context.repo.relative(it) for it in typed])):
        chosen = [Build("", words, paths, context.repo.relative("."))]
    else:
        raise GatesError("--output cannot be the whole tree or .git; name what the command writes")
    return chosen if timeout is None else [build._replace(timeout=timeout) for build in chosen]


def _canary(context: Determinism) -> list[Rule]:
    """Outputs that differ in an ignored field, in order and in layout; and one that holds what it must not."""
    sound = b'{"run": 1, "items": ["B", "a"], "id": "2608311502474022"}'
    faulty = b'{"items": ["a", "B"], "at": "2020-01-02T03:04:05Z", "in": "canary-area/first"}'
    variants = (
        sound,
        sound.replace(b": 1,", b": 22,"),
        sound.replace(b'"B", "a"', b'"a", "B"'),
        sound.replace(b", ", b","),
    )
    first, *others = (
        outputs.digests({"out": Output(FILE, it)}, [Selector.parse("out#/run")]) for it in variants
    )
    for path in (path for other in others for path in outputs.differing(first, other)):
        context.report(rules.DIFFERS, path, None, "", "", subject="")
    build = Build("", "", ["out"], manifests=[Selector.parse("out")], ordered=[Selector.parse("out#/items")])
    for data in (sound, faulty):
        Survey(context, build, "canary-area", ()).take({"out": Output(FILE, gzip.compress(data))})
    return [rules.DIFFERS, rules.DIFFERS, rules.BUILD_PATH, rules.TIMESTAMP, rules.UNSORTED]


GATE = Gate(
    name="determinism",
    summary="Build twice under different conditions, and report what differs and why.",
    rules=rules.ALL,
    check=check,
    settings=builds.Settings,
    options=Options,
    executes=True,
    canary=_canary,
    examples=[
        Example(
            "a build that records its umask is reported, and its twin is not",
            sound={
                "gates.toml": '[determinism.builds.a]\nrun = "sh build"\noutputs = ["out"]\n',
                "build": "echo same > out\n",
            },
            faulty={"build": "umask > out\n"},
            arguments=["--no-reruns"],
            reports=[rules.DIFFERS],
        )
    ],
)
