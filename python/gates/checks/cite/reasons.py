"""Why something went unchecked, in words."""

from gates.wording import count

# For each reason: what is counted, and what is said of it.
_WORDS = {
    "no-such-file": ("citation", "of a file that this repository does not have"),
    "untracked-file": ("citation", "of a file that git does not track"),
    "written-before-its-file": ("citation", "written before the cited file was committed"),
    "ambiguous-path": ("citation", "with a path that fits several files"),
    "no-owner": ("line number", "whose file is unclear"),
    "other-branch": ("link", "to another branch"),
    "other-project": (
        "link",
        "to a project that may be this one, which the config key urls would settle",
    ),
    "other-repository": ("citation", "of a commit in another repository"),
    "unclear-commit": ("citation", "of some other version of the code, but it is not clear which"),
    "unclear-number": ("citation", "whose number may be a count and not a line"),
    "absolute-path": ("citation", "with an absolute path, which may lead into another checkout"),
    "example": ("citation", "in quoted output, or given as an example"),
    "vendored": ("citation", "in vendored code, which speaks of its own project"),
    "migration": ("citation", "in a migration, which must not change once it is applied"),
    "in-git-lfs": ("citation or file", "whose text is in Git LFS, where gates does not read it"),
    "unknown-commit": ("citation", "of a commit or tag that this clone does not have"),
    "not-text": ("citation", "of a file that is not text"),
    "wordless": ("citation", "of lines that are blank or only punctuation, and may have moved"),
    "indistinct": ("citation", "of lines that look right today, but perhaps by chance"),
    "ignored": ("citation", "under an inline ignore"),
    "undated-archive": ("citation", "in an archive, from a commit that this clone does not have"),
    "unmerged-file": ("citation", "in or of a file that has merge conflicts"),
    "shallow-history": ("citation", "older than the history of this shallow clone"),
    "missing-object": ("citation or file", "for which this clone lacks git objects"),
    "submodule-absent": ("citation", "of a file that is, or may be, in a submodule that is not checked out"),
    "oversized-file": ("file", "too large to read"),
    "binary-file": ("file", "with a NUL byte"),
}


def counted(reason: str, number: int) -> str:
    """The reason's id comes last, since `--list` and JSON give only that."""
    noun, words = _WORDS[reason]
    return f"{count(number, noun, noun.replace(' or', 's or') + 's')} {words} ({reason})"
