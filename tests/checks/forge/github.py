"""A small GitHub on loopback. It answers 422 to a body that the schemas here refuse."""

import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from jsonschema import Draft202012Validator

TEXT, FLAG, NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}


def record(optional=None, **required):
    return {"type": "object", "properties": required | (optional or {}), "required": list(required)}


def array(items):
    return {"type": "array", "items": items}


REVIEWS = {
    "required_approving_review_count": NUMBER | {"minimum": 0, "maximum": 10},
    "dismiss_stale_reviews_on_push": FLAG,
    "require_code_owner_review": FLAG,
    "require_last_push_approval": FLAG,
    "required_review_thread_resolution": FLAG,
}
CHECKS = record(required_status_checks=array(record(context=TEXT)), strict_required_status_checks_policy=FLAG)
PLAIN = ["creation", "deletion", "non_fast_forward", "required_linear_history", "required_signatures"]
RULES = [
    record(type={"enum": PLAIN}),
    record(type={"const": "pull_request"}, parameters=record(**REVIEWS)),
    record(type={"const": "required_status_checks"}, parameters=CHECKS),
]
LABEL = {"color": {"pattern": "^[0-9a-f]{6}$"}, "description": {"maxLength": 100}}
BODIES = {
    "": record({"description": TEXT, "homepage": TEXT}) | {"additionalProperties": False},
    "topics": record(names=array(TEXT) | {"maxItems": 20}),
    "labels": record(LABEL | {"name": TEXT}) | {"additionalProperties": False},
    "rulesets": record(
        name=TEXT,
        enforcement={"enum": ["active", "disabled", "evaluate"]},
        conditions=record(ref_name=record(include=array(TEXT), exclude=array(TEXT))),
        rules=array({"oneOf": RULES}),
    ),
}


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v3"
        self.metadata = {
            "full_name": "Acme/App",
            "default_branch": "main",
            "description": None,
            "homepage": None,
        }
        self.rulesets, self.labels, self.topics, self.classic = [], [], [], None
        self.is_admin, self.forgets = True, False
        self.is_in_plan, self.without_classic = True, "Branch not protected"
        # Answers to give before the real ones; None lets a request through.
        self.script = []
        self.requests = []

    @property
    def writes(self):
        return [(method, path) for method, path, _, _ in self.requests if method != "GET"]

    def add_ruleset(self, name, rules, include=("~DEFAULT_BRANCH",), exclude=(), **more):
        self.rulesets.append(
            {
                "id": len(self.rulesets) + 1,
                "name": name,
                "target": "branch",
                "source_type": "Repository",
                "source": "Acme/App",
                "enforcement": "active",
                "bypass_actors": [],
                "conditions": {"ref_name": {"include": list(include), "exclude": list(exclude)}},
                "rules": [{"type": it} if isinstance(it, str) else it for it in rules],
                **more,
            }
        )
        return self.rulesets[-1]

    def add_label(self, name, color="ededed", description=None):
        fixed = {"id": len(self.labels) + 1, "node_id": "L", "url": self.url, "default": False}
        self.labels.append({**fixed, "name": name, "color": color, "description": description})
        return self.labels[-1]

    def active_rules(self, branch):
        names = {f"refs/heads/{branch}", "~ALL", *["~DEFAULT_BRANCH"] * (branch == "main")}
        return [
            {**rule, "ruleset_id": it["id"], "ruleset_source_type": it["source_type"]}
            for it in self.rulesets
            if it["enforcement"] == "active"
            and names & set((refs := it["conditions"]["ref_name"])["include"])
            and not names & set(refs["exclude"])
            for rule in it["rules"]
        ]

    def read(self, parts, query):
        match parts:
            case ["rules" | "rulesets", *_] | ["branches", _, "protection"] if not self.is_in_plan:
                message = "Upgrade to GitHub Pro or make this repository public to enable this feature."
                return 403, {"message": message}
            case []:
                return 200, self.metadata
            case ["topics"]:
                return 200, {"names": self.topics}
            case ["labels"]:
                return 200, self.labels
            case ["rules", "branches", branch]:
                return 200, self.active_rules(branch)
            case ["rulesets"]:
                parents = query.get("includes_parents") != ["false"]
                found = [it for it in self.rulesets if parents or it["source_type"] == "Repository"]
                return 200, [
                    {key: it[key] for key in ("id", "name", "source", "enforcement")} for it in found
                ]
            case ["rulesets", number]:
                found = self.rulesets[int(number) - 1]
                return 200, {key: it for key, it in found.items() if self.is_admin or key != "bypass_actors"}
            case ["branches", branch, *_] if branch != "main":
                return 404, {"message": "Branch not found"}
            case ["branches", branch]:
                return 200, {"name": branch, "protected": bool(self.classic or self.active_rules(branch))}
            case ["branches", _, "protection"] if self.is_admin:
                return (200, self.classic) if self.classic else (404, {"message": self.without_classic})
        return 404, {"message": "Not Found"}

    def write(self, method, parts, body):
        if not Draft202012Validator(BODIES["".join(parts[:1])]).is_valid(body):
            return 422, {"message": "Validation Failed"}
        if self.forgets:
            return 200, {}
        match method, *parts:
            case ["PATCH"]:
                changed = self.metadata
            case ["PUT", "topics"]:
                self.topics = body["names"]
                return 200, body
            case ["POST", "labels"]:
                return 201, self.add_label(**body)
            case ["PATCH", "labels", name]:
                (changed,) = (it for it in self.labels if it["name"] == name)
            case ["POST", "rulesets"]:
                return 201, self.add_ruleset(**body)
            case ["PUT", "rulesets", number]:
                changed = self.rulesets[int(number) - 1]
            case _:
                return 404, {"message": "Not Found"}
        changed.update(body)
        return 200, changed


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append((self.command, self.path, self.headers.get("Authorization"), body))
        scripted = self.server.script.pop(0) if self.server.script else None
        status, payload, headers = scripted or self.route(body)
        data = json.dumps(payload).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def route(self, body):
        url = urlsplit(self.path)
        rest = re.fullmatch("/api/v3/(?:repos/acme/app|repositories/7)(.*)", url.path)[1]
        parts, query = list(map(unquote, rest.split("/")[1:])), parse_qs(url.query)
        if self.command != "GET":
            return *self.server.write(self.command, parts, body), {}
        status, found = self.server.read(parts, query)
        if not isinstance(found, list):
            return status, found, {}
        page, size = int(query.get("page", [1])[0]), min(int(query.get("per_page", [30])[0]), 100)
        following = f"{self.server.url}/repositories/7{rest}?{url.query.split('&page=')[0]}&page={page + 1}"
        link = {"Link": f'<{following}>; rel="next"'} if len(found) > page * size else {}
        return status, found[(page - 1) * size : page * size], link

    def log_message(self, *_):
        pass
