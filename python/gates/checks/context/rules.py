"""What `gates context` can report."""

from gates.api import Rule, Severity

NO_SOURCE = Rule(
    "context/no-source",
    Severity.ERROR,
    "Clients are configured, but there is no AGENTS.md for them to read.",
    "AGENTS.md at the root of the repository holds the instructions for every client. Write it, or rename a client's "
    "own file to it, and `git add` it. It may be a symlink to another tracked file.",
)
NOT_LOADED = Rule(
    "context/not-loaded",
    Severity.ERROR,
    "A client would not be given AGENTS.md.",
    "The client's file must import AGENTS.md, hold a marked copy of it, or be a symlink to it. An import may go through "
    "other files. It does not count inside code or an HTML comment, or with punctuation right after the file's name. "
    "Claude Code may use `.claude/CLAUDE.md` instead of `CLAUDE.md`. Gemini CLI reads the files that `context.fileName` in "
    "`.gemini/settings.json` names, if that is set. `gates context --fix` adds the import or the copy after what the file "
    "already says. If the file has exactly the words of today's AGENTS.md, the import or the marked "
    "copy takes the place of that text. `--fix` never writes through a symlink, or to a file that git does not track.",
)
STALE_COPY = Rule(
    "context/stale-copy",
    Severity.ERROR,
    "A client's copy of AGENTS.md is out of date.",
    "`gates context --fix` rewrites the text between `gates:begin` and `gates:end`, and nothing else. In the copy, "
    "relative links are changed to work from the copy's folder. Any `gates:` markers in AGENTS.md are left out.",
)
EDITED_COPY = Rule(
    "context/edited-copy",
    Severity.ERROR,
    "Somebody has edited a client's copy of AGENTS.md.",
    "`--fix` leaves it alone, so that the edit is not lost. Move what every client should know into AGENTS.md, and what "
    "is for this client alone to another part of its file. Then delete the copy, with its markers, and run "
    "`gates context --fix`. A file without markers counts as a copy if it repeats over half of the lines of AGENTS.md, "
    "not counting headings and code fences.",
)
UNFOLLOWED_IMPORT = Rule(
    "context/unfollowed-import",
    Severity.WARNING,
    "AGENTS.md imports a file that a client may never read.",
    "Claude Code and Gemini CLI replace `@path` with the text of that file. Copilot and Cursor cannot be relied on to do "
    "so. Move the text into AGENTS.md, or link to the file if an agent needs it only now and then. If AGENTS.md has "
    "nothing but imports, those clients get no instructions, which is reported as `context/not-loaded`.",
)
TOO_LONG = Rule(
    "context/too-long",
    Severity.ERROR,
    "A client would load more lines of instructions than `max-lines` allows.",
    "An agent is given these lines with every request, and follows long instructions less well. The count takes in "
    "AGENTS.md, the client's own file, and the tracked files that they import. It leaves out the lines that `--fix` "
    "adds. Move detail to pages that AGENTS.md only links to, or raise `max-lines` in [context]. The baseline records "
    "the count, and excuses the finding only while the count is no higher than that.",
)
BAD_AGENT = Rule(
    "context/bad-agent",
    Severity.ERROR,
    "An agent definition lacks a name or a description.",
    "Each Markdown file under `.agents/agents/` must start with front matter: YAML between two `---` lines, with a `name` "
    "and a `description`. List a file that defines no agent under `exclude` in [context]. Symlinks are followed, and "
    "patterns match the files that they lead to.",
)
ALL = (NO_SOURCE, NOT_LOADED, STALE_COPY, EDITED_COPY, UNFOLLOWED_IMPORT, TOO_LONG, BAD_AGENT)
