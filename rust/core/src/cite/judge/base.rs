//! `--base REV`: the citations were right at REV, whatever history suggests.
//!
//! That is said of the citations that REV holds. One written later keeps its own birth, or every
//! repair would be applied a second time. If REV holds none at all, it is said of those that the
//! first commit with any brought in: an import, or a squash.

use super::{Case, Judge};
use crate::cite::dating::Writing;
use crate::cite::reader::Blob;
use crate::cite::scan::Language;
use crate::cite::timeline::Timeline;
use crate::error::Result;
use crate::git::{Node, Oid, Snapshot};

pub struct Base {
    commit: Node,
    has_citations: bool,
}

impl Base {
    pub fn new(timeline: &Timeline, id: Oid) -> Result<Self> {
        let commit = timeline.history.node(Some(id)).expect("the base is a tip of the history");
        Ok(Self { commit, has_citations: has_citations(timeline, commit)? })
    }

    /// If the base speaks for these writings: its commit, and the position of the writing that it saw.
    pub(super) fn covers(
        &self,
        judge: &Judge,
        case: &Case,
        age: usize,
        writings: &[Writing],
    ) -> Result<Option<(Node, usize)>> {
        let timeline = &judge.resolver.main;
        let history = &timeline.history;
        let node = |writing: &Writing| history.node(writing.commit).expect("a commit of this history");
        if let Some(position) = writings.iter().position(|it| history.reaches(self.commit, node(it))) {
            return Ok(Some((self.commit, position)));
        }
        let Some(oldest) = writings.last().filter(|_| case.lineage.numberings().nth(age + 1).is_none())
        else {
            return Ok(None);
        };
        let covered = if self.has_citations {
            // The base is the tip of a history that was replaced.
            let file = history.path_id(&oldest.file).filter(|_| !history.reaches(node(oldest), self.commit));
            let blob = file.map(|path| history.blob_at(path, self.commit)).transpose()?.flatten();
            let then = blob
                .map(|id| timeline.reader.mentions(Blob::new(id, &oldest.file)))
                .transpose()?
                .unwrap_or_default();
            then.iter().any(|it| it.key() == (&oldest.spelling.path, &oldest.cited))
        } else {
            let parent = history.parents(node(oldest)).first();
            !parent.map_or(Ok(false), |parent| has_citations(timeline, *parent))?
        };
        Ok(covered.then_some((self.commit, writings.len() - 1)))
    }
}

fn has_citations(timeline: &Timeline, commit: Node) -> Result<bool> {
    let (history, reader) = (&timeline.history, &timeline.reader);
    let id = history.commit(commit).id.expect("a real commit");
    reader.cache.memo(&("has citations", history.shape, id), || {
        for (path, blob) in Snapshot::of_commit(&reader.repo, id)?.files {
            let mentions = reader.mentions(Blob::new(blob, &path))?;
            if mentions.iter().any(|it| it.lines().is_some() && Language::recognises(&it.spelling.path)) {
                return Ok(true);
            }
        }
        Ok(false)
    })
}
