"""The rules of `gates cite`, with the text that `gates explain` prints."""

from gates._core import Citation
from gates.outcome import Finding, Rule, Severity

# To the baseline, a citation that is wrong is the same finding whichever way it is wrong.
DRIFT = "cite/drift"
_ACCEPT = "If the citation is right as it stands, `gates cite --accept FILE:LINE` records that."
_GUESS = "`gates cite --fix --unsafe-fixes` applies a likely fix, which is a guess of high confidence."

MOVED = Rule(
    "cite/moved",
    Severity.ERROR,
    "The cited text is now at other lines, or in another file.",
    "gates found the text that the citation pointed at when it was written, and can prove that it is the "
    "same code. `gates cite --fix` rewrites the numbers, and the path if the code or its file has moved. A "
    "cited line that a formatter split is not reported while it starts on the same line; once it moves, the "
    "repair covers all of its new lines.\n\n"
    "The finding names the commit that broke the citation. If the text moved back and then away again, that "
    "is the commit of the second move.\n\n"
    "No repair is made, and the finding says why, if the numbers are approximate, or if the name beside the "
    "citation is not at the new place. Nor is one made if several numbers share one path, and only some of "
    "them need a new one. For example, a path is followed by `:10,40`, and only line 40 has gone to another "
    "file. Then write each number with its own path.",
    DRIFT,
)
RESIZED = Rule(
    "cite/resized",
    Severity.ERROR,
    "Both ends of a cited range were found, but it has grown or shrunk.",
    "Lines were added or removed inside the range, so only a reader can say whether it still fits the "
    "sentence. If it does, `gates cite --fix --resized` rewrites both ends.",
    DRIFT,
)
CHANGED = Rule(
    "cite/changed",
    Severity.ERROR,
    "The cited text was edited or deleted, or its file was deleted.",
    "The sentence may no longer be true, so plain `--fix` leaves it. Read it, and correct the numbers or "
    "the words; `gates cite --review` shows the old text beside the new. The commit in the finding is the "
    "one that deleted the text, or else the first whose edit was not undone. A deleted line counts as "
    "deleted even if the same text is written later, unless that is a revert, or brings back a cited "
    "definition with the same header. Some moves look just like new code, and are only guessed: one line "
    "that goes into another function, a block that is renamed and moved in one commit, and a common line "
    "whose neighbours both changed. A guess has high confidence if each edit kept the text similar and in "
    "its block, no other place fits better, and the name beside the citation, if there is one, is still "
    f"there. {_GUESS} {_ACCEPT}",
    DRIFT,
)
AMBIGUOUS = Rule(
    "cite/ambiguous",
    Severity.ERROR,
    "The cited text is no longer there, and gates cannot prove where it went.",
    "Tests, tables and configs repeat their lines, so finding the same text proves nothing, and plain "
    "`--fix` leaves the citation. The finding lists the places that fit. Choose one by hand, or with `gates "
    "cite --review`. The rule also reports numbers that may have been written for another version of the "
    "file. With the reason `stale-repair`, they look like a repair that was rebased or squashed afterwards, "
    "or they disagree with `.gates/anchors`. With `amended`, amending their commit moved the cited text. In "
    f"both cases the guess is the text that was cited before. {_GUESS} {_ACCEPT}",
    DRIFT,
)
INVALID = Rule(
    "cite/invalid",
    Severity.ERROR,
    "The citation could not have been right when it was written.",
    "Its range runs backwards, starts at line 0 or ends past the end of the file. Or its file had already "
    "been removed, or its path looks like a typo for a file in the same folder. Any other path that names "
    "no file is assumed to be another project's, and is counted as unchecked. The guess is the range turned "
    "round or cut to fit the file. It has high confidence only if the range overshot the file by at most 3 "
    f"lines or a quarter of its length. {_GUESS} {_ACCEPT}",
    DRIFT,
)
MISNAMED = Rule(
    "cite/misnamed",
    Severity.WARNING,
    "The citation's sentence describes another place in the file, and did from the start.",
    "When the citation was written, its lines had nothing to do with its sentence, while the name, the "
    "quotation or the unusual words in that sentence were plainly somewhere else in the file. Following "
    "such numbers would keep the mistake, so plain `--fix` leaves them. A name fits if it is in the cited "
    "lines, encloses them or is the definition that they document. It also fits within 8 lines of them (20 "
    "for an approximate number), unless the citation lands in the next definition. A named make target or "
    "just recipe must be cited by its header. A quotation fits in the cited lines or in the same statement. "
    "Nothing is reported if the lines have another name or unusual word from the sentence, or if the "
    "sentence says that the name is missing there or is to be added. The finding is an error if the cited "
    "text has moved or changed too, or if a table row gives a signature that is defined over 8 lines away. "
    "The guess has high confidence if the numbers were right for that name in a recent version of the file. "
    f"{_GUESS} {_ACCEPT}",
    DRIFT,
)
NO_SUCH_NAME = Rule(
    "cite/no-such-name",
    Severity.WARNING,
    "A name, or the heading that a link leads to, is no longer defined where the text says.",
    "It applies to `path::Name`, to a name that a sentence says is in a file, to a link to a Markdown "
    "heading, and to a name in backticks without a path. The last must look like code, so a plain word "
    "needs `()`. The project's own source must have defined it when the sentence was written; tests and "
    "examples count only for the names of test functions. If a sentence puts a name in a file that never "
    "defined it, only the path is checked. `gates cite --fix` follows a definition if one commit moved it "
    "to one other file, with the same name, the same scope and much the same code. It leaves the path if "
    f"another name in the sentence stayed behind. A renamed definition or heading is a guess. {_GUESS}",
)
REMOVED_NAME = Rule(
    "cite/removed-name",
    Severity.OFF,
    "A page mentions a name, without a path or `()`, that this project no longer defines.",
    "It is off because such a name has often only moved to another project, or stands in a page about the "
    "past. While it is off, those names are counted as unchecked. Switch it on to review their sentences. A "
    "name in a comment, a call, and a name that was renamed are reported as `cite/no-such-name`.",
)
NO_SUCH_PATH = Rule(
    "cite/no-such-path",
    Severity.WARNING,
    "A path or a link led to a file or a folder when it was written, and leads nowhere now.",
    "`gates cite --fix` follows a renamed file or a moved folder, and mends the links of a page that has "
    "moved. Otherwise, correct the sentence. A path that never existed or was already gone is not reported, "
    "nor is one that git now ignores, or a bare name that every project has, such as `main.py`. A link is "
    "read as a browser would, or as Docusaurus would if the project uses that. Any other path may start at "
    "the page's folder or at one above, or may be just the end of a tracked path. A rename is proved if the "
    "file kept 70% of its lines of code, or 40% and its name. It takes 90% for a config file that moved "
    "alone, or a file whose neighbours were deleted. A folder has moved if the commit that emptied it took "
    f"most of its files to one new folder. Anything less is a guess. {_GUESS}",
)
NO_SUCH_COMMAND = Rule(
    "cite/no-such-command",
    Severity.WARNING,
    "A command uses a make target, just recipe or package script that is gone.",
    "It existed when the command was written, so whoever follows the page now gets an error. Correct the "
    "command, or bring the target back. gates reads `make`, `just`, `npm run`, `pnpm` and `yarn` in "
    "backticks and shell blocks, with `cd` and options such as `-C`, and runs nothing. It looks for the "
    "target in the page's folder and in those above. The command is counted as unchecked if the Makefile "
    "cannot be read well enough, if a pattern rule may build the target, or if a dependency may bring a "
    "program of that name. The script in `./build.sh` or `python gen.py` is checked as a path, unless a "
    "`cd` comes before it.",
)
STALE_INCLUDE = Rule(
    "cite/stale-include",
    Severity.WARNING,
    "The line range of a documentation tool's include now shows other code.",
    "The built page shows its readers other code than its author chose. `gates cite --fix` repairs a proved "
    "move, and with `--resized` a range that grew or shrank. Lines that were edited in place are not "
    "reported if the tool shows them, since the page is then up to date. Numbers are counted as each tool "
    "counts them: docutils counts from 0 and leaves the last line out, `f.rs:3` is one line in mdBook but "
    "runs to the end of the file in MkDocs, and Sphinx counts highlights within the lines that it shows. "
    "A range with an open end is repaired only if no code has crossed between the part that is "
    "shown and the rest. A range is counted as unchecked if it counts within an excerpt (as after Sphinx's "
    "`:pyobject:`), if it ended past the end of the file, or if its page is in a folder of tests. An "
    f"include without a range is checked as a path. {_GUESS} {_ACCEPT}",
    DRIFT,
)
STALE_QUOTE = Rule(
    "cite/stale-quote",
    Severity.WARNING,
    "A code block matched the file that it names when it was written, and no longer does.",
    "Comments, line breaks, indentation (in Python and YAML too) and kinds of quotes are ignored, and `...` "
    "or `// snip` stands for any code. A block that never matched is assumed to be a sketch, and is not "
    "checked. One that names a file which the reader may have too, such as `pyproject.toml`, is counted as "
    "unchecked once it differs. `gates cite --fix --unsafe-fixes` refreshes a block that was an exact copy, "
    "if the new lines are proved or are a guess of high confidence. Update any other by hand.",
)
DEFINITION_EDITED = Rule(
    "cite/definition-edited",
    Severity.OFF,
    "A definition that is cited by file and name was edited after the sentence was written.",
    "A name stays valid whatever happens to its code, so this rule lists the sentences to reread. Changes "
    "of layout and comments do not count. `gates cite --accept FILE:LINE` records in `.gates/definitions` "
    "that one was reread, until the code changes again. `gates cite --since main` lists those that a branch "
    "affects.",
)
FIGURE = Rule(
    "cite/figure",
    Severity.ERROR,
    "A figure is not in the document that is given as its source, or that document is gone.",
    "It applies to a decimal with a unit, in a paragraph that gives a document of the repository as its "
    "source with a word such as 'see', 'per', 'from' or 'says'. A figure in the document that rounds to it "
    "will do. Integers are not checked, since they are often the writer's own arithmetic. Correct the "
    "figure, or record the measurement in the document.",
)
SUBMODULE_DRIFT = Rule(
    "cite/submodule-drift",
    Severity.ERROR,
    "A submodule's checkout is not the commit that the repository records.",
    "Citations into a submodule are checked against the commit that is staged for it, so a reader of the "
    "checkout sees other lines. Run `git submodule update`. Or, if you meant to update the submodule, `git "
    "add` it and run `gates cite --fix`.",
)
UNRECORDED = Rule(
    "cite/unrecorded",
    Severity.ERROR,
    "With `[cite] record = true`, a correct citation is not in `.gates/anchors` yet.",
    "A record stores hashes of the cited text. Without one, a rebase, a squash or a shallow clone can lose "
    "what the citation pointed at. Run `gates cite --fix`, and commit `.gates/anchors`. It never records a "
    "citation that has a finding. A repair leaves the record as it is, so that branches do not conflict in "
    "it, unless the path or the code around the cited text has changed, the citation is an item of a list, "
    "or another citation on the page has the same words around it.",
)
UNUSED_RECORD = Rule(
    "cite/unused-record",
    Severity.WARNING,
    "A record in `.gates/anchors` belongs to no citation.",
    "Its citation was deleted or renumbered by hand. `gates cite --fix` removes it.",
)
UNUSED_IGNORE = Rule(
    "cite/unused-ignore",
    Severity.WARNING,
    "A `gates: ignore` comment or a pattern in the config exempts nothing.",
    "It would hide a later fault without anybody having decided so. Remove it.",
)
BAD_IGNORE = Rule(
    "cite/bad-ignore",
    Severity.ERROR,
    "A `gates: ignore` comment has no reason, or its block is not closed.",
    "It exempts nothing until it is mended. Write the reason after `ignore`, and close each `ignore-start` "
    "with an `ignore-end`.",
)
EDITED = Rule(
    "cite/edited",
    Severity.OFF,
    "Lines inside a cited range were edited, though its first and last are intact.",
    "Turn it on where the prose describes the code closely. While it is off, the summary counts such "
    f"ranges. {_ACCEPT}",
)
UNNAMED = Rule(
    "cite/unnamed",
    Severity.OFF,
    "A citation does not name the code at its lines, or its file is unclear.",
    "History shows that a citation still points at the same text, but only a name shows that it was ever "
    "right. Set the rule to `error` to refuse bare line numbers. `gates cite --new PATH:LINE` prints a "
    "citation with its name, and `path::Name` needs no numbers at all.",
)

