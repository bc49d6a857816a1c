//! The line map, and the placing of anchors on top of it. A form feed parts the old file from the new.

#![no_main]

use std::sync::Arc;

use gates_core::cite::anchor::{Excerpt, Placement, Search, Version, hint};
use gates_core::cite::scan::{Language, Lines};
use gates_core::linemap::{LineMap, Mapped};
use xxhash_rust::xxh3::xxh3_64;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [start, length, files @ ..] = input else { return };
    let mut parts = files.splitn(2, |byte| *byte == b'\x0c');
    let (old, new) = (parts.next().unwrap(), parts.next().unwrap_or_default());

    let [old_lines, new_lines] =
        [old, new].map(|text| text.split(|byte| *byte == b'\n').map(xxh3_64).collect::<Vec<_>>());
    for diff in [LineMap::between, LineMap::coarse] {
        check_map(&diff(&old_lines, &new_lines), &old_lines, &new_lines);
    }

    let [old, new] = [old, new].map(|text| Version::new(Language::Rust, text.to_vec()));
    if let Some(first) = u32::from(*start).checked_rem(old.line_count()) {
        let end = old.line_count().min(first + 1 + u32::from(length % 16));
        check_placing(&old, Lines { start: first + 1, end }, &new);
    }
});

fn check_map(map: &LineMap, old: &[u64], new: &[u64]) {
    let mut previous = None;
    for (line, text) in (0..).zip(old) {
        let mapped = map.map(line);
        assert!(!map.unchanged_through(line) || mapped == Mapped::Kept(line));
        match mapped {
            Mapped::Kept(there) => {
                assert_eq!(new[there as usize], *text, "a kept line has equal text");
                assert!(previous.replace(there) < Some(there), "kept lines stay in order");
            }
            Mapped::Replaced(lines) => assert!(lines.start <= lines.end && lines.end as usize <= new.len()),
        }
    }
}

fn check_placing(old: &Version, lines: Lines, new: &Version) {
    let diff = || Arc::new(Search::diff(old, new));
    let search = Search::within_file(old, new, &diff);
    let excerpt = Excerpt::parse(&Excerpt::write(old, lines), lines).expect("an excerpt reads back");
    let placements = [search.place(lines), Search::by_text(old, new).place(lines), excerpt.place(new)];
    for found in placements.iter().map(Placement::lines).chain([hint(&search, lines).0]).flatten() {
        assert!(found.is_possible() && found.end <= new.line_count(), "{lines} went to {found}");
    }
    assert_eq!(excerpt.place(old).lines(), Some(lines), "nothing moves in an unchanged file");
}
