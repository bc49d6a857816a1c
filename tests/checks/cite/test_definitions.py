"""Names and headings: in a file that is named, and without one."""

import json

import pytest

from tests.support import SRC, lines

NO_SUCH_NAME = ["cite/no-such-name"]
BODY = lines(1, 6).replace("value", "    value")
LOAD = f"def load_settings():\n{BODY}"
REMOVED_ON = {"gates.toml": '[severity]\n"cite/removed-name" = "warning"\n'}
OTHER = "def other():\n    return 0\n"
# For each language: the file with `drain` in `Pool`, and with it in `Tank`.
TYPES = {
    "a.py": "class Pool:\n    def {}(self): pass\nclass Tank:\n    def {}(self): pass\n",
    "a.rs": "struct Pool;\nimpl Pool {{ fn {}() {{}} }}\nimpl<T> Tank<T> {{ fn {}() {{}} }}\n",
    "a.go": "package a\ntype Pool struct{{}}\nfunc (p *Pool) {}() {{}}\nfunc (t Tank) {}() {{}}\n",
    "a.js": "class Pool {{ {}() {{}} }}\nclass Tank {{ {}() {{}} }}\n",
    "a.ts": "export interface Pool {{ {}(): void }}\nexport class Tank {{ {} = () => 1 }}\n",
    "A.java": "class Pool {{ void {}() {{}} }}\nclass Tank {{ int {}; }}\n",
    "a.c": "struct Pool {{ int {}; }};\nstruct Tank {{ int (*{})(void); }};\n",
}


@pytest.mark.parametrize("name", TYPES)
def test_a_member_must_be_inside_its_type(repo, name):
    repo.commit({name: TYPES[name].format("drain", "fill"), "doc.md": f"See `{name}::Pool::drain`.\n"})
    assert (repo.rules(), repo.cite().examined) == ([], 1)
    repo.commit({name: TYPES[name].format("fill", "drain")})
    assert repo.rules() == NO_SUCH_NAME


@pytest.mark.parametrize(
    "page", ["`src/app.py::load_settings`", "`load_settings` in `src/app.py`", "`load_settings()`"]
)
@pytest.mark.parametrize(
    "remains",
    ['"""Calls load_settings."""', "# def load_settings():", "TEXT = '''\ndef load_settings():\n'''"],
)
def test_a_name_that_survives_only_in_text_is_gone(repo, page, remains):
    repo.commit({SRC: LOAD, "doc.md": f"See {page}.\n"})
    culprit = repo.commit({SRC: f"{remains}\n"})
    (finding,) = repo.cite().findings
    assert (finding.rule, finding.severity, repo.detail("broken_by")) == (
        *NO_SUCH_NAME,
        "warning",
        culprit,
    )


@pytest.mark.parametrize(
    "page",
    [
        "`src/{}.py::load_settings`",
        "`load_settings` in `src/{}.py`",
        "the `load_settings()` function (`src/{}.py`)",
        "[`load_settings`](src/{}.py)",
    ],
)
@pytest.mark.parametrize("left", [OTHER, "from src.config import load_settings\n", None])
def test_a_definition_that_moved_to_another_file_is_repaired(repo, page, left):
    repo.commit({SRC: OTHER * 9 + LOAD, "src/config.py": "", "doc.md": page.format("app")})
    repo.commit({SRC: left, "src/config.py": f"import os\n\n\n{LOAD}"})
    assert (repo.cite().verdict, repo.rules()) == ("passed", NO_SUCH_NAME)
    assert repo.fix() == page.format("config")
    assert repo.rules() == []


def test_a_definition_that_was_copied_and_later_deleted_is_repaired(repo):
    repo.commit({SRC: OTHER + LOAD, "doc.md": "See `src/app.py::load_settings`.\n"})
    repo.commit({"src/config.py": LOAD})
    repo.commit({SRC: OTHER})
    assert repo.fix() == "See `src/config.py::load_settings`.\n"


