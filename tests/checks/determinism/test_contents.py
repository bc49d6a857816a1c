"""What is said of outputs, without building them."""

import gzip
import io
import json
import lzma
import random
import tarfile
import zipfile
from functools import cache
from itertools import combinations

import pytest

from gates.checks.determinism import archives, contents, json_items, outputs, trial
from gates.checks.determinism.builds import Build, Selector
from gates.checks.determinism.contents import Survey
from gates.checks.determinism.explain import first_difference
from gates.checks.determinism.outputs import FILE, Output
from gates.checks.determinism.variations import Variation
from tests.support import context_of


def zipped(files, year=2020, level=9):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name, (year, 1, 1, 0, 0, 0)), data, zipfile.ZIP_DEFLATED, level)
    return stream.getvalue()


def tarred(files, mode=0o644):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), mode
            archive.addfile(member, io.BytesIO(data))
    return stream.getvalue()


def nested(data):
    return gzip.compress(tarred({"a": b"", "b.whl": zipped({"c.json": data})}), mtime=0)


def survey(data, **declared):
    selectors = {key: [Selector.parse(text)] for key, text in declared.items()}
    taken = Survey(context_of("determinism"), Build("", "", ["out"], **selectors), "scratch-x1", ())
    taken.take({"out": Output(FILE, data)})
    return taken


def messages(data, **declared):
    return [it.message for it in survey(data, **declared).context.outcome.findings]


DIFFERENCES = [
    (b'{"a": [1, {"b/c": 2}]}', b'{"a": [1, {"b/c": 3}]}', "out#/a/1/b~1c", "`2` in the first build and `3`"),
    (b'{"a": 1, "b": 2}', b'{"b": 2, "a": 1}', "out#/a", "the order differs"),
    (b'{"a": 1}', b'{"a": 1, "b": 2}', "out#/b", "only the second"),
    (b'{"a": 1}', b'{"a":1}', "out", "written differently"),
    (b"a\nb\n", b"a\nb\nc\n", "out", "line 3, nothing in the first build and `c`"),
    (nested(b"[1, 2]"), nested(b"[1, 3]"), "out!b.whl!c.json#/1", "`2` in the first build and `3`"),
    (zipped({"a": "", "b": ""}), zipped({"b": "", "a": ""}), "out!a", "the order differs"),
    (zipped({"a": ""}), zipped({"a": ""}, 2021), "out!a", "its time is `2020-01-01"),
    (zipped({"a": "x" * 99}), zipped({"a": "x" * 99}, level=0), "out", "packed differently"),
    (
        tarred({"a": b""}),
        tarred({"a": b""}, 0o664),
        "out!a",
        "its mode is `0644` in the first build and `0664`",
    ),
    (gzip.compress(b"", mtime=1), gzip.compress(b"", mtime=2), "out", "time in the gzip header"),
    (
        lzma.compress(b"[1]", preset=0),
        lzma.compress(b"[2]", preset=0),
        "out#/0",
        "`1` in the first build and `2`",
    ),
    (bytes(3 << 20) + b"a", bytes(3 << 20) + b"b", "out", "byte 3,145,728"),
]


@pytest.mark.parametrize(("first", "second", "item", "detail"), DIFFERENCES, ids=range(len(DIFFERENCES)))
def test_the_first_differing_item(first, second, item, detail):
    found = first_difference("out", Output(FILE, first), Output(FILE, second))
    assert found.item == item
    assert detail in found.detail


def test_damage_is_explained_without_a_crash():
    chance = random.Random(1)
    for sound in (nested(b"[1]"), zipped({"a": "x" * 99}), tarred({"a": b"x"})[:1536]):
        for _ in range(150):
            damaged = bytearray(sound)
            damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
            assert first_difference("out", Output(FILE, sound), Output(FILE, bytes(damaged))).item.startswith(
                "out"
            )
            assert messages(bytes(damaged[: chance.randrange(2 * len(sound))])) == []


def test_archives_past_a_limit_are_counted():
    data = b"x"
    for _ in range(archives.MAX_DEPTH + 1):
        data = zipped({"a": data})
    assert list(survey(data).unopened.values()) == ["it is nested more than 6 deep"]
    (member,) = archives.members(io.BytesIO(gzip.compress(bytes(100))), 0)
    with pytest.raises(archives.UnopenedError), member.unpacked(archives.Budget(99)):
        pass


@pytest.mark.parametrize(
    ("other", "agrees"),
    [
        (b'{"id": {"x": "]"}, "n": 1.0, "in": {"id": 1}}', True),
        (b'{"id": 1, "n": 1.00, "in": {"id": 1}}', False),
        (b'{"id": 1, "n": 1.0, "in": {"id": 2}}', False),
        (b'{"n": 1.0, "id": 1, "in": {"id": 1}}', False),
        (b'{"id":  1, "n": 1.0, "in": {"id": 1}}', False),
        (b'{"n": 1.0, "in": {"id": 1}}', False),
    ],
)
def test_an_ignored_field_excuses_only_its_value(other, agrees):
    pair = (b'{"id": 1, "n": 1.0, "in": {"id": 1}}', other)
    first, second = (outputs.digests({"out": Output(FILE, it)}, [Selector.parse("out#/id")]) for it in pair)
    assert (first == second) == agrees


