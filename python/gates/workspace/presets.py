"""`preset = "…"`: one table that stands for an ecosystem's locked fetch, audit, test and lint."""

from collections.abc import Mapping
from typing import Any

Table = Mapping[str, Any]


def _preset(tool: str, fetch: str, audit: Table, test: Table, lint: str) -> dict[str, Table]:
    steps: dict[str, Table] = {"fetch": {"run": fetch}, "audit": audit, "test": test, "lint": {"run": lint}}
    return {name: {"requires": [tool], **table} for name, table in steps.items()}


def _vulns(scanner: str, *programs: str) -> Table:
    return {"gate": f"vulns {scanner}", "requires": list(programs)}


PRESETS = {
    "python": _preset(
        "uv",
        "uv sync --locked",
        _vulns("pip-audit", "uv", "pip-audit"),
        {"run": "uv run --locked pytest", "tests": "pytest"},
        "uv run --locked ruff check",
    ),
    "go": _preset(
        "go",
        "go mod download\ngo mod verify",
        _vulns("govulncheck", "go", "govulncheck"),
        {"run": "go test ./...", "tests": "go"},
        "go vet ./...",
    ),
    "cargo": _preset(
        "cargo",
        "cargo fetch --locked",
        _vulns("cargo-audit", "cargo", "cargo-audit"),
        {"run": "cargo test --workspace --locked --no-fail-fast", "tests": "cargo"},
        "cargo clippy --workspace --all-targets --locked -- --deny warnings",
    ),
    "node": _preset(
        "npm", "npm ci --ignore-scripts", _vulns("npm-audit", "npm"), {"run": "npm test"}, "npm run lint"
    ),
}


def expanded(tables: Mapping[str, Table]) -> tuple[dict[str, Table], dict[str, list[str]]]:
    """The steps, and a group for each preset. A step that the config has itself takes the place of the preset's."""
    steps: dict[str, Table] = {}
    groups = {}
    for name, table in tables.items():
        if "preset" not in table:
            steps.setdefault(name, table)
            continue
        shared = {key: value for key, value in table.items() if key != "preset"}
        groups[name] = [f"{name}:{part}" for part in PRESETS[table["preset"]]]
        for step, own in zip(groups[name], PRESETS[table["preset"]].values(), strict=True):
            needs = [*shared.get("needs", ()), *groups[name][:1] * (step != groups[name][0])]
            requires = [*own["requires"], *shared.get("requires", ())]
            if step in tables:
                steps[step] = {**shared, "needs": needs, **tables[step]}
            else:
                steps[step] = {**own, **shared, "needs": needs, "requires": requires}
    return steps, groups