@pytest.mark.parametrize(
    "arrivals",
    [
        {"src/a.py": LOAD, "src/b.py": LOAD},
        {"src/a.py": "def load_settings():\n    return read(path)\n"},
        {"tests/test_a.py": LOAD},
    ],
    ids=["two-copies", "other-code", "into-a-test"],
)
def test_a_move_that_is_not_proved_is_not_written(repo, arrivals):
    page = "See `src/app.py::load_settings`, or `load_settings` in `src/app.py`.\n"
    repo.commit({SRC: OTHER + LOAD, "doc.md": page})
    repo.commit({SRC: OTHER, **arrivals})
    assert (repo.fix(unsafe_fixes=True), repo.rules()) == (page, NO_SUCH_NAME * 2)


@pytest.mark.parametrize("page", ["`src/app.py::{}`", "`{}` in `src/app.py`", "`app.{}()`"])
def test_a_renamed_definition_is_a_guess(repo, page):
    repo.commit({SRC: OTHER + LOAD, "doc.md": page.format("load_settings")})
    repo.commit({SRC: OTHER + LOAD.replace("load_settings", "read_options")})
    assert repo.detail("guess")["confidence"] == "high"
    assert repo.fix() == page.format("load_settings")
    assert repo.fix(unsafe_fixes=True) == page.format("read_options")


def test_names_that_share_a_path_move_only_together(repo):
    page = "See `other` and `load_settings` in `src/app.py`.\n"
    repo.commit({SRC: OTHER + LOAD, "doc.md": page})
    repo.commit({SRC: OTHER, "src/config.py": LOAD})
    assert repo.fix() == page
    assert "give each name its own path" in repo.cite().findings[0].help


def test_a_name_in_a_renamed_file_is_still_checked_after_the_path_is_repaired(repo):
    repo.commit({SRC: OTHER * 9 + lines() + LOAD, "doc.md": "See `load_settings` in `src/app.py` first.\n"})
    repo.commit({SRC: OTHER * 9 + lines()})
    repo.git("mv", SRC, "src/main.py")
    repo.commit({"doc.md": "See `load_settings` in `src/main.py` first.\n"})
    assert repo.rules() == NO_SUCH_NAME


@pytest.mark.parametrize(
    ("files", "page"),
    [
        ({"src/config.py": LOAD}, "`load_settings()`"),
        ({SRC: "from settings import load_settings\n"}, "`load_settings()`"),
        ({}, "`load_settings()`, as in:\n\n```python\ndef load_settings(): ...\n```"),
        ({}, "`yaml.load_settings()`"),
        ({}, "`never_defined()` and `value_1`"),
        ({}, "`load_settings`_ first"),
        ({}, "`load_settings(s)`"),
        ({}, "`load_settings` from the settings library"),
        ({"doc.md": "Call `load_settings`\n\nIt is in app-extras now.\n"}, "`load_settings`"),
        ({}, "the ``load_settings`` and ``save_settings`` commands"),
        (
            {SRC: "def __getattr__(name):\n    return OLD if name == 'load_settings' else None\n"},
            "`load_settings()`",
        ),
        ({}, "the `load_settings` family, such as `load_settings_file()`"),
    ],
    ids=[
        "moved",
        "imported-now",
        "the-page-defines-it",
        "of-another-module",
        "never-ours",
        "text-of-a-link",
        "a-plural",
        "of-a-dependency",
        "kept-by-whoever-removed-it",
        "said-to-be-a-command",
        "looked-up-by-name",
        "a-prefix",
    ],
)
def test_a_name_without_a_path_is_quiet(repo, files, page):
    repo.commit({SRC: LOAD, "doc.md": f"Call {page}\n", **REMOVED_ON})
    repo.commit({SRC: OTHER, **files})
    assert repo.rules() == []


def test_a_name_that_was_gone_when_its_comment_was_written_is_quiet(repo):
    repo.commit({SRC: LOAD})
    repo.commit({SRC: f"# Faster than `load_settings`.\n{OTHER}"})
    assert repo.rules() == []


def test_a_removed_name_is_reported_in_a_page_only_on_request(repo):
    repo.commit({SRC: LOAD, "doc.md": "See `load_settings`.\n", "src/b.py": "# See `load_settings`.\n"})
    repo.commit({SRC: OTHER})
    assert (repo.rules(), repo.cite().unchecked) == (NO_SUCH_NAME, {"about-elsewhere": 1})
    repo.commit(REMOVED_ON)
    assert repo.rules() == ["cite/removed-name", *NO_SUCH_NAME]


