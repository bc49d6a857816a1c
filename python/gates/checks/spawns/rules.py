"""The rules of `gates spawns`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

UNSUPERVISED = Rule(
    "spawns/unsupervised",
    Severity.ERROR,
    "A process outlives the function that starts it, and nothing ends it if its parent is killed.",
    "Cleanup code does not run after KILL or an abort, and the orphan keeps its ports, locks and pipes. Have the "
    "kernel end it: the finding says how in its language. If it may stay as it is, `gates spawns --accept FILE "
    "--reason TEXT` pins the file's count. A count cannot tell which spawn is the new one, so a file that "
    "exceeds its pin has all of them reported.",
)
COUNT_DROPPED = Rule(
    "spawns/count-dropped",
    Severity.ERROR,
    "A file has fewer unsupervised spawns than are pinned, or is gone.",
    "The slack would let the next spawn in unseen. `gates spawns --accept FILE` lowers the pin, and needs no reason.",
)
UNPARSED = Rule(
    "spawns/unparsed",
    Severity.WARNING,
    "A file that may hold a spawn could not be read as code.",
    "It has a syntax error or syntax newer than the parser, is too large or too deeply nested, or is missing "
    "from a partial clone. It is counted as unchecked, and its pin is left alone. Mend it, or list it under "
    "`exclude` in [spawns].",
)
ALL = (UNSUPERVISED, COUNT_DROPPED, UNPARSED)
