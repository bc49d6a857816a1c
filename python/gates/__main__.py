import sys

# `python -m` puts the current folder first, where a repository's `typer.py` would be run in place of ours.
if not sys.flags.safe_path:
    del sys.path[0]

from gates.cli import main

main()
