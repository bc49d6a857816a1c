"""Surveys of sources in memory."""

from textwrap import dedent

from gates.checks.totality.audit import Audit
from gates.languages.registries import reading
from tests.support import context_of

CODECS = 'CODECS = {"gzip": 0, "zstd": 1, "plain": 2}\n'
IMPORTS = "import pytest\nfrom pkg.codecs import *\n"


def surveyed(files):
    return reading.survey((path, dedent(text).encode()) for path, text in files.items())


def judged(files):
    context = context_of("totality")
    Audit(context, surveyed(files)).run()
    return context.outcome


def checked(tests, source=CODECS, **more):
    return judged({"pkg/codecs.py": source, "tests/test_it.py": IMPORTS + dedent(tests), **more})


def rules(outcome):
    return sorted(it.rule.removeprefix("totality/") for it in outcome.findings)


def missing(outcome):
    return [it.message.partition("but not ")[2] for it in outcome.findings if "sampled" in it.rule]
