use bstr::ByteSlice;

use super::*;

fn outline(dialect: Dialect, text: &[u8]) -> Outline {
    Outline::new(dialect, text.lines())
}

/// Each line of `example` opens with the number of its parent, counted from 1, or with `-` for none.
#[track_caller]
fn check(dialect: Dialect, example: &str) {
    let (expected, lines): (Vec<_>, Vec<_>) =
        example.lines().skip(1).map(|line| line.split_once('|').unwrap()).unzip();
    let outline = outline(dialect, lines.join("\n").as_bytes());
    let parents = (0..lines.len() as u32).map(|line| outline.parent(line).map(|parent| parent + 1));
    let expected = expected.iter().map(|parent| parent.trim().parse().ok());
    assert_eq!(parents.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
}

#[test]
fn closers_and_clauses_belong_to_their_opener_and_annotations_to_what_follows() {
    check(
        Dialect::Braces,
        "
        -|class Pump {
        6|    /**
        6|     * Stops.
        6|     */
        6|    @Override
        1|    void stop(int valve,
        6|              int gauge) {
        6|        try {
        8|            close(valve);
        8|        } catch (Jam jam) {
       10|            report(jam);
        8|        } finally {
       12|            drain();
       12|        }
        6|    }
        1|}",
    );
}

#[test]
fn a_header_may_run_over_several_lines() {
    check(
        Dialect::Braces,
        "
        -|fn steep<T>(
        1|    pot: T,
        1|) -> Tea
        1|where
        1|    T: Pot,
        1|{
        1|    pot.fill()
        1|}",
    );
}

#[test]
fn text_at_the_margin_does_not_end_a_block_in_braces() {
    check(
        Dialect::Braces,
        r#"
        -|fn builds() {
        1|    expect("
        2|fn main() {
        2|}
        2|");
        7|// run();
        1|    finish();
        1|}
        -|fn next() {}"#,
    );
}

#[test]
fn labels_need_not_be_indented() {
    check(
        Dialect::Braces,
        "
        -|switch kind {
        1|case small:
        2|    shrink()
        1|default:
        4|    grow()
        1|}
        -|finish()",
    );
}

#[test]
fn python_has_decorators_and_long_strings() {
    check(
        Dialect::Python,
        r#"
        4|@route(
        1|    "/",
        1|)
        -|def index():
        4|    page = """
        5|def not_code():
        5|"""
        4|    if page:
        8|        return page
        8|    else:
       10|        return None"#,
    );
}

#[test]
fn headings_and_sections_open_blocks() {
    check(
        Dialect::Prose,
        "
        -|# Guide
        1|## Install
        2|```
        2|# no heading
        2|```
        1|## Run
        6|- item
        7|  more",
    );
    check(
        Dialect::Prose,
        "
        -|Guide
        1|=====
        1|Run
        3|---
        3|Text.",
    );
    check(
        Dialect::Sections,
        "
        -|[package]
        1|name = 1
        -|[features]
        3|name = 2",
    );
}

#[test]
fn definitions_are_told_from_calls() {
    let name = |header: &'static str| defined_name(header.as_bytes()).map(|name| name.to_str().unwrap());
    for header in [
        "pub(crate) async fn run<T>(",
        "func (s *Server) run(ctx Context) {",
        "    def self.run(now)",
        "public static <T> List<T> run(int a) {",
        "static char *run(void)",
        "class run(Base):",
    ] {
        assert_eq!(name(header), Some("run"), "{header}");
    }
    for header in
        ["run(", "return run(", "x = run(", "self.run(", "} else if (run) {", "it('def run', () => {"]
    {
        assert_eq!(name(header), None, "{header}");
    }
}

#[test]
fn any_text_gives_a_tree_that_holds_each_line_once() {
    const PIECES: [&str; 18] = [
        "f() {", "}", "} else {", "x;", "x", "", "// c", "@A", "@A(", ")", ") {", "{", "end", "# h",
        "\"\"\"", "/*", "*/", "case a:",
    ];
    fn visit(outline: &Outline, header: Option<u32>, seen: &mut Vec<u32>) {
        for child in outline.children(header) {
            seen.push(child);
            visit(outline, Some(child), seen);
        }
    }
    for seed in 0..20_000 {
        let mut random = fastrand::Rng::with_seed(seed);
        let lines: Vec<_> = (0..random.usize(..30))
            .map(|_| "  ".repeat(random.usize(..3)) + random.choice(PIECES).unwrap())
            .collect();
        let dialect =
            random.choice([Dialect::Braces, Dialect::Python, Dialect::Other, Dialect::Prose]).unwrap();
        let (outline, mut seen) = (Outline::new(dialect, lines.iter().map(String::as_bytes)), Vec::new());
        visit(&outline, None, &mut seen);
        seen.sort_unstable();
        let filled = (0..lines.len() as u32).filter(|line| !lines[*line as usize].trim().is_empty());
        assert_eq!(seen, filled.collect::<Vec<_>>(), "seed {seed}");
    }
}
