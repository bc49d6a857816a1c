//! In these texts `>` marks the first and last line: those cited in the old, those expected in the new.

use super::{Bond, Match, Matches, Transfer};
use crate::cite::anchor::{Version, range};
use crate::cite::scan::{Language, Lines};

fn read(file: &str, text: &str) -> (Version, Option<Lines>) {
    let marked: Vec<_> = (1..).zip(text.lines()).filter(|(_, line)| line.starts_with('>')).collect();
    let lines = marked.first().zip(marked.last()).map(|(first, last)| Lines { start: first.0, end: last.0 });
    let plain: Vec<_> = text.lines().map(|line| line.strip_prefix('>').unwrap_or(line)).collect();
    (Version::new(Language::of(file.as_bytes()), plain.join("\n").into()), lines)
}

/// What the marked lines of `old` are matched to, and the marked lines of `new`.
fn follow(file: &str, old: &str, new: &str) -> (Option<Match>, Option<Lines>) {
    let ((old, cited), (new, expected)) = (read(file, old), read(file, new));
    (Matches::between(&old, &new).follow(cited.expect("a marked line")), expected)
}

#[track_caller]
fn assert_bond(bond: Bond, file: &str, old: &str, new: &str) {
    let (found, expected) = follow(file, old, new);
    assert_eq!(found, Some(Match { lines: expected.expect("a marked line"), bond }));
}

#[track_caller]
fn assert_proved(file: &str, old: &str, new: &str) {
    assert_bond(Bond::Proved, file, old, new);
}

#[track_caller]
fn assert_unproved(file: &str, old: &str, new: &str) {
    let (found, _) = follow(file, old, new);
    assert!(found.is_none_or(|found| found.bond != Bond::Proved), "{found:?}");
}

#[test]
fn a_line_is_proved_only_where_its_text_is_and_nothing_else_fits() {
    assert_proved("a.py", "apple()\n>berry()\ncherry()", "fig()\napple()\n>berry()\ncherry()");
    assert_unproved("a.py", "apple()\n>berry(1)\ncherry()", "apple()\nberry(2)\ncherry()");
    assert_unproved("a.py", "apple()\n>berry()\ncherry()", "apple()\nplum()\ncherry()\nberry()");
    assert_unproved("a.py", ">apple()", "fig()\napple()\nplum()\napple()\nkiwi()");
    assert_unproved("a.py", "fig()\n>apple()\nplum()\napple()\nkiwi()", "lime()\napple()\npear()");
}

const REFUND: &str = "def test_refund():\n    buy(lamp)\n    refund(lamp)\n>    assert balance == 0\n";

#[test]
fn a_copy_above_or_below_is_another_block() {
    let copy = REFUND.replace("test_refund", "test_gift").replace("\n>", "\n");
    let edited = REFUND.replace("refund(lamp)", "refund(lamp, fee)");
    assert_proved("a.py", REFUND, &format!("{copy}\n{edited}"));
    assert_proved("a.py", REFUND, &format!("{edited}\n{copy}"));
}

#[test]
fn a_copy_does_not_hide_an_edit() {
    let old = "jobs:\n  nightly:\n    image: worker\n>    timeout: 30";
    let new = "jobs:\n  weekly:\n    image: worker\n    timeout: 30\n  nightly:\n    image: worker\n>    timeout: 90";
    assert_bond(Bond::Edited, "a.yml", old, new);
}

#[test]
fn the_next_header_does_not_vouch_for_a_last_line() {
    let old = "mail:\n  image: one\n>  restart: always\ncache:\n  image: two";
    let new = "mail:\n  image: six\n>  restart: always\nqueue:\n  image: ten\n  restart: always\ncache:\n  image: two";
    assert_proved("a.yml", old, new);
    let old = "switch (kind) {\ncase MAIL:\n  send(one);\n>  flush(queue);\ncase DROP:\n  drop();\n}";
    let new = "switch (kind) {\ncase MAIL:\n  send(two);\n>  flush(queue);\ncase FAX:\n  fax();\n  flush(queue);\ncase DROP:\n  drop();\n}";
    assert_proved("a.c", old, new);
}

