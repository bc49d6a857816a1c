"""Inputs that would expose quadratic work, each at full size and at a tenth of it."""

import subprocess

import pytest

from benches.monorepo import git


def source(count, first=0):
    return "".join(f"value_{n} = compute({n})\n" for n in range(first, first + count))


def cites(numbers, path="a.py"):
    return "".join(f"- the claim is at {path}:{n}\n" for n in numbers)


def long_file(size):
    count = 500_000 // size
    edited = "".join(
        f"{line}\n" + "edit()\n" * (at % 100 == 0) for at, line in enumerate(source(count).splitlines())
    )
    yield [], {"a.py": source(count), "doc.md": cites(range(1, count, 100))}
    yield [1], {"a.py": edited.replace("001)", "001, 1)")}


def identical_lines(size):
    count = 500_000 // size
    yield [], {"a.py": "same(line)\n" * count, "doc.md": cites(range(1, count, 100))}
    yield [1], {"a.py": "top()\n" + ("same(line)\n" * 999 + "other()\n") * (count // 1000)}


def long_line(size):
    line = "words and more words, a.py:2 " + "filler text [x] `y` (z) " * 170
    yield [], {"a.py": "x = '" + "y" * (20_000_000 // size) + "'\nlast()\n", "doc.md": line * (5000 // size)}
    yield [1], {"a.py": "top()\nx = '" + "z" * (20_000_000 // size) + "'\nlast()\n"}


def many_citations(size):
    count = 50_000 // size
    yield [], {"a.py": source(count + 5), "doc.md": cites(range(1, count))}
    yield [1], {"a.py": "top()\n" + source(count + 5), "doc.md": cites(range(2, count + 1))}
    yield (
        [2],
        {
            "a.py": "top()\nmore()\n" + source(count + 5),
            "doc.md": "# Title\n" + cites(range(2, count + 1)).replace("claim", "fact"),
        },
    )


def doubled_page(size):
    """Each of its citations has a sentence of its own, and then it gains as many again."""
    count = 25_000 // size

    def sentences(numbers):
        return "".join(f"Rule r{n} of part p{n} is kept by a.py:{n} in all c{n} cases.\n\n" for n in numbers)

    yield [], {"a.py": source(2 * count), "doc.md": sentences(range(1, count))}
    yield [1], {"doc.md": sentences(range(1, 2 * count))}


def mass_rename(size):
    files = range(20_000 // size)
    yield (
        [],
        {
            **{f"old/{n % 100}/f{n}.py": source(10, 10 * n) for n in files},
            "doc.md": "".join(cites([3], f"f{n}.py") for n in files),
        },
    )
    yield (
        [1],
        {"old": None, **{f"new/{n % 100}/g{n}.py": "top()\n" * (n % 2) + source(10, 10 * n) for n in files}},
    )


def half_merges(size):
    """Each topic forks ten merges back, and adds a document."""
    yield [], {"a.py": source(100)}
    for topic in range(15_000 // size):
        main, name = 2 * topic + 1, f"docs/{topic % 100}/d{topic}.md"
        yield [max(main - 20, 1)], {name: cites([topic % 90 + 1])}
        yield (
            [main, main + 1],
            {name: cites([topic % 90 + 1]), "a.py": f"top({topic})\n" * (topic % 7) + source(100)},
        )


def build(root, commits):
    git(root, "init", "-q", "-b", "main")
    with subprocess.Popen(
        ["git", "fast-import", "--quiet", "--force"], cwd=root, stdin=subprocess.PIPE, text=True
    ) as importer:
        for mark, (parents, files) in enumerate(commits, 1):
            importer.stdin.write(
                f"commit refs/heads/main\nmark :{mark}\ncommitter Dev <dev@example.com> {mark} +0000\ndata 0\n"
            )
            importer.stdin.writelines(
                f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False)
            )
            for path, text in files.items():
                importer.stdin.write(
                    f"D {path}\n" if text is None else f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
                )
    git(root, "reset", "-q", "--hard")


@pytest.mark.parametrize("divisor", [10, 1])
@pytest.mark.parametrize(
    "corner", [long_file, identical_lines, long_line, many_citations, doubled_page, mass_rename, half_merges]
)
def test_corner(timed, tmp_path, corner, divisor):
    build(tmp_path, corner(divisor))
    name = corner.__name__ + "/10" * (divisor == 10)
    timed(name, ["gates", "cite", "--no-cache", "--diff", "--format", "json"], tmp_path, rounds=1)
