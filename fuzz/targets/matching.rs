//! The matching of two versions, and records. A form feed parts the old file from the new.

#![no_main]

use gates_core::cite::anchor::{Bond, Excerpt, Match, Matches, Transfer, Version, range};
use gates_core::cite::scan::{Language, Lines};

const FILES: [&str; 6] = ["a.rs", "a.py", "a.md", "a.yml", "a.toml", "a.js"];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [start, choice, files @ ..] = input else { return };
    let mut parts = files.splitn(2, |byte| *byte == b'\x0c');
    let texts = [parts.next().unwrap(), parts.next().unwrap_or_default()];
    let language = Language::of(FILES[usize::from(choice / 16) % FILES.len()].as_bytes());
    let [old, new] = texts.map(|text| Version::new(language, text.to_vec()));
    if let Some(first) = u32::from(*start).checked_rem(old.line_count()) {
        let end = old.line_count().min(first + 1 + u32::from(choice % 16));
        check(&old, Lines { start: first + 1, end }, &new);
    }
});

fn check(old: &Version, cited: Lines, new: &Version) {
    let core = range::Core::of(old, cited);
    let lines = core.lines;
    let excerpt = Excerpt::parse(&Excerpt::write(old, cited), cited).expect("an excerpt reads back");
    let across = |how| Matches::across_files(old, &Matches::default(), new, &[], how);
    let all = [Matches::between(old, new), across(Transfer::BetweenFiles), across(Transfer::EarlierCopy)];
    let matched = all.map(|matches| matches.follow(lines).map(|found| found.lines));
    let others = [
        range::in_unchanged_block(old, lines, new),
        range::as_same_definition(old, lines, new),
        excerpt.find(new).map(|seen| seen.lines),
    ];
    for found in matched.into_iter().chain(others).flatten() {
        assert!(found.is_possible() && found.end <= new.line_count(), "{lines} went to {found}");
        range::difference(old, lines, new, found);
    }
    assert_eq!(excerpt.find(old).map(|seen| seen.lines), Some(cited), "a record fits its own file");
    if !core.is_wordless {
        let stayed = Matches::between(old, old).follow(lines);
        assert_eq!(stayed, Some(Match { lines, bond: Bond::Proved }), "nothing moves in an unchanged file");
    }
}