#[test]
fn a_new_function_is_not_the_deleted_one_that_ended_alike() {
    let old = "def drop(user):\n    erase(user)\n>    session.commit()\n    cache.clear()\n\nmain()";
    assert_unproved(
        "a.py",
        old,
        "main()\n\ndef add(tag):\n    store(tag)\n    session.commit()\n    cache.clear()",
    );
}

#[test]
fn a_renamed_function_keeps_its_lines() {
    let body = "    user = find(key)\n>    erase(user)\n    audit(user, now)\n";
    assert_proved(
        "a.py",
        &format!("def drop(key):\n{body}"),
        &format!("import os\ndef forget(key):\n{body}"),
    );
}

#[test]
fn a_function_that_was_both_renamed_and_moved_may_be_a_copy() {
    let body = "    user = find(key)\n>    erase(user)\n    audit(user, now)\n";
    let others = "def one():\n    first()\ndef two():\n    second()\n";
    let (old, new) = (format!("def drop(key):\n{body}{others}"), format!("{others}def forget(key):\n{body}"));
    assert_bond(Bond::Probable, "a.py", &old, &new);
}

// gates: pin never a wrong repair
#[test]
fn a_common_line_needs_a_neighbour_that_vouches_for_it() {
    let old = "flush()\nstart()\nread_input(path)\n>flush()\nparse_all(text)\nstop()";
    assert_unproved("a.py", old, "flush()\nstart()\nconnect(host)\nflush()\nsend(packet)\nstop()");
    assert_proved("a.py", old, "flush()\nstart()\nread_input(path)\n>flush()\nsend(packet)\nstop()");
    let edited = "flush()\nstart()\nconnect(host)\n>flush(all)\nsend(packet)\nstop()";
    assert_bond(Bond::Edited, "a.py", &edited.replace("(all)", "(all, now)"), edited);
    // A neighbour vouches even after a small edit, and with new code on both sides of the two.
    let old = "flush()\nlock(door)\nread(path, mode, size, limit)\n>flush()\nparse_all(text)";
    let new = "flush()\nconnect(host)\nread(path, mode, size, limit, 0)\n>flush()\nsend(packet)";
    assert_proved("a.py", old, new);
}

#[test]
fn a_closer_goes_with_its_opener() {
    let old = ">fn steep() {\n    fill(pot);\n    wait_for(pot);\n>}";
    assert_proved(
        "a.rs",
        old,
        ">fn steep() {\n    fill(pot);\n    if cold {\n        wait_for(pot);\n    }\n>}",
    );
    assert_proved("a.rs", old, ">fn steep() {\n    fill(pot);\n>}\nfn rest() {\n    wait_for(pot);\n}");
}

#[test]
fn a_switch_keeps_its_closer_and_its_default_when_its_cases_change() {
    let old = "switch state {\ncase Ready:\n\trun()\ncase Idle:\n\trest()\n>default:\n\tfail(state)\n>}";
    assert_proved("a.go", old, "switch state {\ncase Ready,\n\tNew:\n\trun()\n>default:\n\tpanic(bug)\n>}");
}

#[test]
fn an_annotation_goes_with_its_definition() {
    let stop = "  void stop() {\n    close(inlet);\n>  }\n}";
    let new =
        format!("class Pump {{\n  @Override\n  void pause() {{\n    hold();\n  }}\n>  @Override\n{stop}");
    assert_proved("a.java", &format!("class Pump {{\n>  @Override\n{stop}"), &new);
}

#[test]
fn an_opener_stays_itself_inside_its_twin() {
    let old = ">try {\n  open(inlet);\n} catch (Jam jam) {\n  report(jam);\n}";
    let new = "try {\n  dial();\n>  try {\n    open(inlet);\n  } catch (Jam jam) {\n    report(jam);\n  }\n} finally {\n  drain();\n}";
    assert_proved("a.java", old, new);
}

