//! All that the pages of one survey are judged against, and how it differs from that of an earlier survey.

use std::sync::Arc;

use bstr::BString;

use super::engine::Engine;
use super::inventory::Page;
use super::questions::Questions;
use super::reader::Reader;
use super::reference::{Tree, Vocabulary};
use super::resolve::{Forge, Resolver, Submodule};
use super::results::Results;
use super::survey::Request;
use super::timeline::Timeline;
use crate::cache;
use crate::error::Result;
use crate::git::{History, Snapshot, Standing};
use crate::inputs::{Changed, Input};

pub struct Setting<'a> {
    engine: &'a Engine,
    pub request: &'a Request,
    pub snapshot: &'a Arc<Snapshot>,
    pub reader: Arc<Reader>,
    pub submodules: Arc<[Submodule]>,
    pub tree: Tree<'a>,
    pub questions: Arc<Questions>,
    pub vocabulary: Vocabulary,
    /// `None` until history is read.
    pub resolver: Option<Resolver>,
}

impl<'a> Setting<'a> {
    pub fn new(engine: &'a Engine, request: &'a Request, snapshot: &'a Arc<Snapshot>) -> Result<Self> {
        let reader = Arc::new(Reader::new(engine.repo.clone(), engine.cache.clone()));
        let open = |(path, gitlink): &(BString, _)| Submodule::open(&reader, path.clone(), *gitlink);
        let ask_runner = request.references.as_ref().map(|options| options.ask_runner.clone());
        Ok(Self {
            engine,
            request,
            snapshot,
            submodules: snapshot.gitlinks.iter().map(open).collect::<Result<_>>()?,
            tree: Tree::new(snapshot, Forge::of(&engine.repo, &request.urls)?),
            questions: Questions::new(engine.repo.clone(), request.view, ask_runner).into(),
            vocabulary: Vocabulary::default(),
            resolver: None,
            reader,
        })
    }

    /// Of what rarely changes, and may change any result if it does.
    pub fn digest(&self) -> u128 {
        let shapes: Vec<_> =
            self.submodules.iter().map(|it| it.reader.as_ref().map(|it| it.repo.shape)).collect();
        let Snapshot { gitlinks, symlinks, .. } = &**self.snapshot;
        let tree = (gitlinks, symlinks, self.tree.has_docusaurus, self.tree.forge.addresses());
        cache::digest(&(self.engine.repo.shape, shapes, tree))
    }

    pub fn read_history(&mut self, pages: &[Page]) -> Result<()> {
        if self.resolver.is_some() {
            return Ok(());
        }
        let Engine { repo, cache, .. } = self.engine;
        let commits =
            self.engine.commits(self.snapshot.parents.iter().copied().chain(self.request.base).collect())?;
        let history = History::new(repo.clone(), cache.clone(), commits, self.snapshot.clone())?;
        let mut main = Timeline::new(history, self.reader.clone(), BString::default());
        for page in pages.iter().filter(|page| page.blob.language.is_included_data()) {
            main.read_strings_of(&page.path)?;
        }
        let (forge, questions) = (self.tree.forge.clone(), self.questions.clone());
        self.resolver = Some(Resolver::new(main.into(), self.submodules.clone(), forge, questions));
        Ok(())
    }

    /// As `Results` holds it.
    pub fn history(&self) -> Option<(Standing, u128)> {
        let main = &self.resolver.as_ref()?.main;
        Some((main.history.standing(), cache::digest(&main.data_files_that_cite())))
    }

    /// `None` if anything may have changed. `positions` tell where the earlier snapshot has each of today's paths.
    pub fn changed_since(
        &mut self,
        earlier: &Results,
        positions: &[Option<usize>],
        pages: &[Page],
    ) -> Result<Option<Changed>> {
        let mut changed = Changed::default();
        if earlier.setting != self.digest() {
            return Ok(None);
        }
        if let Some((then, data_files_then)) = &earlier.history {
            self.read_history(pages)?;
            let (Resolver { main, .. }, (now, data_files)) =
                self.resolver.as_ref().zip(self.history()).expect("history");
            if data_files != *data_files_then || main.history.compare(then, &now, &mut changed).is_none() {
                return Ok(None);
            }
        }
        if earlier.branches != self.tree.forge.branches() {
            changed.add(Input::Branches);
        }
        let files = self.snapshot.compare(&earlier.snapshot, positions, &mut changed);
        self.vocabulary =
            Vocabulary::after(&self.reader, self.snapshot, &earlier.words, &files, &mut changed)?;
        self.questions.ask_again(&earlier.answers, &mut changed)?;
        changed.add(Input::MissingObject);
        Ok(Some(changed))
    }
}
