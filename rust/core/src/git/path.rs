//! Arithmetic on repository paths.

use bstr::{BString, ByteSlice};

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(path, |(_, name)| name)
}

/// Empty at the root.
pub fn folder(path: &[u8]) -> &[u8] {
    path.rsplit_once_str("/").map_or(&[], |(folder, _)| folder)
}

pub fn extension(path: &[u8]) -> Option<&[u8]> {
    file_name(path).rsplit_once_str(".").filter(|(stem, _)| !stem.is_empty()).map(|(_, extension)| extension)
}

pub fn segments(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|segment| !segment.is_empty())
}

/// Follows `relative` from `folder`; `None` if it leaves the repository.
pub fn join(folder: &[u8], relative: &[u8]) -> Option<BString> {
    let mut joined: Vec<_> = segments(folder).collect();
    for segment in segments(relative) {
        match segment {
            b"." => {}
            b".." => _ = joined.pop()?,
            _ => joined.push(segment),
        }
    }
    Some(joined.join(&b'/').into())
}

/// The way from `folder` to `path`.
pub fn relative(folder: &[u8], path: &[u8]) -> BString {
    let shared = segments(folder).zip(segments(path)).take_while(|(a, b)| a == b).count();
    let up = segments(folder).skip(shared).map(|_| &b".."[..]);
    up.chain(segments(path).skip(shared)).collect::<Vec<_>>().join(&b'/').into()
}

/// Whether `path` ends with the whole segments of `tail`.
pub fn ends_with(path: &[u8], tail: &[u8]) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with(b"/"))
}

/// The rest of `path` below `folder`.
pub fn below<'a>(folder: &[u8], path: &'a [u8]) -> Option<&'a [u8]> {
    if folder.is_empty() { Some(path) } else { path.strip_prefix(folder)?.strip_prefix(b"/") }
}

/// The last `count` segments.
pub fn tail(path: &[u8], count: usize) -> &[u8] {
    path.rfind_iter("/").nth(count - 1).map_or(path, |at| &path[at + 1..])
}