#[test]
fn blocks_with_one_header_are_told_apart_by_their_bodies() {
    let (first, second) = ("if (at > 0) {\n  cut(text, 1);\n}\n", ">if (at > 0) {\n  cut(text);\n>}\n");
    let indent = |text: &str| text.replace('\n', "\n  ").replace("  >", ">  ").replacen("if", "  if", 1);
    let old = format!("if (suffix && long) {{\n{}\n}}\n{second}", indent(first));
    let new = format!("if (suffix) {{\n{}\n}} else {{\n{}\n}}", indent(first), indent(second));
    let (found, expected) = follow("a.c", &old, &new);
    assert!(found.is_none_or(|found| found.bond != Bond::Proved || Some(found.lines) == expected));
}

#[test]
fn a_row_of_equal_lines_that_grew_proves_none_of_them() {
    assert_unproved(
        "a.py",
        "start()\ntick(clock)\n>tick(clock)\nstop()",
        "start()\ntick(clock)\ntick(clock)\ntick(clock)\nstop()",
    );
}

#[test]
fn a_range_whose_ends_have_parted_is_not_proved() {
    let old = ">one()\ntwo()\nthree()\n>four()\nfive()\nsix()";
    assert_unproved("a.py", old, "four()\nfive()\nsix()\none()\ntwo()\nthree()");
}

#[test]
fn lines_that_were_split_or_joined_are_proved() {
    let (joined, split) = (">send(to, 'a b')", ">send(\n    to,\n    \"a b\",\n>)");
    assert_proved("a.py", joined, split);
    assert_proved("a.py", split, joined);
    assert_proved("a.py", ">from a import b, c", ">from a import (\n    b,\n    c,\n>)");
    assert_proved("a.rs", ">let x = all.iter().count();", ">let x = all\n    .iter()\n>    .count();");
    assert_proved("a.go", ">sum:=a+b", ">sum := a + b");
}

#[test]
fn what_formatters_add_to_wrap_a_line_is_layout() {
    assert_proved("a.py", ">total = price + tax", ">total = (\n    price + tax\n>)");
    assert_proved("a.py", ">def load() -> Table:\n    go()", ">def load() -> (\n    Table\n>):\n    go()");
    assert_proved("a.rs", ">all.map(|x| x.name)", ">all.map(|x| {\n    x.name\n>})");
    assert_proved("a.rs", ">fn load() -> Table {\n    go()\n}", ">fn load()\n>-> Table {\n    go()\n}");
    assert_proved("a.js", ">it('works', done => {\n  go()\n})", ">it(\"works\", (done) => {\n  go();\n});");
    assert_proved("a.js", "f(\n  a,\n>  late // why\n)", "f(\n  a,\n>  late, // why\n);");
    assert_proved(
        "a.js",
        ">for (n = 0; n < 9; n++) {\n  go()\n}",
        ">for (\n  n = 0;\n  n < 9;\n  n++\n>) {\n  go()\n}",
    );
    assert_proved("a.json", "{\n>  \"port\": 80\n}", "{\n>  \"port\": 80,\n  \"host\": 1\n}");
    assert_proved("a.sh", ">curl --silent url", ">curl \\\n>  --silent url");
}

#[test]
fn repeated_lines_that_a_formatter_touched_keep_their_order() {
    let old = "start()\ntick()\nlook()\n>tick()\nlook()\ntick()\nstop()";
    assert_proved("a.js", old, &old.replace("()", "();"));
}

