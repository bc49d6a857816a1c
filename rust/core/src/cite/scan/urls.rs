//! Link destinations, and the URLs under which forges show files.

use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::numbers::{self, Item, Notation};
use super::paths::MAX_PATH;
use super::{Spelling, Style};
use crate::text::Span;

/// What stands between the project and the branch: GitLab, GitHub, Gitea and Forgejo.
const FILE_VIEWS: [&str; 8] =
    ["/-/blob/", "/-/tree/", "/blob/", "/tree/", "/blame/", "/src/branch/", "/src/commit/", "/src/tag/"];

pub enum Destination {
    /// A file, perhaps with lines.
    File(Spelling, Option<Item>),
    Elsewhere,
}

/// Where the URL that starts at `start` ends. Brackets within it come in pairs.
pub fn end(text: &[u8], start: usize) -> usize {
    let mut depth = 0usize;
    let length = text[start..].iter().take(4 * MAX_PATH).take_while(|byte| match byte {
        b'(' | b'[' => {
            depth += 1;
            true
        }
        b')' | b']' => depth.checked_sub(1).inspect(|less| depth = *less).is_some(),
        _ => !byte.is_ascii_whitespace() && !b"<>\"`|".contains(byte),
    });
    start + length.count()
}

pub fn decode(written: &[u8]) -> BString {
    percent_encoding::percent_decode(written).collect::<Vec<_>>().into()
}

pub fn destination(text: &[u8], url: Range<usize>) -> Destination {
    let written = &text[url.clone()];
    let location = &written[..written.find_byteset("?#").unwrap_or(written.len())];
    let fragment = written.find("#L").map(|at| url.start + at + 1);
    let item = fragment.and_then(|at| numbers::list(text, at, Notation::Fragment).pop());
    let (style, start) = match location.split_once_str("://") {
        None if location.is_empty() || location.contains(&b':') => return Destination::Elsewhere,
        None => (Style::Link, 0),
        Some((scheme, rest)) => {
            let views = FILE_VIEWS.iter().filter_map(|view| Some((rest.find(view)?, view.len())));
            let Some((at, length)) = views.min() else { return Destination::Elsewhere };
            let project = rest[..at].to_str_lossy().to_lowercase();
            (Style::Forge { project }, scheme.len() + "://".len() + at + length)
        }
    };
    let span = Span::new(url.start + start, url.start + location.len());
    Destination::File(Spelling { path: decode(&location[start..]), span, style, ..Spelling::default() }, item)
}

/// The `host/owner/name` of a project's URL as it stands in its file URLs, and the branch if the URL shows one.
pub fn project_and_branch(url: &[u8]) -> (String, Option<BString>) {
    match FILE_VIEWS.iter().find_map(|view| url.split_once_str(view)) {
        Some((project, branch)) => (project_of(project), Some(branch.trim_end_with(|c| c == '/').into())),
        None => (project_of(url), None),
    }
}

fn project_of(remote: &[u8]) -> String {
    let remote = remote.to_str_lossy().to_lowercase();
    let (has_scheme, address) = remote.split_once("://").map_or((false, &*remote), |(_, rest)| (true, rest));
    let address = address.split_once('@').map_or(address, |(_, rest)| rest);
    let (host, project) = address.split_once(if has_scheme { '/' } else { ':' }).unwrap_or((address, ""));
    let host = host.split(':').next().unwrap_or(host).trim_start_matches("www.");
    format!("{host}/{}", project.trim_matches('/').trim_end_matches(".git"))
}
