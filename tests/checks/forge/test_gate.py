import random
import re
from copy import deepcopy

import pytest

from gates.checks.forge import sync
from gates.errors import GatesError
from gates.tools.github import drift
from tests.checks.forge.github import PLAIN, REVIEWS
from tests.support import PROJECT

(EXAMPLE,) = re.findall(r"(?s)```toml\n(.*?)```", (PROJECT / "docs/forge.md").read_text())
FULL = EXAMPLE.split("\n", 2)[2]
GUARD = "[forge.protection]\nno_deletion = true\nrequired_reviews = 1\n"
CLASSIC = {"enforce_admins": {"url": "u", "enabled": True}, "allow_deletions": {"enabled": False}}


def reviews(number, **more):
    parameters = dict.fromkeys(REVIEWS, False) | {"required_approving_review_count": number} | more
    return {"type": "pull_request", "parameters": parameters}


def found(outcome):
    return outcome.verdict, [it.rule.removeprefix("forge/") for it in outcome.findings]


def test_plan_then_sync(github, forge):
    assert set(found(forge(FULL))[1]) == {"unprotected", "label-drift", "metadata-drift"}
    shown = forge(FULL, remote=False)
    assert (shown.verdict, github.writes) == ("failed", [])
    assert found(forge(FULL, remote=True)) == ("passed", [])
    sent = [(method, path, body) for method, path, _, body in github.requests if method != "GET"]
    assert sent == [(it["method"], f"/api/v3{it['path']}", it["body"]) for it in shown.details["writes"]]
    assert forge(FULL, remote=True).details["writes"] == []


def test_the_union_is_what_counts(github, forge):
    github.classic = CLASSIC
    organisation = github.add_ruleset("gates", [reviews(2)], ["~ALL"], source_type="Organization")
    assert (forge(GUARD, remote=True).verdict, github.writes) == ("passed", [])
    organisation["enforcement"] = "evaluate"
    assert found(forge(GUARD)) == ("failed", ["unprotected"])
    forge(GUARD, remote=True)
    assert github.writes == [("POST", "/api/v3/repos/acme/app/rulesets")]


def test_bypass_lists(github, forge):
    off = {"dismiss_stale_reviews": False, "require_code_owner_reviews": False}
    github.classic = {"required_pull_request_reviews": {"required_approving_review_count": 1, **off}}
    team = {"actor_id": 5, "actor_type": "Team", "bypass_mode": "always"}
    github.add_ruleset("open", ["deletion"], bypass_actors=[team])
    assert [it.message.split("exempts ")[1] for it in forge(GUARD).findings] == ["Team 5", "administrators"]
    del github.rulesets[0]["bypass_actors"]
    assert (forge(GUARD).verdict, forge(GUARD).unchecked) == ("skipped", {"unknown-bypass": 1})


@pytest.mark.parametrize(("mode", "deletion"), [("pull_request", "enforced"), ("exempt", "bypassable")])
def test_an_exemption_for_pull_requests_opens_no_deletion(github, forge, mode, deletion):
    team = {"actor_id": 5, "actor_type": "Team", "bypass_mode": mode}
    github.add_ruleset("open", ["deletion", reviews(1)], bypass_actors=[team])
    assert [it["state"] for it in forge(GUARD).details["protection"]] == [deletion, "bypassable"]


def test_classic_protection_that_is_disabled_is_absent(github, forge):
    github.without_classic = "Branch protection has been disabled on this repository."
    github.add_ruleset("other", ["deletion"])
    assert found(forge(GUARD, remote=True)) == ("passed", [])


def test_a_plan_without_protection_is_drift(github, forge):
    github.is_in_plan = False
    outcome = forge(GUARD)
    assert (found(outcome), outcome.unchecked) == (("failed", ["unprotected"] * 2), {})
    assert "plan" in outcome.notes[0]
    with pytest.raises(GatesError, match=r"Upgrade to GitHub Pro.*upgrade the plan"):
        forge(GUARD, remote=True)
    assert github.writes == []


