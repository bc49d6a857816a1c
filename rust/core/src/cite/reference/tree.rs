//! Which file or folder a written path leads a reader to, in the snapshot or in an earlier commit.

use std::sync::{Arc, OnceLock};

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::cite::definition::is_on_the_side;
use crate::cite::resolve::Forge;
use crate::cite::scan::{Base, Language, Spelling, Style};
use crate::cite::select::{folders_around, with_folders};
use crate::cite::timeline::Timeline;
use crate::error::Result;
use crate::git::{Node, PathId, Snapshot, path};
use crate::inputs::{Input, note};

const SERVED_FOLDERS: [&str; 2] = ["public", "static"];

/// One way to read a written path.
#[derive(Clone)]
pub struct Reading {
    pub path: BString,
    /// The folder that it is counted from. `None` if it is only the end of `path`.
    pub base: Option<BString>,
    /// A browser or a tool would go there, and not only a reader who looks around.
    pub is_firm: bool,
}

/// The files of a list and their folders, by the hashes of their paths and names.
#[derive(Default)]
struct Index {
    all: FxHashSet<u64>,
    /// Each as the position of a file in the list, and how much of that file's path it takes.
    by_name: FxHashMap<u64, Vec<(u32, u32)>>,
}

impl Index {
    fn of<'a>(files: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut index = Self::default();
        for (file, position) in files.zip(0..) {
            for path in with_folders(file).take_while(|path| index.all.insert(xxh3_64(path))) {
                index
                    .by_name
                    .entry(xxh3_64(path::file_name(path)))
                    .or_default()
                    .push((position, path.len() as u32));
            }
        }
        index
    }

    fn has(&self, path: &[u8]) -> bool {
        note(Input::Entry(path));
        self.all.contains(&xxh3_64(path))
    }

    /// `file_at` gives a file of the list.
    fn ending_in<'a>(
        &self,
        tail: &[u8],
        file_at: impl Fn(usize) -> &'a [u8],
    ) -> impl Iterator<Item = &'a [u8]> {
        let name = path::file_name(tail);
        note(Input::Name(name));
        let named = self.by_name.get(&xxh3_64(name)).into_iter().flatten();
        named
            .map(move |&(at, length)| &file_at(at as usize)[..length as usize])
            .filter(move |it| path::ends_with(it, tail))
    }
}

pub struct Tree<'a> {
    pub snapshot: &'a Snapshot,
    pub forge: Forge,
    index: OnceLock<Index>,
    /// Symlinks and submodules, which gates does not look into. They are sorted.
    closed: Vec<&'a [u8]>,
    /// Docusaurus also looks for a linked page from the top folder of the docs.
    pub has_docusaurus: bool,
}

/// The written path as the end of a longer one, if it may be that.
fn tail_of(file: &Spelling) -> Option<BString> {
    let may_be_partial =
        matches!(file.style, Style::Plain | Style::Include(Base::Root)) && !file.path.starts_with(b".");
    let is_hidden = matches!(file.path[..], [b'.', second, ..] if !b"./".contains(&second));
    path::join(b"", &file.path).filter(|tail| (may_be_partial || is_hidden) && !tail.is_empty())
}

/// A reader takes it for a file in any folder. A tool does not.
fn is_a_bare_name(file: &Spelling) -> bool {
    file.style == Style::Plain && !file.path.contains(&b'/')
}

impl<'a> Tree<'a> {
    pub fn new(snapshot: &'a Snapshot, forge: Forge) -> Self {
        let gitlinks = snapshot.gitlinks.iter().map(|(path, _)| path);
        let mut closed: Vec<_> =
            snapshot.symlinks.iter().chain(gitlinks).map(|path| path.as_slice()).collect();
        closed.sort_unstable();
        let mut paths = snapshot.files.iter().map(|(path, _)| path).chain(&snapshot.symlinks);
        let has_docusaurus = paths.any(|path| path::file_name(path).starts_with(b"docusaurus.config."));
        Self { snapshot, forge, index: OnceLock::new(), closed, has_docusaurus }
    }

    fn index(&self) -> &Index {
        let files = self.snapshot.files.iter().map(|(path, _)| path.as_slice());
        self.index.get_or_init(|| Index::of(files.chain(self.closed.iter().copied())))
    }

    pub fn has(&self, path: &[u8]) -> bool {
        path.is_empty() || self.index().has(path)
    }

    pub fn is_closed(&self, path: &[u8]) -> bool {
        !self.closed.is_empty() && with_folders(path).any(|path| self.closed.binary_search(&path).is_ok())
    }

