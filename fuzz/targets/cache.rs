//! The cache file: damaged, and forged with a right checksum so that the reader looks inside.

#![no_main]

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use gates_core::cache::Cache;
use gates_core::cite::anchor::{Fit, Matches};
use gates_core::cite::scan::Scan;
use xxhash_rust::xxh3::xxh3_64;

const KEY: &str = "key";
const VALUE: &str = "value";
const KEY_BYTES: usize = 16;

/// A segment that holds `VALUE` under `KEY`, and nothing else.
static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::open(folder.path());
    cache.put(&KEY, &VALUE);
    cache.save();
    fs::read(fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path()).unwrap()
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, bytes)) = input.split_first() else { return };
    let folder = tempfile::tempdir().unwrap();
    let header = SOUND.split_inclusive(|byte| *byte == b'\n').next().unwrap();
    let key = &SOUND[header.len()..][..KEY_BYTES];
    match choice % 3 {
        0 => check_damaged(folder.path(), bytes),
        1 => check_forged(folder.path(), &[header, bytes].concat()),
        _ => check_forged(folder.path(), &[header, key, &(bytes.len() as u32).to_le_bytes(), bytes].concat()),
    }
});

fn open(folder: &Path, segment: &[u8]) -> Cache {
    fs::write(folder.join("a.segment"), segment).unwrap();
    Cache::open(folder)
}

/// Each three bytes are one edit: a place, how many bytes go, and one that comes.
fn check_damaged(folder: &Path, edits: &[u8]) {
    let mut segment = SOUND.clone();
    for [at, lost, byte] in edits.as_chunks().0 {
        let start = usize::from(*at).min(segment.len());
        segment.splice(start..segment.len().min(start + usize::from(*lost)), [*byte]);
    }
    let expected = (segment == *SOUND).then_some(VALUE);
    assert_eq!(open(folder, &segment).get::<String>(&KEY).as_deref(), expected);
}

/// Such a segment may say anything, but it must not stop a run nor lose what the run learns.
fn check_forged(folder: &Path, body: &[u8]) {
    let cache = open(folder, &[body, &xxh3_64(body).to_le_bytes()].concat());
    cache.get::<Scan>(&KEY);
    cache.get::<Matches>(&KEY);
    cache.get::<Fit>(&KEY);
    let before = cache.get::<Vec<String>>(&KEY);
    cache.put(&"new", &VALUE);
    cache.save();
    let reopened = Cache::open(folder);
    assert_eq!(reopened.get::<String>(&"new").as_deref(), Some(VALUE));
    assert_eq!(reopened.get(&KEY), before);
}