def test_a_kept_waiver_is_not_called_stricter(github, forge):
    checks = {"required_status_checks": [], "strict_required_status_checks_policy": False}
    parameters = checks | {"do_not_enforce_on_create": True}
    github.add_ruleset("gates", [{"type": "required_status_checks", "parameters": parameters}])
    assert (
        "the ruleset `gates` keeps the laxer `do_not_enforce_on_create = true`, which [forge] does not ask for"
        in forge(FULL, remote=True).notes
    )


def test_unreadable_protection_is_neither_pass_nor_drift(github, forge):
    github.is_admin = False
    assert found(forge(GUARD)) == ("failed", ["unprotected"] * 2)
    github.classic = CLASSIC
    assert (*found(forge(GUARD)), forge(GUARD).unchecked) == ("skipped", [], {"unreadable-protection": 2})
    with pytest.raises(GatesError, match="Nothing was written"):
        forge(FULL, remote=True)
    assert github.writes == []


@pytest.mark.parametrize("seed", range(10))
def test_sync_never_narrows_and_converges(github, forge, seed):
    pick = random.Random(seed)
    approvals = pick.randrange(4)
    checks = {"required_status_checks": [{"context": "old", "integration_id": 9}]}
    rules = [
        *pick.sample(PLAIN[:3], pick.randrange(4)),
        reviews(approvals, require_last_push_approval=True, allowed_merge_methods=["squash"]),
        {
            "type": "required_status_checks",
            "parameters": checks | {"strict_required_status_checks_policy": True},
        },
    ]
    enforcement = pick.choice(["active", "disabled"])
    own = github.add_ruleset("gates", rules, ["refs/heads/lts"], ["refs/heads/main"], enforcement=enforcement)
    before = deepcopy(own)
    notes = " ".join(forge(FULL, remote=True).notes)
    assert forge(FULL).verdict == "passed"
    assert own["conditions"]["ref_name"] == {"include": ["refs/heads/lts", "refs/heads/main"], "exclude": []}
    before["rules"][-2]["parameters"].update(
        required_approving_review_count=max(approvals, 1),
        require_code_owner_review=True,
        dismiss_stale_reviews_on_push=True,
    )
    assert sync.holds(own["rules"], before["rules"])
    assert all(it in notes for it in ("refs/heads/lts", "`old`", "require_last_push_approval"))
    assert ("review_count" in notes) == (approvals > 1)


def test_a_branch_that_is_not_pushed_is_named(forge):
    outcome = forge(f'{GUARD}branches = ["main", "lts/1"]', remote=True)
    assert (outcome.verdict, outcome.examined, outcome.notes) == (
        "passed",
        4,
        ["GitHub has no branch `lts/1` yet"],
    )