#[test]
fn what_only_looks_like_layout_is_an_edit() {
    let edits = [
        ("a.py", "send('a b')", "send('ab')"),
        ("a.py", "run(SQL, (user))", "run(SQL, (user,))"),
        ("a.py", "value = table[key,]", "value = table[key]"),
        ("a.py", "limit = compute(a),", "limit = compute(a)"),
        ("a.py", "name = compute(a)", "name = (\n    compute(a),\n)"),
        ("a.py", "assert valid(a), 'bad'", "assert (\n    valid(a), 'bad'\n)"),
        ("a.py", "send(first, second, third)", "send(first, (\n    second, third\n))"),
        ("a.py", "total = price + tax * rate", "total = (\n    price + tax\n) * rate"),
        ("a.rs", "let args = (value,);", "let args = (value);"),
        ("a.c", "put(\"a\");", "put('a');"),
        ("a.c", "#define USE_TLS 1", "//#define USE_TLS 1"),
        ("a.js", "label = `${a} ${b}`;", "label = `${a}${b}`;"),
        ("a.js", "digits = /\\d{2,}/;", "digits = /\\d{2}/;"),
        ("a.js", "return compute(a);", "return\ncompute(a);"),
        ("a.js", "while (poll(a));", "while (poll(a))"),
        ("a.php", "implode(', ', $parts);", "implode(',', $parts);"),
        ("a.rb", "puts 'Hello #{name}'", "puts \"Hello #{name}\""),
        ("a.yml", "separator: '\\n'", "separator: \"\\n\""),
        ("a.css", ".menu .active {", ".menu.active {"),
        ("a.sh", "rm -r build", "rm -rbuild"),
        ("a.sh", "rm -rf build dist", "rm -rf build\ndist"),
        ("a.csv", "1,alice,", "1,alice"),
    ];
    for (file, old, new) in edits {
        let (found, _) = follow(file, &format!(">{old}"), new);
        assert!(found.is_none_or(|found| found.bond != Bond::Proved), "{old} is taken for {new}");
    }
}

#[test]
fn a_repeated_check_is_not_proved_by_its_position_when_the_steps_swap() {
    let (open, parse) = ("a, err := open()\n", "b, err := parse()\n");
    let check = "if err != nil {\n  fail(err)\n}\n";
    let cited = check.replace("  fail", ">  fail");
    assert_unproved("a.go", &format!("{open}{cited}{parse}{check}"), &format!("{parse}{check}{open}{check}"));
}

#[test]
fn a_new_block_that_shares_some_lines_is_not_the_deleted_one() {
    let setup = "    client = connect()\n    user = register()\n    login(user)\n";
    let last = "def test_last():\n    finish()\n";
    let old = format!("def test_delete():\n{setup}    delete()\n>    assert done\n{last}");
    assert_unproved(
        "a.py",
        &old,
        &format!("{last}def test_upload():\n{setup}    upload()\n    assert done\n"),
    );
    let old = "func (r *Reader) Close() {\n\tr.flush()\n>\tlock(all)\n}\nfunc Keep() {\n\tkeep()\n}";
    assert_unproved(
        "a.go",
        old,
        "func Keep() {\n\tkeep()\n}\nfunc (s *Socket) Close() {\n\ts.drain()\n\tlock(all)\n}",
    );
    let old = "- name: Lint\n  shell: bash\n>  timeout: 5\n  run: lint\n- name: End";
    assert_unproved(
        "a.yml",
        old,
        "- name: Go\n- name: Ship\n  shell: bash\n  timeout: 5\n  run: ship\n- name: End",
    );
}

#[test]
fn a_wrapper_that_keeps_the_name_does_not_keep_the_return() {
    let body = "    config = read()\n    rows = query(config)\n    check(rows)\n>    return rows\n";
    let wrapper = "def load():\n    rows = cached(fetch)\n    return rows\n";
    assert_proved("a.py", &format!("def load():\n{body}"), &format!("{wrapper}def fetch():\n{body}"));
}

#[test]
fn a_function_is_followed_into_another_file_and_a_stray_line_is_not() {
    let across = |stayed: &str, arrived: &str| {
        let (old, cited) = read("a.py", &format!("setup()\n{REFUND}"));
        let ((stayed, _), (new, expected)) = (read("a.py", stayed), read("b.py", arrived));
        let moved =
            Matches::across_files(&old, &Matches::between(&old, &stayed), &new, &[], Transfer::BetweenFiles);
        (moved.follow(cited.unwrap()).filter(Match::is_sure).map(|found| found.lines), expected)
    };
    let (found, expected) = across("setup()", &format!("import shop\n{REFUND}"));
    assert_eq!(found, expected);
    assert_eq!(across("setup()", "def test_empty():\n    assert balance == 0").0, None);
    assert_eq!(across(&format!("setup()\n{REFUND}"), REFUND).0, None);
}

