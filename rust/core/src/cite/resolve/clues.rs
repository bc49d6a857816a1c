//! Chooses among files of one name, when the clues that speak agree.

use bstr::{BString, ByteSlice};

use super::{MAX_CANDIDATES, Resolver};
use crate::cite::scan::{Cited, Evidence, Word, looks_like_code};
use crate::cite::trail::Site;
use crate::error::Result;
use crate::git::{Oid, path};
use crate::text::is_word_byte;

pub struct Clues<'a> {
    pub cited: &'a Cited,
    pub evidence: &'a Evidence,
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
            Cited::Lines(lines) => site.timeline.reader.has_lines(site.blob, *lines),
            Cited::Name(name) => site.timeline.reader.has_name(site.blob, name),
        })?;
        let named = each(&|site| match clues.cited {
            Cited::Lines(lines) => Ok(site.timeline.reader.fit(site.blob, clues.evidence, *lines)?.holds()),
            Cited::Name(_) => Ok(false),
        })?;
        let former = paths.iter().map(|path| clues.formerly.contains(path)).collect();
        // In "the worker's `config.py:11`", a path that is spelled out elsewhere on the page proves nothing.
        let mut words = clues.evidence.words();
        words.retain(|word| word.is_in_clause);
        let called: Vec<_> =
            paths.iter().zip(&fits).map(|(path, fits)| *fits && names_its_folder(&words, path)).collect();
        let mut spelled_out = self.spelled_out(&paths, clues.document)?;
        if called.contains(&true) {
            spelled_out.iter_mut().zip(called).for_each(|(is_spelled, is_called)| *is_spelled &= is_called);
        }
        let mut left = fits;
        for clue in [named, former, spelled_out] {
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
        // Every project has its own README and Makefile. Any other name that a submodule has too may be that one's.
        let is_in_submodule = |it: &usize| {
            let Site { timeline, path, .. } = &sites[*it];
            !timeline.mount.is_empty() && timeline.history.path(*path) != clues.written
        };
        let is_contested = left.iter().any(|it| is_nearer(it) || is_in_submodule(it));
        let chosen = match left[..] {
            [only] => Some(only),
            _ => match left.iter().find(|it| paths[**it] == clues.written && !is_contested) {
                Some(root) => Some(*root),
                None => self.by_the_sentence(&left, &sites, &paths, clues)?,
            },
        };
        Ok(chosen.map(|it| sites.swap_remove(it)))
    }

    /// The one among `left` that the rest of the sentence points to: by its names, or else by its other paths.
    fn by_the_sentence(
        &self,
        left: &[usize],
        sites: &[Site],
        paths: &[BString],
        clues: &Clues,
    ) -> Result<Option<usize>> {
        let Cited::Lines(lines) = clues.cited else { return Ok(None) };
        let (mut supported, mut defining) = (Vec::new(), Vec::new());
        for &index in left {
            let site = &sites[index];
            if site.timeline.reader.fit(site.blob, clues.evidence, *lines)?.is_telling() {
                supported.push(index);
            }
            if defines_a_name(site, clues.evidence)? {
                defining.push(index);
            }
        }
        // In "openai `a.go:1`, `b.go:2`; google `a.go:3`", the siblings are not all in one folder.
        let words = clues.evidence.words();
        let is_beside = |index: &usize| {
            self.has_a_sibling(&paths[*index], clues)
                && !left.iter().any(|other| other != index && names_its_folder(&words, &paths[*other]))
        };
        let beside = left.iter().copied().filter(is_beside).collect();
        let mut chosen: Option<Vec<usize>> = None;
        for clue in [supported, defining, beside].into_iter().filter(|clue| !clue.is_empty()) {
            chosen.get_or_insert_with(|| clue.clone()).retain(|index| clue.contains(index));
        }
        Ok(chosen.filter(|chosen| chosen.len() == 1).map(|chosen| chosen[0]))
    }

    /// Whether the sentence names the folder of `candidate`, or another file that can only be in that folder.
    fn has_a_sibling(&self, candidate: &[u8], clues: &Clues) -> bool {
        let (history, folder) = (&self.main.history, path::folder(candidate));
        let is_sibling = |written: &[u8]| {
            let namesakes =
                history.paths_named(path::file_name(written)).into_iter().map(|id| history.path(id));
            let mut folders = namesakes
                .filter(|known| path::ends_with(known, written))
                .map(|known| path::folder(known))
                .peekable();
            folders.peek().is_some() && folders.all(|other| other == folder)
        };
        let mut others =
            clues.evidence.paths().filter(|other| path::file_name(other) != path::file_name(candidate));
        !folder.is_empty()
            && others
                .any(|other| other.contains(&b'/') && path::ends_with(folder, other) || is_sibling(other))
    }

    /// Whether anything shows that a short path means `site`, and not a file in a submodule that cannot be read.
    pub fn is_surely_meant(&self, site: &Site, clues: &Clues) -> Result<bool> {
        let (reader, full) = (&site.timeline.reader, site.timeline.full_path(site.path));
        let is_supported = match clues.cited {
            Cited::Lines(lines) => reader.fit(site.blob, clues.evidence, *lines)?.is_telling(),
            Cited::Name(name) => reader.has_name(site.blob, name)?,
        };
        // A page about another project's file of its own name shares every word with itself.
        let is_itself = full == clues.citing && site.blob.language.is_prose();
        let rival = [b"/", clues.written].concat().into();
        Ok(is_supported && !is_itself
            || defines_a_name(site, clues.evidence)?
            || self.has_a_sibling(&full, clues)
            || self.spelled_out(&[full, rival], clues.document)?[0])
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

fn names_its_folder(words: &[Word], file: &[u8]) -> bool {
    words.iter().any(|word| word.text.eq_ignore_ascii_case(path::file_name(path::folder(file))))
}

/// Whether the file defines a name that the sentence attaches to the citation, or spells like an identifier.
fn defines_a_name(site: &Site, evidence: &Evidence) -> Result<bool> {
    if !site.blob.language.is_code() {
        return Ok(false);
    }
    let words = evidence.words().into_iter().filter(|word| word.is_in_clause && looks_like_code(word.text));
    for name in evidence.subjects.iter().map(Into::into).chain(words.map(|word| word.text.to_str_lossy())) {
        if site.timeline.reader.definition(site.blob, &name)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}
