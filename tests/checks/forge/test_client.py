import socket
import sys
import time

import pytest

from gates.errors import GatesError

LABEL = "[forge.labels.bug]\n"


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(time, "sleep", waited.append)
    monkeypatch.setattr(time, "time", lambda: 1000)
    # `subprocess` polls with short sleeps.
    return lambda: [it for it in waited if it >= 1]


def test_every_page_is_read(github, forge):
    for name in [*map(str, range(230)), "bug"]:
        github.add_label(name)
    github.add_ruleset("many", ["creation"] * 100 + ["deletion"])
    assert forge(f"{LABEL}[forge.protection]\nno_deletion = true").verdict == "passed"
    assert {token for _, _, token, _ in github.requests} == {"Bearer s3cret"}


def test_the_token_follows_no_redirect_link_or_proxy(github, forge, serve, monkeypatch):
    other = serve()
    monkeypatch.setenv("http_proxy", other.url)
    monkeypatch.setenv("no_proxy", "")
    github.script = [(301, {}, {"Location": f"{other.url}/repos/acme/app"})]
    with pytest.raises(GatesError, match="follows no redirect"):
        forge(LABEL)
    github.script = [None, (200, [], {"Link": f'<{other.url}/repos/acme/app/labels>; rel="next"'})]
    with pytest.raises(GatesError, match="must not go"):
        forge(LABEL)
    assert other.requests == []


def test_rate_limits_are_waited_out(github, forge, waits):
    github.script = [
        (403, {}, {"x-ratelimit-remaining": 0, "x-ratelimit-reset": 1009}),
        (429, {}, {"retry-after": 3}),
        None,
        (403, {"message": "You have exceeded a secondary rate limit"}, {}),
        (502, {}, {}),
    ]
    assert (forge(LABEL).examined, waits()) == (1, [10, 3, 60, 2])


@pytest.mark.parametrize(("after", "waited"), [(3600, []), (100, [100]), (1, [1, 1, 1])])
def test_waits_are_bounded(github, forge, waits, after, waited):
    github.script = [None, *[(403, {}, {"retry-after": after})] * 9]
    with pytest.raises(GatesError, match="rate limit is used up"):
        forge("[forge.protection]\nno_deletion = true")
    assert waits() == waited


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, {"message": "Bad s3cret"}, {}), r"401 \(Bad \*\*\*\)"),
        ((200, "<html>", {}), "not what GitHub's API describes"),
        ((200, {"full_name": "new/app"}, {}), "is now new/app"),
    ],
)
def test_bad_answers(github, forge, answer, message):
    github.script = [answer]
    with pytest.raises(GatesError, match=message):
        forge(LABEL)


def test_a_silent_server(forge):
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(GatesError, match="raise --timeout"):
        forge(LABEL, url=f"http://127.0.0.1:{silent.getsockname()[1]}", timeout=0.05)


def test_the_missing_extra_names_itself(forge, monkeypatch):
    monkeypatch.setitem(sys.modules, "httpx", None)
    with pytest.raises(GatesError, match="`forge` extra"):
        forge(LABEL)
