"""`gates schema`."""

import json
from typing import Annotated, Literal

import typer

from gates import report
from gates.pipeline import registry
from gates.report.json import JSON_SCHEMA
from gates.workspace import json_schema

# The newest draft that editors support in full.
_DIALECT = "http://json-schema.org/draft-07/schema#"


def schema(
    subject: Annotated[
        Literal["config", "report"],
        typer.Argument(help="`config` for gates.toml, `report` for a gate's `--format json`."),
    ],
) -> None:
    """Print the JSON Schema of the config or of the report."""
    described = JSON_SCHEMA
    if subject == "config":
        described = json_schema.of_config(registry.config_shape([*registry.BUILT_IN, *registry.plugins()]))
    report.write([json.dumps({"$schema": _DIALECT, **described}, indent=2)])
