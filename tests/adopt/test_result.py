"""What `gates run` does with the steps that adopt has written."""

import json

from tests.adopt.support import adopt
from tests.support import requires

CMAKE = """cmake_minimum_required(VERSION 3.21)
project(demo NONE)
option(DEMO_BUILD_TESTS "Build the tests" OFF)
if(DEMO_BUILD_TESTS)
  enable_testing()
  add_test(NAME runs COMMAND true)
  add_test(NAME forgotten COMMAND true)
  set_tests_properties(forgotten PROPERTIES DISABLED ON)
endif()
"""


def verdicts(repo, *arguments):
    done = repo.gates("run", "--keep-going", "--format", "json", *arguments)
    return {step["name"]: step["verdict"] for step in json.loads(done.stdout)["steps"]}, done.stderr


@requires("cmake")
def test_ctest_shows_the_test_that_never_runs_and_leaves_the_tree_clean(repo):
    repo.commit({"CMakeLists.txt": CMAKE})
    adopt(repo, only=["config"])
    repo.commit()
    steps, said = verdicts(repo, "gates-tests")
    assert steps == {"cmake-build": "passed", "ctest": "passed", "gates-tests": "failed"}
    assert "forgotten" in said
    assert repo.git("status", "--porcelain") == ""


def test_a_pull_request_runs_and_judges_only_the_members_that_it_affects(repo):
    script = {"scripts": {"test": "node --test"}}
    test = "require('node:test')('adds', {%s}, () => {})\n"
    files = {f"libs/{name}/package.json": json.dumps({"name": name, **script}) for name in ("one", "two")}
    repo.commit({**files, "libs/one/a.test.js": test % "", "libs/two/a.test.js": test % ""})
    adopt(repo, only=["config"])
    base = repo.commit()
    repo.commit({"libs/two/b.test.js": test % "skip: true"})
    steps, said = verdicts(
        repo, "--since", base, "--jobs", "2", "gates-tests", "npm-test:one", "npm-test:two"
    )
    assert steps == {"npm-test:one": "not_run", "npm-test:two": "passed", "gates-tests": "failed"}
    assert "libs/two/b.test.js" in said
    assert "libs/one/a.test.js" not in said
    assert "the tests of npm-test:one were not judged" in said
