//! The files that a written path can mean, judged by its spelling alone.

use bstr::{BString, ByteSlice};

use super::Forge;
use crate::cite::scan::{Base, Spelling, Style};
use crate::cite::select::folders_around;
use crate::cite::trail::Site;
use crate::git::{History, path};
use crate::text::Span;

const ELLIPSES: [&str; 3] = ["…", "...", "**"];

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
            Style::OwnFile { .. } => exactly(vec![citing.into()]),
            Style::Link => {
                let shown = spelling.readings.iter().map(|(path, _)| path.clone());
                let in_checkout = shown.chain(forge.in_a_checkout(&spelling.path).map(BString::from));
                exactly(spelled_in_full(&spelling.path, folder).into_iter().chain(in_checkout).collect())
            }
            Style::Include(base) => {
                let folders = folders_around(citing).take(if *base == Base::Page { 1 } else { usize::MAX });
                let exact = folders.filter_map(|folder| path::join(folder, &spelling.path)).collect();
                let may_be_partial = *base == Base::Root && !spelling.path.starts_with(b"../");
                let partial = path::join(b"", &spelling.path)
                    .filter(|_| may_be_partial)
                    .map(|tail| (BString::default(), tail));
                vec![Self { span: spelling.span, exact, partial }]
            }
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

    /// `é` is one code point or two, and a reader sees no difference. This takes the form that the repository has.
    pub(super) fn encode_accents_as_in(&mut self, history: &History) {
        let mut known: Vec<_> =
            history.paths_named(self.file_name()).iter().map(|id| history.path(*id)).collect();
        known.sort();
        let tail = self.partial.as_mut().map(|(_, tail)| tail);
        for written in self.exact.iter_mut().chain(tail) {
            let mut ends =
                known.iter().map(|known| path::tail(known, path::segments(written).count().max(1)));
            if !ends.clone().any(|end| end == *written)
                && let Some(end) = ends.find(|end| path::composed(end) == path::composed(written))
            {
                *written = end.into();
            }
        }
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

    /// Whether it spells the path of `site` in full.
    pub fn spells(&self, site: &Site) -> bool {
        self.exact.contains(&site.timeline.full_path(site.path))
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