    pub fn ending_in(&self, tail: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        let files = &self.snapshot.files;
        self.index()
            .ending_in(tail, |at| files.get(at).map_or_else(|| self.closed[at - files.len()], |it| &it.0))
    }

    /// The readings that spell a path in full, best first.
    pub fn readings(&self, file: &Spelling, page: &[u8]) -> Vec<Reading> {
        let written = file.path.as_slice();
        let (written, firm_folders) = match &file.style {
            Style::Forge { .. } => {
                let path = self.forge.path_in(file).filter(|_| !self.forge.is_foreign(file));
                let path = path.and_then(|path| path::join(b"", path));
                return Vec::from_iter(path.map(|path| Reading {
                    path,
                    base: Some(BString::default()),
                    is_firm: true,
                }));
            }
            Style::Link if written.starts_with(b"/") => (&written[1..], usize::MAX),
            Style::Link
                if self.has_docusaurus
                    && !written.starts_with(b".")
                    && Language::of(written) == Language::Markdown =>
            {
                (written, usize::MAX)
            }
            Style::Link | Style::Include(Base::Page) => (written, 1),
            _ if written.starts_with(b"../") => (written, 1),
            _ => (written, usize::MAX),
        };
        let read = |(at, folder): (usize, &[u8])| {
            Some(Reading {
                path: path::join(folder, written)?,
                base: Some(folder.into()),
                is_firm: at < firm_folders,
            })
        };
        // A site serves what is in these folders from its root.
        let served = folders_around(page)
            .filter(|_| file.style == Style::Link && file.path.starts_with(b"/"))
            .flat_map(|folder| SERVED_FOLDERS.iter().filter_map(|name| path::join(folder, name.as_bytes())));
        let folders: Vec<_> = folders_around(page).map(BString::from).chain(served).collect();
        folders.iter().map(|folder| folder.as_slice()).enumerate().filter_map(read).collect()
    }

    /// The best reading that leads somewhere today.
    pub fn find(&self, file: &Spelling, page: &[u8]) -> Option<Reading> {
        let exact =
            self.readings(file, page).into_iter().find(|it| self.has(&it.path) || self.is_closed(&it.path));
        exact.or_else(|| {
            let path = self.ending_in(&tail_of(file)?).min()?.into();
            Some(Reading { path, base: None, is_firm: is_a_bare_name(file) })
        })
    }

    /// Every file that it may mean today.
    pub fn find_all(&self, file: &Spelling, page: &[u8]) -> Vec<Reading> {
        let mut all: Vec<_> = self.readings(file, page).into_iter().filter(|it| self.has(&it.path)).collect();
        if let Some(tail) = tail_of(file) {
            let is_firm = is_a_bare_name(file);
            let partial =
                self.ending_in(&tail).map(|path| Reading { path: path.into(), base: None, is_firm });
            all.extend(
                partial.filter(|it| all.iter().all(|known| known.path != it.path)).collect::<Vec<_>>(),
            );
        }
        all
    }
}

/// What a path meant in one commit.
#[derive(Clone)]
pub struct Meant {
    pub reading: Reading,
    pub is_folder: bool,
    /// It could be read as another file too.
    pub has_rivals: bool,
}

pub struct Past<'a> {
    pub timeline: &'a Arc<Timeline>,
    tree: &'a Tree<'a>,
    /// Of all that the history ever had.
    index: OnceLock<(Vec<PathId>, Index)>,
    is_complete: bool,
}

