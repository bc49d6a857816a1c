"""Checks the claims behind a green tick. These names are the whole public API."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gates._core import __version__
    from gates.errors import GatesError
    from gates.outcome import Finding, Outcome, Severity, Verdict
    from gates.pipeline.functions import cite
    from gates.process.tethered import spawn_supervised

__all__ = [
    "Finding",
    "GatesError",
    "Outcome",
    "Severity",
    "Verdict",
    "__version__",
    "cite",
    "spawn_supervised",
]

# For `pytest -p gates`.
pytest_plugins = ["_gates_pytest"]

# Every command imports this module, and pytest does too, so each name is loaded on first use.
_HOMES = {
    "__version__": "_core",
    "cite": "pipeline.functions",
    "GatesError": "errors",
    "spawn_supervised": "process.tethered",
    **dict.fromkeys(("Finding", "Outcome", "Severity", "Verdict"), "outcome"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'gates' has no attribute {name!r}")
        return getattr(import_module(f"gates.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