def test_without_a_token_classic_protection_is_unknown(github, forge, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    github.classic, github.script = CLASSIC, [None, None, (401, {"message": "Requires authentication"}, {})]
    assert forge(GUARD).unchecked == {"unreadable-protection": 2}


def test_classic_protection_alone_can_pass(github, forge):
    github.classic = CLASSIC | {
        "allow_force_pushes": {"enabled": False},
        "required_signatures": {"url": "u", "enabled": True},
        "required_linear_history": {"enabled": True},
        "required_status_checks": {"contexts": [], "checks": [{"context": "test", "app_id": None}]},
        "required_pull_request_reviews": {
            "required_approving_review_count": 2,
            "dismiss_stale_reviews": True,
            "require_code_owner_reviews": True,
        },
    }
    assert {it["state"] for it in forge(FULL).details["protection"]} == {"enforced"}
    github.classic["allow_force_pushes"]["enabled"] = True
    assert [it["setting"] for it in forge(FULL).details["protection"] if not it["sources"]] == [
        "no_force_push"
    ]


def test_a_remaining_exclusion_fails(github, forge):
    github.add_ruleset("gates", [], exclude=["refs/heads/main"])
    outcome = forge(GUARD, remote=True)
    assert (outcome.verdict, "excludes" in outcome.notes[-1]) == ("failed", True)


def test_what_is_not_named_stays(github, forge):
    github.topics, github.metadata["homepage"] = ["old"], "home"
    other, odd = github.add_label("other"), github.add_label("A/b?#é %", "FFFFFF", "text")
    forge('description = "d"\ntopics = ["new"]\n[forge.labels."a/B?#é %"]\ncolor = "#00FF00"', remote=True)
    assert (github.topics, github.metadata["homepage"], github.labels) == (
        ["old", "new"],
        "home",
        [other, odd],
    )
    assert (odd["color"], odd["description"]) == ("00ff00", "text")


def test_all_is_validated_before_the_first_write(github, forge):
    github.topics = [f"t{n}" for n in range(20)]
    with pytest.raises(GatesError, match="GitHub allows 20"):
        forge(FULL, remote=True)
    github.topics = []
    del github.add_ruleset("gates", [])["bypass_actors"]
    with pytest.raises(GatesError, match="could erase that list"):
        forge(FULL, remote=True)
    assert github.writes == []


@pytest.mark.parametrize("config", [GUARD, 'topics = ["a"]', 'homepage = "h"', "[forge.labels.a]"])
def test_a_write_that_did_not_hold_is_an_error(github, forge, config):
    github.forgets = True
    with pytest.raises(GatesError, match=r"still shows other values.*had accepted P"):
        forge(config, remote=True)


@pytest.mark.parametrize(
    "config",
    [
        'host = "git.example"',
        'api_url = "x"',
        'description = ""',
        'topics = ["A b"]',
        '[forge.labels.".."]',
        "[forge.labels.a]\n[forge.labels.A]",
        '[forge.protection]\nbranches = ["lts-*"]',
        "[forge.protection]\nrequired_reviews = 11",
    ],
)
def test_bad_config_sends_nothing(github, forge, config):
    with pytest.raises(GatesError, match=r"gates\.toml:\d"):
        forge(config, remote=True)
    assert github.requests == []


@pytest.mark.parametrize(
    "url", ["https://me:pw@github.com/fork/app", "git@git.example:acme/app", "../acme/app"]
)
def test_another_origin_is_refused(github, forge, repo, url):
    repo.git("remote", "set-url", "origin", url)
    with pytest.raises(GatesError, match="but the remote `origin` is") as error:
        forge(GUARD)
    assert (github.requests, "pw" in str(error.value)) == ([], False)


def test_enterprise_server_never_gets_the_cloud_token(github, forge, repo):
    repo.git("remote", "set-url", "origin", "git@git.example:acme/app")
    forge('host = "git.example"')
    with pytest.raises(GatesError, match="set GH_ENTERPRISE_TOKEN"):
        forge('host = "git.example"', remote=True)
    assert [token for _, _, token, _ in github.requests] == [None]


@pytest.mark.parametrize(
    ("module", "name", "broken"), [(drift, "fields", lambda *_: {}), (sync, "_add", lambda *_: None)]
)
def test_the_canary_stops_broken_logic(forge, monkeypatch, module, name, broken):
    monkeypatch.setattr(module, name, broken)
    with pytest.raises(GatesError, match="canary of `forge`"):
        forge("")


def test_the_commands(github, repo):
    rule = (
        '[rules.a]\ntext = "t"\nclass = "review-gate"\npointers = ["forge:required_reviews", "gate:cite"]\n'
    )
    repo.commit({"gates.toml": f"\ufeff{EXAMPLE}{rule}".replace("\n", "\r\n")})
    api = ("--api-url", github.url)
    assert repo.gates("forge", "plan", *api).returncode == 1
    assert [it["rule"] for it in repo.json("rules", "--remote", *api)["findings"]] == ["rules/inert"]
    done = repo.gates("forge", "sync", "--remote", *api)
    assert (done.returncode, "POST /repos/acme/app/rulesets" in done.stdout) == (0, True)
    assert repo.json("rules", "--remote", *api)["examined"] == 2
    github.is_admin = False
    assert repo.json("rules", "--remote", *api)["verdict"] == "skipped"
