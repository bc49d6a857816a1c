//! Citations into submodules. A submodule's own history is never walked: the gitlink at a
//! citation's birth and the gitlink of today are compared in one step.

use std::sync::Arc;

use bstr::{BString, ByteSlice};

use crate::cite::reader::Reader;
use crate::cite::timeline::Timeline;
use crate::error::Result;
use crate::git::{Node, Oid};

pub struct Submodule {
    pub path: BString,
    pub gitlink: Oid,
    /// `None` if it is not checked out.
    pub reader: Option<Arc<Reader>>,
    timelines: quick_cache::sync::Cache<Oid, Arc<Timeline>>,
}

impl Submodule {
    pub fn open(superproject: &Reader, path: BString, gitlink: Oid) -> Result<Self> {
        let repo = superproject.repo.submodule(&path)?;
        let reader = repo.map(|repo| Arc::new(Reader::new(Arc::new(repo), superproject.cache.clone())));
        Ok(Self { path, gitlink, reader, timelines: quick_cache::sync::Cache::new(64) })
    }

    pub fn is_absent(&self) -> bool {
        self.reader.is_none()
    }

    /// The commit that is checked out, if it is not the one that the superproject records.
    pub fn drift(&self) -> Result<Option<Oid>> {
        let head = self.reader.as_ref().map(|reader| reader.repo.head()).transpose()?.flatten();
        Ok(head.filter(|head| *head != self.gitlink))
    }

    /// The step from `old` to today's gitlink, and the node of `old` in it.
    pub fn since(&self, old: Oid) -> Result<Option<(Arc<Timeline>, Node)>> {
        let Some(reader) = &self.reader else { return Ok(None) };
        let timeline = Timeline::of_step(&self.timelines, reader, &self.path, old, self.gitlink)?;
        Ok(timeline.history.node(Some(old)).map(|node| (timeline, node)))
    }

    /// Where the superproject held this submodule in `commit`, and at which of its commits.
    pub fn gitlink_at(&self, superproject: &Timeline, commit: Node) -> Result<Option<(BString, Oid)>> {
        let history = &superproject.history;
        let Some(tree) = history.commit(commit).tree else {
            return Ok(Some((self.path.clone(), self.gitlink)));
        };
        let gitlink = |path: &[u8]| {
            history
                .cache
                .memo(&("gitlink", history.shape, tree, path), || history.repo.gitlink_in(tree, path))
        };
        if let Some(id) = gitlink(&self.path)? {
            return Ok(Some((self.path.clone(), id)));
        }
        // A submodule keeps its name when it moves.
        let (now, then) = (declared(superproject, history.top())?, declared(superproject, commit)?);
        let name = now.iter().find(|(_, path)| *path == self.path).map(|(name, _)| name);
        let Some((_, path)) = then.iter().find(|(other, _)| Some(other) == name) else { return Ok(None) };
        Ok(gitlink(path)?.map(|id| (path.clone(), id)))
    }
}

/// The names and paths in `.gitmodules`.
fn declared(superproject: &Timeline, commit: Node) -> Result<Vec<(BString, BString)>> {
    let history = &superproject.history;
    let blob =
        history.path_id(b".gitmodules").map(|path| history.blob_at(path, commit)).transpose()?.flatten();
    let parse = |text: &[u8]| {
        let config: gix::config::File = text.to_str().ok()?.parse().ok()?;
        let sections = config.sections_by_name("submodule")?;
        Some(
            sections
                .filter_map(|it| Some((it.header().subsection_name()?.to_owned(), it.value("path")?)))
                .collect(),
        )
    };
    Ok(blob
        .map(|id| superproject.reader.with_text(id, parse))
        .transpose()?
        .flatten()
        .flatten()
        .unwrap_or_default())
}