impl<'a> Past<'a> {
    pub fn new(timeline: &'a Arc<Timeline>, tree: &'a Tree<'a>) -> Self {
        Self { timeline, tree, index: OnceLock::new(), is_complete: timeline.history.is_complete() }
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    fn index(&self) -> &(Vec<PathId>, Index) {
        let history = &self.timeline.history;
        self.index.get_or_init(|| {
            let paths: Vec<_> = history.all_paths().collect();
            let index = Index::of(paths.iter().map(|id| history.path(*id).as_bytes()));
            (paths, index)
        })
    }

    fn has_had(&self, path: &[u8]) -> bool {
        self.index().1.has(path)
    }

    fn ending_in(&self, tail: &[u8]) -> impl Iterator<Item = &[u8]> {
        let (paths, index) = self.index();
        index.ending_in(tail, |at| self.timeline.history.path(paths[at]))
    }

    /// A quick test, before a reference is dated. One that a reader can still find must have had a firm reading.
    pub fn may_have_had(&self, file: &Spelling, page: &[u8], is_found_loosely: bool) -> bool {
        let readings = self.tree.readings(file, page);
        let name = path::segments(&file.path).next_back().unwrap_or_default();
        let has_had_its_name = self.ending_in(name).next().is_some();
        // A relative link was read from another folder while its page was there.
        let is_relative = matches!(file.style, Style::Link | Style::Include(Base::Page))
            && !file.path.starts_with(b"/")
            || file.path.starts_with(b"../");
        readings.iter().any(|reading| reading.is_firm && self.has_had(&reading.path))
            || has_had_its_name && is_relative
            || !is_found_loosely
                && has_had_its_name
                && (tail_of(file).is_some_and(|tail| self.ending_in(&tail).next().is_some())
                    || self.is_in_a_folder_of_ours(file, page))
    }

    /// The paths that are changed and not committed, as far as they are wanted.
    pub fn uncommitted(&self, is_wanted: impl Fn(&[u8]) -> bool) -> Vec<BString> {
        let history = &self.timeline.history;
        let changed = history.changes_in(history.top()).map(|change| history.path(change.path));
        changed.filter(|path| is_wanted(path)).map(ToOwned::to_owned).collect()
    }

    /// Whether the folder that it names is there today.
    pub fn is_in_a_folder_of_ours(&self, file: &Spelling, page: &[u8]) -> bool {
        let is_ours = |reading: &Reading| {
            let folder = path::folder(&reading.path);
            reading.base.as_ref().is_some_and(|base| base != folder)
                && self.tree.has(folder)
                && !self.tree.snapshot.has_file(folder)
        };
        self.tree.readings(file, page).iter().any(is_ours)
    }

    /// Whether a file or a folder was at `path`, and if so whether it was a folder.
    pub fn entry(&self, path: &[u8], commit: Node) -> Result<Option<bool>> {
        let history = &self.timeline.history;
        if !self.has_had(path) {
            return Ok(None);
        }
        if history.path_id(path).map(|id| history.blob_at(id, commit)).transpose()?.flatten().is_some() {
            return Ok(Some(false));
        }
        let is_folder = match history.commit(commit).tree {
            Some(tree) => history
                .cache
                .memo(&("folder", history.repo.shape, tree, path), || history.repo.has_folder(tree, path))?,
            None => self.tree.has(path),
        };
        Ok(is_folder.then_some(true))
    }

    /// `page` is the path that the page had in `commit`.
    pub fn meaning(&self, file: &Spelling, page: &[u8], commit: Node) -> Result<Option<Meant>> {
        let mut readings = self.tree.readings(file, page);
        let is_bare = file.style == Style::Plain && path::segments(&file.path).count() == 1;
        if let Some(tail) = tail_of(file) {
            let partial = self.ending_in(&tail).filter(|path| readings.iter().all(|it| it.path != *path));
            let mut partial: Vec<_> =
                partial.map(|path| Reading { path: path.into(), base: None, is_firm: is_bare }).collect();
            partial.sort_by(|one, other| one.path.cmp(&other.path));
            readings.extend(partial);
        }
        let mut found = Vec::new();
        for reading in readings {
            let is_folder = self.entry(&reading.path, commit)?;
            found.extend(
                is_folder
                    .filter(|is_folder| *is_folder || !file.path.ends_with(b"/"))
                    .map(|it| (reading, it)),
            );
            if found.len() > 1 {
                break;
            }
        }
        // In the docs of a package, a path from that package's folder does not mean the same path in another.
        let is_of_its_package = matches!(&found[..], [(first, _), (second, _)]
            if !is_bare && second.base.is_none() && first.base.as_ref().is_some_and(|base| !base.is_empty()));
        let has_rivals = found.len() > 1
            && !is_of_its_package
            && matches!(file.style, Style::Plain | Style::Include(Base::Root));
        let Some((reading, is_folder)) = found.into_iter().next() else { return Ok(None) };
        let is_a_coincidence = reading.base.is_none()
            && file.style == Style::Plain
            && (has_rivals || is_folder && is_bare || is_a_sample(&reading.path, &file.path, page));
        Ok((!is_a_coincidence).then_some(Meant { reading, is_folder, has_rivals }))
    }
}

/// Sooner or later, some sample or fixture ends like any path that a guide makes up. Only a comment in the same top
/// folder is taken to mean one that it does not spell out.
fn is_a_sample(file: &[u8], written: &[u8], page: &[u8]) -> bool {
    let unwritten = &file[..file.len().saturating_sub(written.trim_end_with(|mark| mark == '/').len())];
    let is_near = !Language::of(page).is_prose()
        && file.split_str("/").next() == page.split_str("/").next()
        && is_on_the_side(page);
    let is_a_test_by_name = !written.contains(&b'/') && is_on_the_side(written);
    is_on_the_side(unwritten) && !is_near && !is_a_test_by_name && Language::of(file) != Language::Markdown
}
