"""Where CI can install gates from. It is never installed by name, which a stranger could register."""

import json
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gates.workspace import adoption, history


def of_this_installation() -> str | None:
    try:
        return source_in(metadata.distribution("gates-cli").read_text("direct_url.json") or "")
    except metadata.PackageNotFoundError:
        return None


def source_in(direct_url: str) -> str | None:
    """What pip or uv installed, as they record it (PEP 610), if CI could fetch it too."""
    try:
        origin = json.loads(direct_url)
        if "vcs_info" in origin:
            source = _of_commit(origin["url"], origin["vcs_info"]["commit_id"])
        elif "dir_info" in origin:
            published = history.published(Path(url2pathname(urlsplit(origin["url"]).path)))
            source = _of_commit(*published) if published else ""
        else:
            source = origin["url"]
        source += f"#subdirectory={origin['subdirectory']}" if origin.get("subdirectory") else ""
    except (ValueError, KeyError, TypeError):
        return None
    return source if adoption.SOURCE.accepts(source) else None


def _of_commit(address: str, commit: str) -> str:
    """Without credentials."""
    url = urlsplit(address if "://" in address else f"ssh://{address.replace(':', '/', 1)}")
    user = "git@" if url.scheme == "ssh" and url.username == "git" else ""
    return f"git+{url.scheme}://{user}{url.netloc.rpartition('@')[2]}{url.path}@{commit}"
