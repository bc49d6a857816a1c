"""`gates receipt`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gates import report
from gates.cli import options
from gates.errors import GatesError
from gates.report.terminal import printable
from gates.wording import some
from gates.workspace.repo import Repo, here

# The rest is imported on demand, so that --help works without the extra.
if TYPE_CHECKING:
    from gates.runner.receipts.verifying import Verification

receipt = typer.Typer(
    help="Make a signing key, or check what `gates run --sign` signed.", no_args_is_help=True
)


@receipt.command()
def keygen(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="Where to write it, outside the repository.")],
) -> None:
    """Write a new Ed25519 key to PATH, and its public half to PATH.pub."""
    from gates.runner.receipts import keys

    roots = []
    with suppress(GatesError):
        roots.append(Repo.open(here()).root)
    keys.refuse_inside(path, roots)
    public = keys.generate(path)
    report.write(
        [
            printable(f"wrote {path} and {path}.pub ({public.fingerprint}). To trust it, add to gates.toml:"),
            "",
            "[receipt]",
            f'public-keys = ["{public.line}"]',
        ]
    )


@receipt.command()
def verify(
    revision: Annotated[
        str, typer.Argument(metavar="[REV]", help="The commit whose receipt is checked.")
    ] = "HEAD",
    public_key: Annotated[
        Path | None,
        typer.Option(
            "--public-key", metavar="FILE", help="Trust this Ed25519 key, given as an OpenSSH line or as PEM."
        ),
    ] = None,
    base: Annotated[
        str | None,
        typer.Option(
            "--base",
            metavar="REV",
            help="Trust the keys that the config lists at this revision. It must not contain the commit that is checked, "
            "and in a shallow clone it must be an ancestor of it.",
        ),
    ] = None,
    file: Annotated[
        Path | None,
        typer.Option(
            "--receipt",
            metavar="FILE",
            help="Read the receipt from this file instead of the commit's git note.",
        ),
    ] = None,
    layout: options.TextOrJson = "text",
) -> None:
    """Exit with 0 only if a trusted key has signed that every step passed on the commit."""
    from gates.runner.receipts import keys, verifying

    repo = Repo.open(here())
    commit = verifying.resolve(repo, revision)
    if public_key and base is None:
        trusted, changed_steps = [keys.read_public(public_key)], None
    elif base and public_key is None:
        trusted, changed_steps = verifying.Base.read(repo, base, commit)
    else:
        raise GatesError("say which keys to trust: give either --public-key FILE or --base REV")
    found = verifying.verify(repo.root, commit, trusted, file)
    if layout == "json":
        report.write([_json(found, changed_steps)])
    else:
        report.write(map(printable, _text(found, changed_steps)))
    raise typer.Exit(0 if found.receipts else 1)


def _json(found: "Verification", changed_steps: list[str] | None) -> str:
    return json.dumps(
        {
            "schema": 1,
            "verdict": "passed" if found.receipts else "failed",
            "commit": found.commit,
            "receipts": [{"key": it.key, "statement": it.statement} for it in found.receipts],
            "refusals": [it._asdict() for it in found.refusals],
            "changed_steps": changed_steps,
        }
    )


def _text(found: "Verification", changed_steps: list[str] | None) -> list[str]:
    name = found.commit[:12]
    if not found.receipts:
        return [f"receipt: {name} is refused", *(f"  {it.reason}: {it.message}" for it in found.refusals)]
    lines = [f"receipt: {name} is verified"]
    for key, _, (headline, *steps) in found.receipts:
        lines += [f"  {key}: {headline}", *(f"  {step}" for step in steps)]
    if changed_steps:
        lines.append(f"warning: the commit changes or removes steps that the base has: {some(changed_steps)}")
    return lines