def test_every_json_item_is_what_its_pointer_names():
    chance = random.Random(2)
    scalars = [None, -1.5e30, True, "", '\\"],:{', "é\n"]

    def value(depth):
        members = [value(depth - 1) for _ in range(chance.randrange(4))] if depth else []
        keyed = dict(zip(chance.sample(scalars[3:], 3), members, strict=False))
        return chance.choice([members, keyed, chance.choice(scalars)])

    for _ in range(200):
        whole = [value(4)]
        text = json.dumps(whole, indent=chance.choice([None, 1]), ensure_ascii=False).replace("\n", "\r\n")
        document = json_items.read(io.BytesIO(text.encode(chance.choice(["utf-8", "utf-8-sig"]))))
        for item in document.items():
            named = whole
            for key in item.keys:
                named = named[int(key) if isinstance(named, list) else key]
            assert json.loads(document.text(item)) == named
        assert item.keys == ()


def test_a_build_path_is_found_wherever_it_stands():
    assert messages(nested(b'"\\/tmp\\/scratch-x1\\/first"')) == [
        "out!b.whl!c.json holds the path that it was built at"
    ]
    assert len(messages(zipped({"tmp/scratch-x1/first/a": ""}))) == 1
    assert len(messages("/scratch-x1/first".encode("utf-16-le"))) == 1
    for edge in (archives.CHUNK_BYTES, archives.CHUNK_BYTES - 1024):
        for before in range(0, 30, 3):
            data = bytes(edge - before) + b"/t/scratch-x1/a /home/ann/src/a.c" + bytes(2000)
            found = contents.find_paths(io.BytesIO(data), "scratch-x1")
            assert (found.after_scratch[:2], found.absolute) == ("/a", ["/home/ann/src/a.c"])


@pytest.mark.parametrize(
    "text", ["at /home/ann/a.c", "file:///Users/ann/a", "cc -I/opt/sdk/include", r"C:\Users\ann\a"]
)
def test_other_absolute_paths(text):
    assert [it.severity for it in survey(text.encode()).context.outcome.findings] == ["warning"]


def test_one_finding_names_the_members_that_hold_a_path():
    (finding,) = survey(tarred({"a": b"/scratch-x1", "b": b"", "c": b"/scratch-x1"})).context.outcome.findings
    assert finding.message.startswith("out!a holds")
    assert finding.help.endswith("the same goes for 1 more item in it, such as c")


def test_what_only_looks_like_a_local_path():
    text = b"""#!/opt/python/bin/python
    #! /opt/python/bin/python
    https://example.com/home/ann/a //cdn/home/a/b "#/home/a/b" "/components/schemas/Pet" GET /api/v1/users /home/about
    2>/dev/null /var/tmp /usr/bin/env /etc/ssl/certs /proc/self/exe ./tmp/a/b ~/opt/a/b ${ROOT}/opt/a/b s/tmp/a/g </a/b>"""
    assert messages(text) == []


NOW = 1_800_000_000


@pytest.mark.parametrize(
    "line",
    [
        *('"2020-01-02T03:04:05Z"', '{"2020-01-02": 1}', "run-20200102T030405Z", "Thu, 02 Jan 2020 03:04"),
        *(f"x: {NOW}", f"x: {NOW}123", f"x: {NOW}.5", "build-20270115080000", '"createdAt": 1500000000'),
    ],
)
def test_time_stamps(line):
    assert contents.first_stamp(line, [NOW])


@pytest.mark.parametrize(
    "line",
    [
        *("iss-2608311502474022.md", '"id": 1234567890123456789', '"size": 1500000000', f"ab{NOW}cd"),
        *(
            "posts/2020-01-02-hello.md",
            "db/20200102030405_users.sql",
            '"format": 20200102',
            "00:11:22:33:44:55",
        ),
    ],
)
def test_what_is_no_time_stamp(line):
    assert contents.first_stamp(line, [NOW]) is None


@pytest.mark.parametrize(
    ("write", "selector"),
    [
        (lambda names: json.dumps(names).encode(), "out"),
        (lambda names: json.dumps({"a": dict.fromkeys(names)}).encode(), "out#/a"),
        (lambda names: json.dumps([[{"p": it} for it in names]] * 2).encode(), "out#/*/*/p"),
        (lambda names: "\r\n".join(names).encode("utf-8-sig"), "out"),
        (lambda names: zipped(dict.fromkeys(names, "")), "out"),
        (lambda names: nested(json.dumps(names).encode()), "out!*!c.json"),
    ],
)
def test_lists_must_be_in_byte_order(write, selector):
    assert messages(write(["B", "a10", "a9", "é"]), ordered=selector) == []
    (message,) = messages(write(["B", "a9", "a10"]), ordered=selector)
    assert message.endswith("`a9` stands before `a10`")


def test_every_set_of_causes_is_found_with_few_reruns():
    every = tuple(Variation)
    for guilty in (it for size in range(1, 8) for it in combinations(every, size)):
        differs = cache(lambda group, guilty=guilty: bool(set(group) & set(guilty)))
        assert trial.find_causes(every, differs) == [(it,) for it in guilty]
        assert differs.cache_info().misses <= (3 if guilty == ("path",) else 7 if len(guilty) == 1 else 13)
    for pair in combinations(every, 2):
        assert trial.find_causes(every, lambda group, pair=pair: set(pair) <= set(group)) == [pair]
