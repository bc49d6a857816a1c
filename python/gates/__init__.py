"""Checks the claims behind a green tick. These names are the whole public API."""

from gates._core import __version__
from gates.checks.api import cite
from gates.errors import GatesError
from gates.outcome import Finding, Outcome, Severity, Verdict

__all__ = ["Finding", "GatesError", "Outcome", "Severity", "Verdict", "__version__", "cite"]