#[test]
fn the_shortcut_needs_a_block_that_is_unique_and_unchanged() {
    let shortcut = |new: &str| {
        let (old, cited) = read("a.py", REFUND);
        range::in_unchanged_block(&old, cited.unwrap(), &read("a.py", new).0).map(|lines| lines.start)
    };
    assert_eq!(shortcut(&format!("import shop\n{REFUND}")), Some(5));
    assert_eq!(shortcut(&REFUND.replace("buy", "rent")), None);
    assert_eq!(shortcut(&format!("{REFUND}{REFUND}")), None);
    assert_eq!(shortcut(&format!("{REFUND}    assert done\n")), None);
}

/// A line, and a number that stays with it through every edit.
type Line = (u32, String);

/// Functions that draw their bodies from a few statements, and are copied, moved and edited.
struct Repetitive {
    random: fastrand::Rng,
    serial: u32,
    functions: Vec<Vec<Line>>,
}

impl Repetitive {
    fn line(&mut self, text: String) -> Line {
        self.serial += 1;
        (self.serial, text)
    }

    /// One that `function` does not have yet: two equal lines in one block cannot be told apart.
    fn statement(&mut self, function: &[Line]) -> Line {
        loop {
            let text = format!("    step_{}(state);", self.random.u32(..14));
            if function.iter().all(|(_, other)| *other != text) {
                return self.line(text);
            }
        }
    }

    fn add(&mut self, body: &[Line]) {
        let mut function = vec![self.line(format!("fn case_{}() {{", self.serial))];
        function.extend(body.iter().map(|(_, text)| self.line(text.clone())).collect::<Vec<_>>());
        while function.len() < 4 {
            function.push(self.statement(&function));
        }
        function.push(self.line("}".into()));
        self.functions.insert(self.random.usize(..=self.functions.len()), function);
    }

    fn refactor(&mut self) {
        let at = self.random.usize(..self.functions.len());
        let function = self.functions[at].clone();
        let inside = self.random.usize(1..function.len() - 1);
        match self.random.u32(..6) {
            0 => self.add(&function[1..function.len() - 1]),
            1 => self.functions[at][inside] = self.statement(&function),
            2 if function.len() < 10 => {
                let statement = self.statement(&function);
                self.functions[at].insert(inside, statement);
            }
            3 if self.functions.len() > 3 => drop(self.functions.remove(at)),
            4 => self.random.shuffle(&mut self.functions),
            _ => self.add(&[]),
        }
    }
}

#[test]
fn in_repetitive_code_a_proof_leads_to_the_very_same_line() {
    let version = |lines: &[Line]| {
        let texts: Vec<_> = lines.iter().map(|(_, text)| text.as_str()).collect();
        Version::new(Language::Rust, texts.join("\n").into())
    };
    let (mut survivors, mut proved) = (0, 0);
    for seed in 0..40 {
        let mut code =
            Repetitive { random: fastrand::Rng::with_seed(seed), serial: 0, functions: Vec::new() };
        (0..5).for_each(|_| code.add(&[]));
        for step in 0..25 {
            let before = code.functions.concat();
            code.refactor();
            let after = code.functions.concat();
            let matches = Matches::between(&version(&before), &version(&after));
            for (number, line) in (1..).zip(&before) {
                survivors += usize::from(after.contains(line));
                if let Some(Match { lines, bond: Bond::Proved }) = matches.follow(Lines::one(number)) {
                    assert_eq!(after[lines.start as usize - 1], *line, "seed {seed}, step {step}");
                    proved += 1;
                }
            }
        }
    }
    assert!(100 * proved >= 99 * survivors, "{proved} of {survivors}");
}