# The rule for each part of a reference that can fail.
OF_FAULT = {
    "path": NO_SUCH_PATH,
    "name": NO_SUCH_NAME,
    "removed-name": REMOVED_NAME,
    "heading": NO_SUCH_NAME,
    "command": NO_SUCH_COMMAND,
    "quotation": STALE_QUOTE,
}
# The rules whose findings can carry a guess at some lines.
GUESSABLE = frozenset(rule.id for rule in (CHANGED, AMBIGUOUS, INVALID, MISNAMED))

ALL = (
    *(MOVED, RESIZED, CHANGED, AMBIGUOUS, INVALID, MISNAMED, NO_SUCH_NAME, FIGURE, SUBMODULE_DRIFT),
    *(NO_SUCH_PATH, NO_SUCH_COMMAND, STALE_INCLUDE, STALE_QUOTE),
    *(UNRECORDED, UNUSED_RECORD, UNUSED_IGNORE, BAD_IGNORE, EDITED, DEFINITION_EDITED, REMOVED_NAME, UNNAMED),
)


def by_status(finding: Finding) -> str:
    """The id of its rule. For an include or a moved definition, that of a plain citation with the same status."""
    status = finding.source.status if isinstance(finding.source, Citation) else None
    return (
        f"cite/{status}" if status and finding.rule in (STALE_INCLUDE.id, NO_SUCH_NAME.id) else finding.rule
    )
