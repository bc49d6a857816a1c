"""Maven, Gradle, Ruby and CMake; and what is said of the code that no step covers."""

import pytest

PYTHON = {"pyproject.toml": "", "tests/test_a.py": "def test_a():\n    assert 1\n"}
JAVA_TEST = "class AppTest { @Test void adds() {} }"
SPEC = 'describe "cart" do\n  it "adds" do\n  end\nend\n'
PHP_TEST = {"tests/CartTest.php": "<?php function testAdds() {}"}


def test_maven_runs_once_for_all_modules_through_its_wrapper(found):
    pom = "<project><modules><module>core</module><!-- <module>old</module> --></modules></project>"
    files = {
        "backend/pom.xml": pom,
        "backend/mvnw": "",
        "backend/core/pom.xml": "",
        "backend/old/pom.xml": "",
    }
    result = found({**files, "backend/core/src/test/java/com/example/AppTest.java": JAVA_TEST})
    assert result.runs == {"maven-verify:backend": "./mvnw --batch-mode verify"}
    assert result.steps["maven-verify:backend"]["tests"] == "junit"
    assert "backend/old/pom.xml: no test command" in result.reasons


def test_gradle_runs_once_and_writes_its_reports_anew(found):
    result = found(
        {"settings.gradle.kts": "", "app/build.gradle.kts": "", "app/src/jvmTest/ATest.kt": JAVA_TEST}
    )
    assert result.runs == {"gradle-check": "gradle check --rerun-tasks --no-daemon"}


def test_rspec_writes_a_report_only_if_the_project_has_the_gem(found):
    result = found({"Gemfile": "gem 'rspec'\n# gem 'rspec_junit_formatter'\n", "spec/cart_spec.rb": SPEC})
    assert result.steps["rspec"] == {
        "run": ["bundle", "exec", "rspec"],
        "needs": ["bundle-install"],
        "requires": ["bundle"],
    }
    assert "add the gem rspec_junit_formatter" in result.reasons
    assert (
        found({"Gemfile": "gem 'rspec_junit_formatter'\n"}).steps["rspec"]["report"]
        == ".gates-build/rspec.xml"
    )


def test_minitest_needs_a_task(found):
    assert (
        "no Rakefile has a `test` task" in found({"Gemfile": "", "test/test_a.rb": "def test_a\nend"}).reasons
    )
    assert found({"Rakefile": "Rake::TestTask.new"}).runs["rake-test"] == "bundle exec rake test"


def test_cmake_that_another_build_starts_is_left_to_it(found):
    assert list(found({**PYTHON, "CMakeLists.txt": "project(fast C)\n"}).steps) == ["pytest"]


@pytest.mark.parametrize(
    ("files", "language"),
    [
        ({"spec/cart_spec.rb": SPEC}, "Ruby"),
        ({"backend/src/test/java/com/example/AppTest.java": JAVA_TEST}, "Java"),
        ({"web/package.json": "{}", "web/cart.test.ts": "test('adds', () => {})"}, "TypeScript"),
        ({"Gemfile": "", "spec/a_spec.rb": SPEC, "engines/billing/spec/b_spec.rb": SPEC}, "Ruby"),
        ({"Rakefile": "Rake::TestTask.new", "test/b_test.rb": "def test_b\nend"}, "Rake in ."),
        ({"cli.bats": "@test 'runs' {}"}, "Shell"),
        ({**PHP_TEST, "Makefile": "test:\n\tpytest\n"}, "PHP"),
    ],
)
def test_tests_that_no_step_runs_are_a_gap_beside_those_that_one_does(found, files, language):
    result = found({**PYTHON, **files})
    assert [gap.group for gap in result.gaps] == [language]
    assert result.status == "unavailable"


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"tests/fixtures/cart_spec.rb": SPEC}, "this Ruby file"),
        ({"tests/googletest-1.16.0/a_test.cc": "TEST(A, B) {}"}, "this C++ file"),
        ({**PHP_TEST, "Makefile": "test:\n\t./all-suites\n"}, "this PHP file"),
        ({**PHP_TEST, "CMakeLists.txt": "project(a)\nenable_testing()\n"}, "this PHP file"),
        ({"tools/deep/tidy.lua": "print(1)"}, "Lua (1 file, such as tools/deep/tidy.lua)"),
    ],
)
def test_what_may_be_no_gap_is_named_and_fails_nothing(found, files, said):
    result = found({**PYTHON, **files})
    assert said in result.reasons
    assert result.status == "declared-unverified"


def test_any_source_makes_the_plan_applicable(found):
    result = found({"docs/notes.md": "", "bin/deploy.sh": "true"})
    assert result.status == "unavailable"
    assert result.gaps == ()


@pytest.mark.parametrize("missed", ["tests/api/test_y.py", "tests/parser_test.py"])
def test_a_file_that_unittest_would_not_find_is_a_gap(found, missed):
    case = "class T(Base):\n    def test_a(self): pass\n"
    files = {
        "setup.py": "",
        "tests/__init__.py": "",
        "tests/test_x.py": f"import unittest\n{case}",
        missed: case,
    }
    assert [gap.source for gap in found(files).gaps] == [missed]


def test_a_gradle_build_inside_another_runs_its_own_tests(found):
    builds = dict.fromkeys(
        ["settings.gradle", "tools/settings.gradle", "logic/settings.gradle", "logic/src/A.kt"], ""
    )
    assert list(found({**builds, "tools/src/test/ATest.kt": JAVA_TEST}).steps) == [
        "gradle-check",
        "gradle-check:tools",
    ]


def test_the_tests_that_an_environment_of_tox_leaves_out_are_a_gap(found):
    case = "import unittest\nclass Case(unittest.TestCase):\n    def test_a(self): ...\n"
    files = {f"tests/{folder}__init__.py": "" for folder in ("", "unit/", "slow/")}
    files |= {"tests/unit/test_a.py": case, "tests/slow/test_b.py": case, "pyproject.toml": ""}
    result = found(
        files | {"tox.ini": "[testenv:unit]\ncommands = python -m unittest discover -s tests/unit\n"}
    )
    assert [gap.source for gap in result.gaps] == ["tests/slow/test_b.py"]


def test_a_plain_class_of_tests_needs_pytest_unless_it_is_a_mixin(found):
    plain = "import unittest\nclass TestPlain:\n    def test_a(self): ...\n"
    assert list(found({"pyproject.toml": "", "test_a.py": plain}).steps) == ["pytest"]
    settings = "import unittest\nclass TestConfig:\n    DEBUG = 1\n\nclass A(unittest.TestCase):\n    def test_a(self): ...\n"
    assert list(found({"test_a.py": settings}).steps) == ["unittest"]
    assert list(found({"test_a.py": plain + "class Case(TestPlain, unittest.TestCase): ...\n"}).steps) == [
        "unittest"
    ]


def test_all_hooks_are_a_step_if_a_session_of_nox_runs_them_and_those_left_out_are_named(found):
    noxfile = "@nox.session\ndef lint(s):\n    options = ['--all-files']\n    s.run('pre-commit', 'run', *options)\n"
    config = "repos: [{hooks: [{id: black}, {id: types}]}]\n"
    assert "pre-commit" in found({"noxfile.py": noxfile, ".pre-commit-config.yaml": config}).steps
    result = found({"noxfile.py": None, ".pre-commit-config.yaml": config + "ci: {skip: [types]}\n"})
    assert "the step leaves out types" in result.reasons