def test_a_renamed_name_is_reported_in_a_page(repo):
    repo.commit({SRC: LOAD, "doc.md": "See `load_settings`.\n"})
    repo.commit({SRC: LOAD.replace("load_settings", "read_options")})
    assert repo.rules() == NO_SUCH_NAME


def test_a_name_in_the_comment_of_a_test_is_counted(repo):
    repo.commit({SRC: LOAD, "tests/test_app.py": "# The crash is caused by `load_settings`.\n"})
    repo.commit({SRC: OTHER})
    assert (repo.rules(), repo.cite().unchecked) == ([], {"about-elsewhere": 1})


@pytest.mark.parametrize(
    ("name", "before", "page"),
    [
        ("tests/test_a.py", "class TestCase:\n    pass\n", "`TestCase`"),
        ("Makefile", "libFuzzer:\n\ttrue\n", "`libFuzzer`"),
        ("src/lib.rs", "mod env_logger {}\n", "`env_logger`"),
    ],
)
def test_a_class_of_a_test_a_target_or_a_module_does_not_make_a_name_ours(repo, name, before, page):
    repo.commit({name: before, "doc.md": f"Use {page} for that.\n", **REMOVED_ON})
    repo.commit({name: "\n"})
    assert repo.rules() == []


def test_only_the_name_of_a_test_counts_when_a_test_defined_it(repo):
    test = "def make_client():\n    pass\ndef test_retry_limit():\n    pass\n"
    repo.commit({"tests/test_net.py": test, "doc.md": "Use `make_client()`.\n\nSee `test_retry_limit`.\n"})
    repo.commit({"tests/test_net.py": "pass\n", **REMOVED_ON})
    assert [finding.line for finding in repo.cite().findings] == [3]


def test_a_staged_change_that_removes_the_last_use_is_reported(repo):
    repo.commit(
        {SRC: LOAD, "src/b.py": "from app import load_settings\n", "doc.md": "Call `load_settings()`.\n"}
    )
    repo.commit({SRC: OTHER})
    repo.stage({"src/b.py": "pass\n"})
    assert repo.rules(staged=True) == NO_SUCH_NAME


@pytest.mark.parametrize(
    ("name", "text", "symbol", "expected"),
    [
        ("a.rs", "cfg_rt! {\n    pub fn spawn() {}\n}\n", "spawn", "fresh"),
        ("a.rs", "flags! { READ = 1 }\n", "READ", "unchecked"),
        ("a.py", "class Base:\n    def run(self): pass\nclass Job(Base): pass\n", "Job.run", "unchecked"),
        ("a.py", "def broken(:\n\ndef whole():\n    pass\n", "whole", "fresh"),
        ("a.rb", "class Pool\n  attr_reader :level\nend\n", "Pool.level", "fresh"),
        ("a.rb", "class Pool\n  # level\nend\n", "Pool.level", "no-such-name"),
    ],
)
def test_what_a_parser_cannot_see_raises_no_alarm(repo, name, text, symbol, expected):
    repo.commit({name: text, "doc.md": f"See `{name}::{symbol}`.\n"})
    assert [entry["status"] for entry in repo.cite().details["symbols"]] == [expected]


SECTION = "Install it with the package manager of your system, and then start it once by hand.\n"


def test_a_link_follows_its_heading_into_another_page(repo):
    page = "# Guide\n\n[a]({0}#set-up-v2) and [b](#guide).\n"
    repo.commit(
        {"doc.md": f"{page.format('')}\n## Set-up, `v2`\n\n{SECTION}", "x.md": "[c](doc.md#set-up-v2)\n"}
    )
    repo.commit({"doc.md": page.format(""), "docs/install.md": f"# Install\n\n## Set-up, `v2`\n\n{SECTION}"})
    assert repo.rules() == NO_SUCH_NAME * 2
    assert (repo.fix(), repo.read("x.md")) == (
        page.format("docs/install.md"),
        "[c](docs/install.md#set-up-v2)\n",
    )


