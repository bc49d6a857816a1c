//! Link destinations, and the URLs under which forges show files.

use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::numbers::{self, Item, Notation};
use super::paths::MAX_PATH;
use super::{Language, Spelling, Style};
use crate::git::path;
use crate::text::Span;

/// What stands between the project and the branch: GitLab, GitHub, Gitea and Forgejo.
const FILE_VIEWS: [&str; 8] =
    ["/-/blob/", "/-/tree/", "/blob/", "/tree/", "/blame/", "/src/branch/", "/src/commit/", "/src/tag/"];

/// An absolute path follows these.
const LOCAL_SCHEMES: [&str; 2] = ["file:///", "vscode://file/"];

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

pub fn has_line_fragment(url: &[u8]) -> bool {
    url.contains_str("#L") && !url.starts_with(b"file:") && !url.starts_with(b"vscode:")
}

/// Where the `:10`, `:10-12` or `:10:5` at the end of a path starts.
fn line_suffix(location: &[u8]) -> Option<usize> {
    let name = location.len() - path::file_name(location).len();
    let colon = name + location[name..].find_byte(b':')?;
    matches!(location[colon + 1..], [b'0'..=b'9', ..] | [b'L', b'0'..=b'9', ..]).then_some(colon)
}

pub fn destination(text: &[u8], url: Range<usize>) -> Destination {
    let written = &text[url.clone()];
    let mut location = &written[..written.find_byteset("?#").unwrap_or(written.len())];
    let fragment = written.find("#L").map(|at| url.start + at + 1);
    let mut item = fragment.and_then(|at| numbers::list(text, at, Notation::Fragment).pop());
    if let Some(colon) = line_suffix(location).filter(|colon| Language::recognises(&location[..*colon])) {
        let column = location[colon + 1..].find_byte(b':').map_or(location.len(), |at| colon + 1 + at);
        item = numbers::list(&text[..url.start + column], url.start + colon + 1, Notation::Fragment).pop();
        location = &location[..colon];
    }
    let local = LOCAL_SCHEMES.iter().find(|scheme| location.starts_with(scheme.as_bytes()));
    let (style, start) = match location.split_once_str("://") {
        _ if local.is_some() => (Style::Link, local.map_or(0, |scheme| scheme.len() - 1)),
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
