import signal

from gates.pipeline.registry import open_workspace
from gates.runner import judge, verdict
from gates.runner.verdict import State
from gates.workspace.checkout import Changes, Checkout


# gates: pin never a forged pass
def test_a_run_passes_only_if_nothing_speaks_against_it():
    def judged(*verdicts, edited=(), interrupted_by=None, ignores_errors=False):
        steps = [{"name": f"s{n}", "verdict": it, "reason": "why"} for n, it in enumerate(verdicts)]
        return judge.run(
            steps, Changes(edited, [], []), interrupted_by=interrupted_by, ignores_errors=ignores_errors
        )

    assert judged(State.PASSED, State.PASSED) == ("passed", None)
    assert judged(State.PASSED, State.FAILED, State.NOT_RUN) == ("failed", "s1 (why)")
    assert judged(State.PASSED, State.NOT_APPLICABLE) == ("passed", None)
    assert judged(State.NOT_APPLICABLE) == ("not_applicable", "no step examined anything")
    assert judged() == ("not_applicable", "no step is affected")
    assert judged(State.FAILED, State.TIMED_OUT) == ("timed_out", "s1 (why)")
    assert judged(State.PASSED, State.NOT_RUN) == ("timed_out", "s1 (why)")
    assert judged(State.PASSED, State.SKIPPED) == ("skipped", "s1 (why)")
    assert judged(State.PASSED, interrupted_by=signal.SIGTERM) == ("interrupted", "got SIGTERM")
    assert judged(State.PASSED, ignores_errors=True) == (
        "skipped",
        "`make -i` ignores errors, so a failure could look like a pass; leave out -i",
    )
    assert judged(State.PASSED, edited=["a"]) == (
        "skipped",
        "a changed during the run, so its result is not recorded; run again, and first commit the change if a step made it",
    )


# gates: pin never a forged pass
def test_a_pass_counts_only_if_it_is_whole_and_of_this_checkout(repo):
    head = repo.commit({"data": "1\n"})
    with open_workspace(repo.root) as workspace:
        content = verdict.content_of(workspace, Checkout.read(repo.root))
        passed = {"state": State.PASSED, "complete": True, "changed": [], "head": head, "content": content}

        def objection(**changes):
            return verdict._objection(passed | changes, workspace)

        assert objection() is None
        assert objection(state=State.FAILED) == "the last run did not pass"
        assert objection(state=State.NOT_APPLICABLE) == "the last run examined nothing"
        assert objection(state=State.RUNNING) == "it is still running"
        assert objection(complete=False) == "it ran only some of the steps"
        earlier = [{"verdict": State.NOT_APPLICABLE}, {"verdict": State.PASSED}]
        assert objection(complete=False, missing=["unit"]) == "it ran only some of the steps"
        assert objection(complete=False, missing=[], state=State.NOT_APPLICABLE, kept=earlier) is None
        assert objection(state=State.NOT_APPLICABLE, kept=earlier[:1]) == "the last run examined nothing"
        assert objection(changed=["data"]) == "files were written while it ran: data"
        assert objection(head="0" * 40) == "it ran on another commit than HEAD"
        assert objection(content="other") == "files have changed since the last run; run `gates run` again"
