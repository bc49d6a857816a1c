//! The files that a written path can mean, judged by its spelling alone.

use bstr::{BString, ByteSlice};

use crate::cite::scan::{self, Spelling, Style};
use crate::git::{Repo, path};
use crate::text::Span;

/// Taken for a project's default branch when the clone does not say.
const USUAL_BRANCHES: [&str; 5] = ["HEAD", "main", "master", "trunk", "develop"];
const ELLIPSES: [&str; 3] = ["…", "...", "**"];

/// What tells this project's forge URLs from others.
#[derive(Default)]
pub struct Forge {
    projects: Vec<String>,
    branches: Vec<BString>,
}

impl Forge {
    pub fn of(repo: &Repo) -> Self {
        let projects = repo.remote_urls().iter().map(|url| scan::project_of(url)).collect();
        Self {
            projects,
            branches: repo.own_branches().into_iter().chain(USUAL_BRANCHES.map(BString::from)).collect(),
        }
    }

    pub fn is_foreign(&self, spelling: &Spelling) -> bool {
        let Style::Forge { project } = &spelling.style else { return false };
        !self.projects.iter().any(|own| own == project.trim_start_matches("www."))
    }

    /// The path in a URL's `branch/path`, unless the branch is one that has other lines than ours.
    pub fn path_in<'a>(&self, spelling: &'a Spelling) -> Option<&'a [u8]> {
        self.branches.iter().find_map(|branch| path::below(branch, &spelling.path))
    }
}

/// One way to read a written path.
pub struct Pattern {
    pub span: Span,
    /// The paths that it spells in full, from the root or from the citing file.
    pub exact: Vec<BString>,
    /// The end of the paths that it spells in part, and what an ellipsis leaves of their start.
    partial: Option<(BString, BString)>,
}

impl Pattern {
    /// The readings of `spelling`, best first.
    pub fn all(spelling: &Spelling, citing: &[u8], forge: &Forge) -> Vec<Self> {
        let folder = path::folder(citing);
        let exactly = |exact: Vec<BString>| vec![Self { span: spelling.span, exact, partial: None }];
        match &spelling.style {
            Style::Forge { .. } => exactly(forge.path_in(spelling).map(BString::from).into_iter().collect()),
            Style::Link => exactly(spelled_in_full(&spelling.path, folder)),
            Style::Plain => {
                let readings = spelling.readings.iter().map(|(path, span)| (path, *span));
                let mut readings: Vec<_> = readings.chain([(&spelling.path, spelling.span)]).collect();
                readings.sort_by_key(|(_, span)| span.start);
                readings.into_iter().map(|(path, span)| Self::plain(path, span, folder)).collect()
            }
        }
    }

    pub fn plain(written: &[u8], span: Span, folder: &[u8]) -> Self {
        let may_be_elided = !written.is_ascii() || written.windows(2).any(|it| matches!(it, b".." | b"**"));
        if may_be_elided
            && let Some((head, tail)) = ELLIPSES.iter().find_map(|ellipsis| written.rsplit_once_str(ellipsis))
            && !head.ends_with(b"[")
            && let Some(tail) = path::join(b"", tail)
        {
            return Self {
                span,
                exact: Vec::new(),
                partial: Some((head.trim_end_with(|c| c == '/').into(), tail)),
            };
        }
        let is_anchored = [&b"/"[..], b"./", b"../"].iter().any(|start| written.starts_with(start));
        let partial =
            path::join(b"", written).filter(|_| !is_anchored).map(|tail| (BString::default(), tail));
        // A bare name beside the citing file is no likelier than any other.
        let exact = spelled_in_full(written, if written.contains(&b'/') { folder } else { b"" });
        Self { span, exact, partial }
    }

    pub fn file_name(&self) -> &[u8] {
        self.partial
            .as_ref()
            .map(|(_, tail)| tail)
            .or(self.exact.first())
            .map_or(&[], |it| path::file_name(it))
    }

    /// The written end of the path, where it may be a partial one.
    pub fn tail(&self) -> Option<&[u8]> {
        self.partial.as_ref().map(|(_, tail)| tail.as_slice())
    }

    pub fn is_bare(&self) -> bool {
        self.partial.as_ref().is_some_and(|(head, tail)| head.is_empty() && !tail.contains(&b'/'))
    }

    pub fn matches(&self, path: &[u8]) -> bool {
        self.exact.iter().any(|exact| exact == path)
            || self.partial.as_ref().is_some_and(|(head, tail)| {
                path::ends_with(path, tail)
                    && (head.is_empty() || path[..path.len() - tail.len()].contains_str(head))
            })
    }
}

fn spelled_in_full(written: &[u8], folder: &[u8]) -> Vec<BString> {
    let relative = path::join(folder, written).filter(|_| !written.starts_with(b"/"));
    let mut paths: Vec<_> = relative.into_iter().chain(path::join(b"", written)).collect();
    paths.dedup();
    paths
}