@pytest.mark.parametrize(
    ("heading", "rules"),
    [
        ("## Starting", NO_SUCH_NAME),
        ("## Starting {#setup}", []),
        ('<a name="setup"></a>\n## Starting', []),
        ("<h2>Setup</h2>", []),
    ],
)
def test_a_renamed_heading_is_a_guess_unless_its_id_stays(repo, heading, rules):
    repo.commit({"doc.md": "[a](x.md#setup)\n", "x.md": f"## Setup\n\n{SECTION}"})
    repo.commit({"x.md": f"{heading}\n\n{SECTION}"})
    assert repo.rules() == rules
    assert repo.fix(unsafe_fixes=True) == f"[a](x.md#{'starting' if rules else 'setup'})\n"


POOL = '''\
class Pool:
    # Lets water out.
    @traced
    def drain(self, amount):
        """Never below empty."""
        self.level = max(0, self.level - amount)
        return self.level
'''


def to_names(repo):
    repo.outcome("cite", fix=True, to_names=True)
    return repo.read()


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        *((numbers, "::Pool.drain") for numbers in (":2", ":4", ":5", ":2-7", ":4-7")),
        (":1", "::Pool"),
        (":6", ":8"),
        (":4-5,7", ":6-7,9"),
    ],
)
def test_to_names_converts_a_definition_and_leaves_a_line_of_its_body(repo, cited, expected):
    repo.commit({SRC: POOL, "doc.md": f"See `src/app.py{cited}`.\n"})
    repo.commit({SRC: f"import os\nimport re\n{POOL}"})
    assert (to_names(repo), repo.rules()) == (f"See `src/app.py{expected}`.\n", [])


@pytest.mark.parametrize(
    "page",
    [
        "[it](src/app.py#L4)",
        "**src/app.py:4**",
        "```python\n# src/app.py:4\n```",
        "line 4 of `src/app.py`",
        "Run `vim src/app.py:4`.",
        "It spans `src/app.py:4` to `:5`.",
        "[Up](#srcapppy4)\n\n# `src/app.py:4`\n",
        "`Pool` (src/app.py:4)",
    ],
)
def test_to_names_leaves_what_a_name_cannot_stand_for(repo, page):
    repo.commit({SRC: POOL, "doc.md": page})
    assert to_names(repo) == page


def test_to_names_follows_a_move_spells_out_a_continuation_and_drops_the_record(repo):
    files = {SRC: OTHER + LOAD, "a/app.py": OTHER, "gates.toml": "[cite]\nrecord = true\n"}
    repo.commit({**files, "doc.md": "See `app.py:3`.\n\nAnd `src/app.py:1`, then `:3`.\n"})
    repo.fix()
    repo.commit({SRC: OTHER, "src/config.py": LOAD})
    expected = (
        "See `config.py::load_settings`.\n\nAnd `src/app.py::other`, then `src/config.py::load_settings`.\n"
    )
    assert (to_names(repo), repo.rules()) == (expected, [])
    assert len(repo.read(".gates/anchors").splitlines()) == 1


EDITED = ["cite/definition-edited"]
EDITS_ON = {"gates.toml": '[severity]\n"cite/definition-edited" = "error"\n'}


@pytest.mark.parametrize("page", ["`src/app.py::Pool.drain`", "`drain` in `src/app.py`"])
@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        ("- amount", "+ amount", EDITED),
        ("@traced", "@cached", EDITED),
        ("Never below empty", "Stops at empty", []),
        (
            "(0, self.level - amount)",
            "(\n            0,  # empty\n            (self.level - amount),\n        )",
            [],
        ),
    ],
)
def test_an_edited_definition_is_listed_but_for_layout_and_comments(repo, page, old, new, rules):
    repo.commit({SRC: POOL, "doc.md": page})
    repo.commit({SRC: POOL.replace(old, new)})
    assert repo.rules() == []
    repo.commit(EDITS_ON)
    assert repo.rules() == rules


