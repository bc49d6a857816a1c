//! Chooses among files of one name, when the clues that speak agree.

use bstr::{BString, ByteSlice};

use super::{MAX_CANDIDATES, Resolver};
use crate::cite::scan::{Cited, Names};
use crate::cite::trail::Site;
use crate::error::Result;
use crate::git::{Oid, path};
use crate::text::is_word_byte;

pub struct Clues<'a> {
    pub cited: &'a Cited,
    pub names: &'a Names,
    pub written: &'a [u8],
    pub citing: &'a [u8],
    /// The citing file, which may spell the path out elsewhere.
    pub document: Oid,
    /// The paths of the file that the citation meant before it was renumbered.
    pub formerly: &'a [BString],
}

impl Resolver {
    pub fn choose(&self, mut sites: Vec<Site>, clues: &Clues) -> Result<Option<Site>> {
        if sites.len() < 2 || sites.len() > MAX_CANDIDATES {
            return Ok(sites.pop().filter(|_| sites.is_empty()));
        }
        let paths: Vec<_> = sites.iter().map(|site| site.timeline.full_path(site.path)).collect();
        let each = |test: &dyn Fn(&Site) -> Result<bool>| sites.iter().map(test).collect::<Result<Vec<_>>>();
        let fits = each(&|site| match clues.cited {
            Cited::Lines(lines) => site.timeline.reader.fits(site.blob, *lines),
            Cited::Name(name) => site.timeline.reader.has_name(site.blob, name),
        })?;
        let named = each(&|site| match clues.cited {
            Cited::Lines(lines) => Ok(site.timeline.reader.naming(site.blob, clues.names, *lines)?.holds()),
            Cited::Name(_) => Ok(false),
        })?;
        let former = paths.iter().map(|path| clues.formerly.contains(path)).collect();
        let mut left = fits;
        for clue in [named, former, self.spelled_out(&paths, clues.document)?] {
            if clue.contains(&true) {
                left.iter_mut().zip(clue).for_each(|(left, agrees)| *left &= agrees);
            }
        }
        let left: Vec<_> = (0..sites.len()).filter(|it| left[*it]).collect();
        // A name that is also a full path means the root's file, unless another is nearer to the writer.
        let is_nearer = |it: &usize| {
            paths[*it]
                .strip_suffix(clues.written)
                .is_some_and(|folder| !folder.is_empty() && clues.citing.starts_with(folder))
        };
        let chosen = match left[..] {
            [only] => Some(only),
            _ if left.iter().any(is_nearer) => None,
            _ => left.iter().copied().find(|it| paths[*it] == clues.written),
        };
        Ok(chosen.map(|it| sites.swap_remove(it)))
    }

    /// For each path, whether the document spells enough of it to tell it from the others.
    fn spelled_out(&self, paths: &[BString], document: Oid) -> Result<Vec<bool>> {
        let reader = &self.main.reader;
        reader.cache.memo(&("spelled out", document, paths), || {
            let search = |text: &[u8]| {
                let is_written = |tail: &[u8]| {
                    let is_letter = |at: Option<usize>| {
                        at.and_then(|at| text.get(at)).is_some_and(|it| is_word_byte(*it) || *it == b'-')
                    };
                    text.find_iter(tail)
                        .any(|at| !is_letter(at.checked_sub(1)) && !is_letter(Some(at + tail.len())))
                };
                let is_spelled_out = |own: &BString| {
                    let mut tails = (2..=path::segments(own).count()).map(|count| path::tail(own, count));
                    let telling = tails
                        .find(|tail| paths.iter().all(|other| other == own || !path::ends_with(other, tail)));
                    telling.is_some_and(is_written)
                };
                paths.iter().map(is_spelled_out).collect()
            };
            Ok(reader.with_text(document, search)?.unwrap_or_default())
        })
    }
}
