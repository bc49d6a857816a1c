//! A path or a link that names a file or a folder.

use std::ops::Range;

use bstr::{BString, ByteSlice};

use super::birth::Writing;
use super::moves::{self, Whereabouts};
use super::tree::{Meant, Past, Reading};
use super::verdict::{Fault, Mending, Ruling};
use super::{Checker, Glance, Subject};
use crate::cite::definition::{Proof, Step};
use crate::cite::resolve::escape_for_url;
use crate::cite::scan::{self, Base, Language, Spelling, Style};
use crate::cite::select::with_folders;
use crate::error::Result;
use crate::git::path;
use crate::text::{Span, is_among};

/// A site serves these under the same address, without the ending or with `.html`.
const PAGE_ENDINGS: [&str; 5] = [".md", ".mdx", ".rst", ".adoc", ""];
/// Every project has a file of such a name, so a page that gives no folder may mean the reader's.
const COMMON_STEMS: [&str; 30] = [
    "__init__", "__main__", "app", "bar", "base", "build", "client", "common", "conf", "config", "conftest",
    "example", "foo", "hello", "index", "lib", "main", "manage", "mod", "models", "readme", "script",
    "server", "settings", "setup", "test", "tests", "types", "util", "utils",
];

const COMMON_FOLDERS: [&str; 18] = [
    "app", "assets", "bin", "build", "config", "dist", "doc", "docs", "examples", "lib", "node_modules",
    "public", "src", "static", "templates", "test", "tests", "vendor",
];

/// What a reference's path meant, and the writing in which it did.
#[derive(Clone)]
pub struct Origin<'a> {
    pub meant: Meant,
    pub writing: &'a Writing,
}

/// Whether it is a file name without a folder, which the reader's own project is likely to have too.
pub(super) fn may_be_any_projects(file: &Spelling) -> bool {
    let (name, language) = (&file.path, Language::of(&file.path));
    let is_config = !(language.is_code() && !language.has_recipes() || language == Language::Markdown)
        || name.starts_with(b".")
        || name.contains_str(".config.");
    file.style == Style::Plain && !name.contains(&b'/') && (is_config || has_a_common_stem(name))
}

fn has_a_common_stem(file: &[u8]) -> bool {
    is_among(&COMMON_STEMS, path::stem(file))
}

