//! The line map against real `git diff -U0`, and against its own diff.

use std::fs;
use std::process::Command;

use gates_core::linemap::{Hunk, LineMap, Mapped};

/// Two versions of a file over few distinct lines, so that the diff has much to slide.
fn versions(seed: u64) -> (Vec<u64>, Vec<u64>) {
    let mut random = fastrand::Rng::with_seed(seed);
    let old: Vec<_> = (0..random.usize(..60)).map(|_| random.u64(..12)).collect();
    let mut new = old.clone();
    for _ in 0..random.usize(..6) {
        let start = random.usize(..=new.len());
        let end = (start + random.usize(..4)).min(new.len());
        new.splice(start..end, (0..random.usize(..4)).map(|_| random.u64(..16)));
    }
    (old, new)
}

fn git_hunks(old: &[u64], new: &[u64]) -> Vec<Hunk> {
    let folder = tempfile::tempdir().unwrap();
    for (name, lines) in [("old", old), ("new", new)] {
        fs::write(folder.path().join(name), lines.iter().map(|it| it.to_string() + "\n").collect::<String>())
            .unwrap();
    }
    let arguments =
        ["diff", "--no-index", "--no-color", "--no-ext-diff", "--inter-hunk-context=0", "-U0", "old", "new"];
    let diff = Command::new("git").args(arguments).current_dir(&folder).output().unwrap();
    let side = |text: &str| {
        let (start, count) = text[1..].split_once(',').unwrap_or((&text[1..], "1"));
        (start.parse().unwrap(), count.parse().unwrap())
    };
    let headers = str::from_utf8(&diff.stdout).unwrap().lines().filter_map(|line| line.strip_prefix("@@ "));
    headers
        .map(|it| it.split(' ').collect::<Vec<_>>())
        .map(|it| Hunk::from_header(side(it[0]), side(it[1])))
        .collect()
}

/// The lines kept, after checking that each has equal text and that they stay in order.
fn kept(map: &LineMap, old: &[u64], new: &[u64]) -> usize {
    let pairs = (0..old.len()).filter_map(|line| match map.map(line as u32) {
        Mapped::Kept(there) => Some((line, there as usize)),
        Mapped::Replaced(_) => None,
    });
    let pairs: Vec<_> = pairs.collect();
    assert!(pairs.iter().all(|(line, there)| old[*line] == new[*there]));
    assert!(pairs.is_sorted_by(|a, b| a.1 < b.1));
    pairs.len()
}

#[test]
fn every_line_that_git_hunks_map_has_equal_text() {
    let mut insertions = 0;
    for seed in 0..300 {
        let (old, new) = versions(seed);
        let hunks = git_hunks(&old, &new);
        insertions += hunks.iter().filter(|hunk| hunk.old.is_empty()).count();
        let removed: usize = hunks.iter().map(|hunk| hunk.old.len()).sum();
        assert_eq!(kept(&LineMap::new(hunks), &old, &new), old.len() - removed, "seed {seed}");
    }
    assert!(insertions > 50);
}

#[test]
fn every_line_that_our_own_diff_maps_has_equal_text() {
    for seed in 0..3000 {
        let (old, new) = versions(seed);
        kept(&LineMap::coarse(&old, &new), &old, &new);
        assert!(kept(&LineMap::between(&old, &new), &old, &new) + 15 >= old.len(), "seed {seed}");
    }
}

#[test]
fn an_insertion_after_a_line_does_not_contain_it() {
    let map = LineMap::new(vec![Hunk::from_header((3, 0), (4, 2))]);
    assert_eq!([map.map(2), map.map(3)], [Mapped::Kept(2), Mapped::Kept(5)]);
}