def test_accepting_settles_one_sentence_until_the_next_edit(repo):
    repo.commit(
        {SRC: POOL, "doc.md": "See `src/app.py::Pool.drain`.\n\nOr `drain` in `src/app.py`.\n", **EDITS_ON}
    )
    base = repo.commit({SRC: POOL.replace("- amount", "+ amount")})
    assert "commit .gates/definitions" in repo.gates("cite", "--accept", "doc.md:3").stdout
    repo.commit()
    assert [finding.line for finding in repo.cite().findings] == [1]
    assert repo.rules(since=base) == []
    repo.commit({SRC: POOL.replace("- amount", "* amount")})
    assert repo.rules(since=base) == EDITED * 2


def test_the_stored_hash_of_a_definition_stays_what_it_is(repo):
    record = {"file": "doc.md", "name": "Pool.drain", "code": "dae81950f02b2334", "occurrence": 1}
    repo.commit({SRC: POOL.replace("- amount", "+ amount"), "doc.md": "`src/app.py::Pool.drain`", **EDITS_ON})
    repo.commit(
        {
            SRC: POOL,
            ".gates/definitions": f'{{"format": "gates-definitions", "version": 1}}\n{json.dumps(record)}\n',
        }
    )
    assert repo.rules() == []
    repo.write({".gates/definitions": '{"format": "gates-definitions", "version": 2}\n'})
    assert "upgrade gates" in repo.refusal("cite")


def test_a_name_does_not_hide_what_changed_before_it_was_written_or_repaired(repo):
    repo.commit({SRC: OTHER + LOAD, "doc.md": "Settings come from `src/app.py:3` alone.\n", **EDITS_ON})
    edited = LOAD.replace("argument_3", "None")
    repo.commit({SRC: OTHER + edited})
    to_names(repo)
    repo.commit()
    repo.commit({SRC: OTHER, "src/config.py": edited})
    assert (repo.fix(), repo.rules()) == (
        "Settings come from `src/config.py::load_settings` alone.\n",
        EDITED,
    )


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [
        ("a.c", "typedef struct {\n  int size;\n} pool_t;\n", "a.c::pool_t.size"),
        ("a.ts", "app.get('/', (request) => {\n  const user = auth(request);\n});\n", "a.ts:2"),
        ("a.py", "for item in range(3):\n    last = item\n", "a.py:2"),
    ],
)
def test_to_names_tells_a_member_from_a_local_variable(repo, name, source, expected):
    repo.commit({name: source, "doc.md": f"See `{name}:2`."})
    assert to_names(repo) == f"See `{expected}`."


def test_a_path_is_kept_if_its_sentence_has_another_name_that_stayed(repo):
    page = "See `load_settings` in `src/app.py`, which also has `other`.\n"
    repo.commit({SRC: OTHER + LOAD, "doc.md": page})
    repo.commit({SRC: OTHER, "src/config.py": LOAD})
    assert (repo.fix(), repo.rules()) == (page, NO_SUCH_NAME)


@pytest.mark.parametrize(
    "after", ['```html\n<input name="set-up">\n```\n', "# Setup\n", "# Set up {#start}\n"]
)
def test_what_only_resembles_a_heading_does_not_keep_a_link_alive(repo, after):
    repo.commit({"guide.md": "# Set up\n", "doc.md": "[It](guide.md#set-up)\n"})
    repo.commit({"guide.md": after})
    assert repo.rules() == NO_SUCH_NAME


def test_the_second_heading_of_one_name_has_not_moved_to_the_first(repo):
    repo.commit({"guide.md": "# Setup\n\nOne.\n\n# Setup\n\nTwo.\n", "doc.md": "[It](guide.md#setup-1)\n"})
    repo.commit({"guide.md": "# Setup\n\nOne.\n"})
    assert [finding.help for finding in repo.cite().findings] == ["correct the sentence, or remove it"]


def test_the_baseline_does_not_bring_a_removed_name_back(repo):
    repo.commit({"cart.py": "def apply_coupon():\n    return 1\n", "doc.md": "Call `apply_coupon()`.\n"})
    repo.commit({"cart.py": "LIMIT = 3\n"})
    repo.gates("baseline")
    repo.commit()
    outcome = repo.cite()
    assert (outcome.findings, outcome.exempted["baseline"]) == ([], 1)
