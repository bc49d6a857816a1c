//! The story of one citation, for `--why`: when it was written, and what became of the lines it cited.

use super::anchor::Bond;
use super::citation::{Commit, Place};
use super::definition::Step;
use super::quote::Quote;
use super::resolve::Resolver;
use super::scan::Lines;
use super::survey::Survey;
use super::timeline::Timeline;
use super::trail::Site;
use crate::error::Result;
use crate::git::{Node, PathId};

#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Turn {
    Written,
    Renumbered,
    /// The version from which the cited lines were followed.
    Cited,
    Moved,
    Edited,
    /// The commit changed so much that the place after it is a guess.
    Guessed,
    Deleted,
    /// These two are of a file, a definition or a command, and not of lines.
    Became,
    Removed,
}

pub struct Chapter {
    pub commit: Commit,
    pub subject: String,
    pub turn: Turn,
    /// Where the cited lines were after the commit, or the numbers that it wrote.
    pub place: Option<Place>,
    /// The new path or name.
    pub became: Option<bstr::BString>,
    /// The text at that place.
    pub quote: Quote,
}

impl Survey {
    /// Oldest first.
    pub fn story(&self, index: usize) -> Result<Vec<Chapter>> {
        assert!(self.has_stories, "the request must want stories");
        let (citation, Some(resolver)) = (&self.citations[index], &self.resolver) else {
            return Ok(Vec::new());
        };
        let (main, mut chapters) = (&resolver.main, Vec::new());
        let written = |lines| Some(Place { path: self.mention(citation).spelling.path.clone(), lines });
        let first = citation.first_written.and_then(|commit| commit.id);
        if citation.numbers.last().is_some_and(|(_, commit)| *commit != first) {
            chapters.extend(
                main.history.node(first).map(|commit| main.chapter(commit, Turn::Written)).transpose()?,
            );
        }
        for (lines, commit) in citation.numbers.iter().rev() {
            let turn = if chapters.is_empty() { Turn::Written } else { Turn::Renumbered };
            if let Some(commit) = main.history.node(*commit) {
                chapters.push(Chapter { place: written(*lines), ..main.chapter(commit, turn)? });
            }
        }
        if let (None, Some(commit)) = (self.mention(citation).lines(), main.history.node(first)) {
            chapters = vec![main.chapter(commit, Turn::Written)?];
        }
        for (timeline, step) in &citation.verdict.steps {
            chapters.push(timeline.chapter_of(step)?);
        }
        let Some((site, cited)) = &citation.verdict.origin else { return Ok(chapters) };
        let Site { timeline, commit, path, .. } = site;
        chapters.push(timeline.chapter_at(*commit, Turn::Cited, *path, *cited)?);
        for event in site.events(*cited)? {
            let Some(found) = event.found else {
                chapters.push(timeline.chapter(event.commit, Turn::Deleted)?);
                continue;
            };
            let turn = match found.bond {
                Bond::Proved => Turn::Moved,
                Bond::Edited => Turn::Edited,
                Bond::Probable | Bond::Possible => Turn::Guessed,
            };
            chapters.push(timeline.chapter_at(event.commit, turn, event.path, found.lines)?);
        }
        Ok(chapters)
    }

    /// The same for a reference.
    pub fn story_of_reference(&self, index: usize) -> Result<Vec<Chapter>> {
        assert!(self.has_stories, "the request must want stories");
        let (ruling, Some(Resolver { main, .. })) = (&self.references[index].ruling, &self.resolver) else {
            return Ok(Vec::new());
        };
        let written = ruling.born_in.map(|commit| main.chapter(commit, Turn::Written));
        written.into_iter().chain(ruling.steps.iter().map(|step| main.chapter_of(step))).collect()
    }
}

impl Timeline {
    fn chapter(&self, commit: Node, turn: Turn) -> Result<Chapter> {
        let commit = self.name(commit);
        let subject = commit.id.map(|id| self.reader.repo.subject(id)).transpose()?.unwrap_or_default();
        Ok(Chapter { commit, subject, turn, place: None, became: None, quote: Vec::new() })
    }

    fn chapter_of(&self, step: &Step) -> Result<Chapter> {
        let turn = if step.became.is_some() { Turn::Became } else { Turn::Removed };
        Ok(Chapter { became: step.became.clone(), ..self.chapter(step.commit, turn)? })
    }

    fn chapter_at(&self, commit: Node, turn: Turn, path: PathId, lines: Lines) -> Result<Chapter> {
        let blob = self.history.blob_at(path, commit)?.map(|id| self.blob(path, id));
        let quote = blob.map(|blob| self.reader.quote(blob, lines, 0)).transpose()?.unwrap_or_default();
        Ok(Chapter {
            place: Some(Place { path: self.full_path(path), lines }),
            quote,
            ..self.chapter(commit, turn)?
        })
    }
}
