"""The folders whose Markdown a site generator builds.

There a link may lead to a generated page, a translation's original or an anchor that only the generator makes. Each of
these generators checks the links of its own pages.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from gates.tools.discovery.tree import folder_of, join

CONFIGS = ("conf.py", "mkdocs.yml", "mkdocs.yaml", "docusaurus.config.*", "**/.vitepress/config.*")
_DOCS_DIR = re.compile(r"""(?m)^docs_dir:[ \t]*["']?([^"'#\r\n]+)""")


def folders(configs: Iterable[str], read: Callable[[str], str]) -> Iterator[str]:
    """`configs` are the paths that match `CONFIGS`."""
    for path in configs:
        folder, name = folder_of(path), path.rpartition("/")[2]
        if name == "conf.py":
            # Sphinx reads Markdown only through MyST.
            if "myst_" in read(path):
                yield folder
        elif name.startswith("mkdocs."):
            docs_dir = _DOCS_DIR.search(read(path))
            yield join(folder, docs_dir[1].strip() if docs_dir else "docs")
        elif name.startswith("docusaurus."):
            yield from (join(folder, pages) for pages in ("docs", "blog", "i18n", "src", "versioned_docs"))
        else:
            yield folder_of(folder)