impl Checker<'_> {
    pub(super) fn glance_at_path(&self, subject: &Subject) -> Glance {
        let file = subject.reference.file.as_ref().expect("a path");
        match self.tree.find(file, &subject.page.path) {
            Some(found) if !self.tree.has(&found.path) => Glance::Nothing,
            Some(found) if found.is_firm => Glance::Settled(Ruling::holds(Some(found.path))),
            Some(found) => Glance::Open(Some(Ruling::holds(Some(found.path)))),
            None if self.tree.readings(file, &subject.page.path).is_empty()
                && !file.path.starts_with(b"../") =>
            {
                Glance::Nothing
            }
            None => Glance::Open(None),
        }
    }

    /// The newest of its writings in which the path led somewhere, and if possible led there firmly.
    pub(super) fn origin<'a>(
        past: &Past,
        subject: &Subject,
        writings: &'a [Writing],
    ) -> Result<Option<Origin<'a>>> {
        let file = subject.reference.file.as_deref().expect("a path");
        let mut loose = None;
        for writing in writings {
            let is_respelled = writing.text != writings[0].text;
            // Replacing a folder's name everywhere does not bring back a file that was gone from it.
            if is_respelled && !past.is_in_a_folder_of_ours(file, &subject.page.path) {
                break;
            }
            let earlier =
                is_respelled.then(|| Spelling { path: scan::decode_url(&writing.text), ..file.clone() });
            if let Some(meant) =
                past.meaning(earlier.as_ref().unwrap_or(file), &writing.page, writing.commit)?
            {
                if meant.reading.is_firm {
                    return Ok(Some(Origin { meant, writing }));
                }
                loose = loose.or(Some(Origin { meant, writing }));
            }
        }
        Ok(loose)
    }

    /// `is_found_loosely` tells that a reader who looks around finds such a path today.
    pub(super) fn judge_path(
        &self,
        past: &Past,
        subject: &Subject,
        writings: &[Writing],
        is_found_loosely: bool,
    ) -> Result<Option<Ruling>> {
        let (file, page) = (subject.reference.file.as_deref().expect("a path"), &subject.page.path);
        let Some(origin) = Self::origin(past, subject, writings)? else { return Ok(None) };
        let (meant, born) = (&origin.meant, origin.writing.commit);
        let target = &meant.reading.path;
        let is_as_it_was = is_found_loosely && (!meant.reading.is_firm || meant.has_rivals);
        if is_as_it_was
            || self.tree.find(file, page).is_some_and(|found| found.is_firm)
            || self.may_mean_something_else(subject, meant)?
        {
            return Ok(None);
        }
        let history = &past.timeline.history;
        let mut found = match history.path_id(target).filter(|_| !meant.is_folder) {
            _ if self.tree.has(target) => {
                Whereabouts { now: Some(target.clone()), proof: Proof::Proved, steps: Vec::new() }
            }
            Some(id) => moves::of_file(past.timeline, id, born)?,
            None => moves::of_folder(past, self.tree, target, born)?,
        };
        // What is left has not moved, so the page did.
        if found.steps.is_empty() && found.now.is_some() {
            found.steps.push(Step { commit: writings[0].commit, became: found.now.clone() });
        }
        if meant.has_rivals || origin.writing.text != writings[0].text {
            found.proof = Proof::WeakGuess;
        }
        let mut ruling = Ruling::broken(Fault::Path, target.clone(), born, found.steps);
        let name = path::file_name(target);
        ruling.related = past.uncommitted(|changed| {
            with_folders(changed).any(|it| path::file_name(it) == name) || changed.ends_with(b".gitignore")
        });
        Ok(Some(match found.now {
            Some(now) => {
                let mending = self.respell(subject, &origin, &now);
                ruling.gone_to(now, found.proof, mending)
            }
            None => ruling,
        }))
    }

    /// Whether the path still has a sense, though nothing is tracked there.
    fn may_mean_something_else(&self, subject: &Subject, meant: &Meant) -> Result<bool> {
        let (file, target) = (subject.reference.file.as_deref().expect("a path"), &meant.reading.path);
        let stem = target.strip_suffix(b".html").unwrap_or(target);
        let is_served = |ending: &&str| self.tree.snapshot.has_file(&[stem, ending.as_bytes()].concat());
        if file.style == Style::Link && !self.tree.has(target) && PAGE_ENDINGS.iter().any(is_served) {
            return Ok(true);
        }
        let is_made_up = is_among(&["foo", "bar", "baz"], path::stem(target));
        let segments = path::segments(&file.path).filter(|segment| *segment != b".").count();
        if file.style == Style::Plain
            && (is_made_up || segments == 1 && meant.is_folder && !file.path.ends_with(b"/"))
        {
            return Ok(true);
        }
        // A link that never worked as it is written has only the name of something of ours.
        if file.style == Style::Link && segments == 1 && !meant.reading.is_firm {
            return Ok(true);
        }
        if file.style == Style::Plain && path::segments(&file.path).count() == 1 {
            let name = path::file_name(target);
            let is_unclear =
                if meant.is_folder { is_among(&COMMON_FOLDERS, name) } else { may_be_any_projects(file) };
            // The program itself may deal in files of that name, or the reader may be told to download one.
            let page = self.reader.recent_text(subject.page.blob.id)?;
            let is_fetched = subject.reference.is_in_a_listing()
                && ["curl ", "wget "].iter().any(|it| page.contains_str(it));
            // Or a build may write one beside the page.
            let beside = path::join(path::folder(&subject.page.path), name).unwrap_or_default();
            if is_unclear
                || is_fetched
                || file.path == name && self.vocabulary.word(name).is_some()
                || self.questions.is_ignored(&beside, meant.is_folder)?
            {
                return Ok(true);
            }
        }
        Ok(!self.tree.has(target) && self.questions.is_ignored(target, meant.is_folder)?)
    }

    /// Spells `new` as the reference spelled its old path. `None` if that cannot be done.
    pub(super) fn respell(&self, subject: &Subject, origin: &Origin, new: &[u8]) -> Option<Mending> {
        let (file, page) = (subject.reference.file.as_deref()?, &subject.page.path);
        let (written, Reading { base, path: old, .. }) = (&file.path, &origin.meant.reading);
        let is_from_page = base.as_ref().is_some_and(|base| base == path::folder(&origin.writing.page));
        let below_base = || {
            base.as_ref()
                .filter(|base| path::below(base, page).is_some())
                .and_then(|base| path::below(base, new))
        };
        let relative = || path::relative(path::folder(page), new).to_vec();
        let mut spelled = match &file.style {
            Style::Forge { .. } => {
                [&written[..written.len() - self.tree.forge.path_in(file)?.len()], new].concat()
            }
            Style::Link if written.starts_with(b"/") => [b"/", below_base()?].concat(),
            Style::Link | Style::Include(Base::Page) if is_from_page => relative(),
            Style::Include(_) => path::below(
                base.as_ref().map_or(path::folder(old.strip_suffix(&written[..])?), |base| base),
                new,
            )?
            .to_vec(),
            _ if written.starts_with(b"../") || written.starts_with(b"./") && is_from_page => relative(),
            _ if base.is_some() && written.trim_end_with(|mark| mark == '/').contains(&b'/') => {
                below_base().unwrap_or(new).to_vec()
            }
            _ => self.shortest_tail(new, path::segments(written).count()).to_vec(),
        };
        if written.starts_with(b"./") && !spelled.starts_with(b"../") {
            spelled.splice(..0, *b"./");
        }
        spelled.extend(written.ends_with(b"/").then_some(b'/'));
        let is_url = matches!(file.style, Style::Link | Style::Forge { .. });
        let leads_there = self
            .tree
            .find(&Spelling { path: spelled.clone().into(), ..file.clone() }, page)
            .is_some_and(|found| found.path == new);
        // Backticks hold a path with spaces together, if a slash comes before the first of them.
        let may_have_spaces = written.contains(&b' ') && spelled.fields().next()?.contains(&b'/');
        let reads_back =
            is_url || scan::is_plain(&spelled.replace(" ", if may_have_spaces { "_" } else { " " }));
        (leads_there && !spelled.is_empty() && reads_back).then_some(())?;
        let echo = file.echo.map(|echo| self.respell_echo(subject, echo.range(), old, new, &spelled));
        // Outside code, Markdown shows `__init__` as a bold word.
        let text = self.reader.recent_text(subject.page.blob.id).ok()?;
        let is_bare = |span: Span| !text[..span.start as usize].ends_with(b"`");
        let is_in_prose =
            file.style == Style::Plain && !subject.reference.is_in_a_listing() && is_bare(file.span)
                || file.echo.is_some_and(is_bare);
        let turns_bold = spelled.contains_str("__") && !written.contains_str("__");
        (!(turns_bold && is_in_prose && subject.page.blob.language == Language::Markdown)).then_some(())?;
        Some(Mending {
            path: Some(if is_url { escape_for_url(&spelled) } else { spelled }.into()),
            echo: echo.flatten(),
            text: None,
        })
    }

    /// The text of a link shows the written path, the full one, or its end.
    fn respell_echo(
        &self,
        subject: &Subject,
        echo: Range<usize>,
        old: &[u8],
        new: &[u8],
        spelled: &[u8],
    ) -> Option<BString> {
        let shown = self.reader.recent_text(subject.page.blob.id).ok()?[echo].to_vec();
        let bare = shown.trim_with(|mark| mark == '/');
        let is_deep = bare.contains(&b'/');
        let respelled = if is_deep && bare == old {
            new
        } else if is_deep && shown == subject.reference.file.as_ref()?.path {
            return Some(spelled.into());
        } else {
            path::ends_with(old, bare).then(|| path::tail(new, path::segments(bare).count()))?
        };
        Some(shown.replacen(bare, respelled, 1).into())
    }

    fn shortest_tail<'a>(&self, new: &'a [u8], at_least: usize) -> &'a [u8] {
        let mut tails = (at_least.max(1 + usize::from(has_a_common_stem(new)))..path::segments(new).count())
            .map(|count| path::tail(new, count));
        tails.find(|tail| self.tree.ending_in(tail).nth(1).is_none()).unwrap_or(new)
    }
}
