"""The rules of `gates run --check-workflow`, with the text that `gates explain` prints."""

from gates.outcome import Rule, Severity

NOT_RUN = Rule(
    "workflow/not-run",
    Severity.ERROR,
    "No GitHub workflow runs this step.",
    "A green tick says nothing about a step that CI never starts. Add `gates run STEP` to a workflow, or "
    "put the step in a group that one runs. If it is meant for developers' machines only, baseline the finding.",
)
STANDS_DOWN = Rule(
    "workflow/stands-down",
    Severity.ERROR,
    "This step runs only where CI can leave it out, or let it fail, and still show green.",
    "GitHub counts a skipped job as a success. A path filter, an `if:`, `continue-on-error`, `|| true` or a "
    "pipe without pipefail each allow a green tick for a step that did not pass. Remove the one that the "
    "finding names, or run the step once more in a job that has none.",
)
UNKNOWN_STEP = Rule(
    "workflow/unknown-step",
    Severity.ERROR,
    "A workflow asks `gates run` for a step or group that does not exist.",
    "That command runs nothing and fails, which nobody sees until its job runs. Correct the name, or add the step.",
)
ALL = (NOT_RUN, STANDS_DOWN, UNKNOWN_STEP)
