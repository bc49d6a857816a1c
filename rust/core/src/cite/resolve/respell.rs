//! Writes a new path the way that the author wrote the old one.

use bstr::BString;
use percent_encoding::{AsciiSet, CONTROLS, percent_encode};
use serde::{Deserialize, Serialize};

use super::{Pattern, Resolver};
use crate::cite::scan::{Base, Spelling, Style};
use crate::cite::select::folders_around;
use crate::error::Result;
use crate::git::path;
use crate::text::Span;

const URL_ESCAPES: &AsciiSet =
    &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?').add(b'`').add(b'|');

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Respelling {
    /// Which reading of the old spelling is replaced: the start of its span.
    pub reading: u32,
    pub path: BString,
}

impl Resolver {
    /// Spells `new` as `spelling` spelled one of `old`: in full, relatively, or as briefly as is unambiguous.
    pub fn respell(
        &self,
        spelling: &Spelling,
        citing: &[u8],
        old: &[BString],
        new: &[u8],
    ) -> Result<Respelling> {
        let patterns = self.patterns(spelling, citing);
        let matched = patterns.iter().find(|pattern| old.iter().any(|path| pattern.matches(path)));
        let span = matched.map_or(spelling.span, |pattern| pattern.span);
        let written = spelling
            .readings
            .iter()
            .find(|(_, other)| *other == span && spelling.style == Style::Plain)
            .map_or(&spelling.path, |(path, _)| path);
        let relative = || {
            let relative = path::relative(path::folder(citing), new);
            if written.starts_with(b"./") && !relative.starts_with(b"../") {
                [b"./", &relative[..]].concat()
            } else {
                relative.into()
            }
        };
        let was_full = written.contains(&b'/') && old.contains(written);
        let path = match &spelling.style {
            Style::Forge { .. } => {
                let branch = written.len() - self.forge.path_in(spelling).map_or(0, <[u8]>::len);
                [&written[..branch], new].concat()
            }
            Style::OwnFile { .. } => new.to_vec(),
            Style::Include(Base::Page) => relative(),
            Style::Include(_) => {
                let leads_to_old =
                    |folder: &&[u8]| path::join(folder, written).is_some_and(|path| old.contains(&path));
                let above_old =
                    || old.iter().find_map(|old| old.strip_suffix(written.as_slice())).map(path::folder);
                let base = folders_around(citing).find(leads_to_old).or_else(above_old);
                base.map_or_else(relative, |base| path::relative(base, new).into())
            }
            _ if written.starts_with(b"/") => {
                let root = old
                    .iter()
                    .filter_map(|old| written.strip_suffix(old.as_slice()))
                    .find(|root| root.ends_with(b"/"));
                [root.unwrap_or(b"/"), new].concat()
            }
            Style::Link => relative(),
            Style::Plain if was_full => new.to_vec(),
            Style::Plain if written.starts_with(b"./") || written.starts_with(b"../") => relative(),
            Style::Plain => self.shortest_tail(new, path::segments(written).count(), citing)?.to_vec(),
        };
        let path = if matches!(spelling.style, Style::Plain | Style::Include(_)) {
            path
        } else {
            escape_for_url(&path)
        };
        Ok(Respelling { reading: span.start, path: path.into() })
    }

    fn shortest_tail<'a>(&self, new: &'a [u8], at_least: usize, citing: &[u8]) -> Result<&'a [u8]> {
        for count in at_least..path::segments(new).count() {
            let pattern = Pattern::plain(path::tail(new, count), Span::default(), path::folder(citing));
            if let [only] = &self.candidates(&[pattern], citing, self.main.history.top(), None)?[..]
                && only.timeline.full_path(only.path) == new
            {
                return Ok(path::tail(new, count));
            }
        }
        Ok(new)
    }
}

/// Letters of any script stay readable.
pub fn escape_for_url(path: &[u8]) -> Vec<u8> {
    let escaped = |byte: &u8| {
        if byte.is_ascii() {
            percent_encode(&[*byte], URL_ESCAPES).to_string().into_bytes()
        } else {
            vec![*byte]
        }
    };
    path.iter().flat_map(escaped).collect()
}
