"""GitHub's REST API: one address, pages, rate limits and time-outs."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from gates._core import __version__
from gates.errors import GatesError
from gates.tools.github.address import is_loopback
from gates.wording import duration

if TYPE_CHECKING:
    import httpx

MAX_PAGES = 100
MAX_BYTES = 16 << 20
MAX_ATTEMPTS = 4
# In seconds, for all the requests of a run together.
MAX_WAIT = 180
# How a 403 begins when the plan of a private repository has no protection.
NOT_IN_PLAN = "Upgrade to GitHub"


class RefusedError(GatesError):
    """GitHub withheld an answer, which may be news about the repository or about the token."""

    def __init__(self, text: str, said: str) -> None:
        super().__init__(text)
        self.said = said


class _Answer(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: Any
    next_page: str | None


@contextmanager
def connect(address: str, token: str | None, variable: str, timeout: float) -> Iterator["Client"]:
    """`variable` is where a token belongs. A `timeout` of 0 means none."""
    try:
        import httpx
    except ImportError:
        raise GatesError(
            "talking to GitHub needs the `forge` extra; reinstall gates with it, as in `pip install '.[forge]'` in its checkout"
        ) from None
    headers = {
        "Accept": "application/vnd.github+json",
        "X-GitHub-Api-Version": "2022-11-28",
        "User-Agent": f"gates/{__version__}",
        **({"Authorization": f"Bearer {token}"} if token else {}),
    }
    # A proxy from the environment would read the token of a plain request.
    heeds_proxy = not is_loopback(address)
    try:
        session = httpx.Client(
            headers=headers, timeout=timeout or None, follow_redirects=False, trust_env=heeds_proxy
        )
    except (ImportError, OSError, ValueError, httpx.InvalidURL):
        raise GatesError("cannot set up HTTPS; check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE") from None
    with session:
        yield Client(session, address, token, variable, timeout)


@dataclass(repr=False)
class Client:
    _session: "httpx.Client"
    _address: str
    _token: str | None
    _variable: str
    _timeout: float
    _waited: float = 0

    def send(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> Any:
        return self._request(method, path, body).body

    def pages(self, path: str, query: str = "") -> list[Any]:
        """Every item of a list, or an error: never only the first pages."""
        items, following = [], f"{path}?{query}{'&' * bool(query)}per_page=100"
        for _ in range(MAX_PAGES):
            answer = self._request("GET", following)
            if not isinstance(answer.body, list):
                raise GatesError(f"GET {path} gave no list; check that {self._address} is GitHub's API")
            items += answer.body
            if answer.next_page is None:
                return items
            following = self._below_address(answer.next_page)
        raise GatesError(f"GET {path} has more than {MAX_PAGES} pages, which is more than gates reads")

    def _below_address(self, link: str) -> str:
        import httpx

        try:
            # Parsed, since letter case and a default port may differ.
            link, prefix = str(httpx.URL(link)), str(httpx.URL(f"{self._address}/"))
            if link.startswith(prefix):
                return link[len(prefix) - 1 :]
        except httpx.InvalidURL:
            pass
        raise GatesError(
            f"the next page of a list is outside {self._address}, where the token must not go; check --api-url"
        )

    def _request(self, method: str, path: str, body: Mapping[str, Any] | None = None) -> _Answer:
        for attempt in range(MAX_ATTEMPTS):
            answer = self._exchange(method, path, body)
            if 200 <= answer.status < 300:
                return answer
            wait = _rate_limit(answer, attempt)
            if wait is not None and (self._waited + wait > MAX_WAIT or attempt == MAX_ATTEMPTS - 1):
                token = "" if self._token else f", or set {self._variable}"
                raise GatesError(f"GitHub's rate limit is used up; try again in {duration(wait)}{token}")
            # A write that met a server error may have happened, so only a read is repeated.
            if wait is None and method == "GET" and answer.status in (500, 502, 503, 504):
                wait = 2**attempt
            if wait is None or attempt == MAX_ATTEMPTS - 1 or self._waited + wait > MAX_WAIT:
                break
            self._waited += wait
            time.sleep(wait)
        raise self._failure(f"{method} {path}", answer)

    def _exchange(self, method: str, path: str, body: Mapping[str, Any] | None) -> _Answer:
        import httpx

        asked, started, data = f"{method} {self._address}{path}", time.monotonic(), bytearray()
        try:
            with self._session.stream(method, self._address + path, json=body) as response:
                for chunk in response.iter_bytes():
                    data += chunk
                    if len(data) > MAX_BYTES:
                        raise GatesError(f"{asked} gave more than {MAX_BYTES >> 20} MiB; check --api-url")
                    # The library's time-out starts anew with each chunk.
                    if self._timeout and time.monotonic() - started > self._timeout:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            problem = f"{asked} took more than {duration(self._timeout)}; try again, or raise --timeout"
            raise GatesError(self._redacted(problem)) from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise GatesError(self._redacted(f"{asked} failed: {error}; check the network")) from None
        try:
            parsed = json.loads(data)
        except (ValueError, RecursionError):
            parsed = None
        return _Answer(
            response.status_code, response.headers, parsed, response.links.get("next", {}).get("url")
        )

    def _failure(self, asked: str, answer: _Answer) -> GatesError:
        said = self._redacted(_message(answer))[:300]
        if answer.status < 400:
            remedy = "gates follows no redirect; if the repository has moved, update `origin` and [forge]"
        elif said.startswith(NOT_IN_PLAN):
            remedy = "upgrade the plan, or remove [forge.protection]"
        elif answer.status in (401, 403, 404):
            remedy = (
                f"check the permissions of the token in {self._variable}"
                if self._token
                else f"set {self._variable}"
            )
        else:
            remedy = (
                "try again later" if answer.status >= 500 else "correct in [forge] what GitHub objects to"
            )
        text = self._redacted(f"{asked} gave {answer.status}{f' ({said})' if said else ''}; {remedy}")
        # With a token, 401 says that it is bad, and then no answer is worth having.
        is_refusal = answer.status in (403, 404) or (answer.status == 401 and not self._token)
        return RefusedError(text, said) if is_refusal else GatesError(text)

    def _redacted(self, text: str) -> str:
        return text.replace(self._token, "***") if self._token else text


def _message(answer: _Answer) -> str:
    body = answer.body if isinstance(answer.body, dict) else {}
    return ": ".join(str(body[key]) for key in ("message", "errors") if body.get(key))


def _rate_limit(answer: _Answer, attempt: int) -> float | None:
    """How long GitHub asks us to wait, if it does."""
    if answer.status not in (403, 429):
        return None
    after, reset = (answer.headers.get(it, "")[:12] for it in ("retry-after", "x-ratelimit-reset"))
    if after.isdecimal():
        return max(int(after), 1)
    if answer.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    if answer.status == 429 or "rate limit" in _message(answer).lower():
        return 60 << attempt
    return None
