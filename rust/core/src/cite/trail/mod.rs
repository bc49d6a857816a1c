//! Follows an anchor from its birth to today: through each version of its file, and into other files.
//!
//! There are two methods. The *trail* goes from commit to commit, and the *direct* match compares
//! birth with today. The trail leads, since it sees copies being made and lines being deleted. If
//! the direct match proves another place, nothing is proved.

mod blame;
mod conclusion;
mod departure;
mod walk;

use std::sync::Arc;

pub use self::departure::Additions;
use self::departure::Arrival;
use self::walk::{Purpose, Walk};
use super::anchor::range::Core;
use super::anchor::{Bond, Match};
use super::citation::{Guess, Place};
use super::reader::Blob;
use super::scan::Lines;
use super::timeline::{Route, Timeline};
use crate::error::{Result, unless_missing};
use crate::git::{Change, Node, PathId};

/// How often code may go from one file into another, and still be followed.
const MAX_HOPS: usize = 32;

/// A file as it was in one commit.
#[derive(Clone)]
pub struct Site {
    pub timeline: Arc<Timeline>,
    pub commit: Node,
    pub path: PathId,
    pub blob: Blob,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Both ends are proved.
    Found {
        lines: Lines,
        /// The lines between its ends differ.
        edited: bool,
    },
    /// It was edited or deleted.
    Changed,
    /// These places have its text, and none of them is proved.
    Ambiguous(Vec<Place>),
    /// The same text is where it was, but so it might be by chance.
    Indistinct,
    /// It holds no word, and no longer provably stands where it stood.
    Wordless,
}

/// A commit that moved, edited or deleted the anchor.
#[derive(Clone, Copy, Debug)]
pub struct Event {
    pub commit: Node,
    pub path: PathId,
    /// Where the commit left it, and how sure that one step is; `None` if it deleted it.
    pub found: Option<Match>,
}

/// Where the trail ends.
pub struct End {
    /// The last path of the file that held the anchor.
    pub path: PathId,
    pub placement: Placement,
    /// The anchor left its file, as opposed to moving with it.
    pub left_its_file: bool,
    pub guess: Option<Guess>,
    /// Oldest first. It is empty if the history was not needed, or could not be read.
    pub events: Vec<Event>,
}

impl End {
    pub fn at(path: PathId, placement: Placement) -> Self {
        Self { path, placement, left_its_file: false, guess: None, events: Vec::new() }
    }

    pub fn lines(&self) -> Option<Lines> {
        if let Placement::Found { lines, .. } = self.placement { Some(lines) } else { None }
    }
}

/// What the trail alone says.
struct Trail {
    path: PathId,
    found: Option<Match>,
    left_its_file: bool,
    /// The places in other files that it went to, if there were several.
    copies: Vec<Place>,
    events: Vec<Event>,
}

impl Site {
    pub fn route(&self) -> Result<Route> {
        self.timeline.follow(self.path, self.commit)
    }

    /// The changes along `route`, oldest first.
    pub fn changes<'a>(&'a self, route: &Route) -> impl Iterator<Item = &'a Change> {
        let history = &self.timeline.history;
        route.0.iter().enumerate().flat_map(move |(leg, &(path, since))| {
            let until = route.0.get(leg + 1).map(|(_, until)| *until);
            let is_before_rename = move |change: &&Change| {
                until.is_none_or(|until| until != change.commit && history.reaches(until, change.commit))
            };
            let rename = history.change_in(since, path).filter(|_| leg > 0);
            rename.into_iter().chain(history.changes_since(path, since).filter(is_before_rename))
        })
    }

    /// Every commit that moved, edited or deleted `cited`.
    pub fn events(&self, cited: Lines) -> Result<Vec<Event>> {
        let core = self.timeline.reader.core(self.blob, cited)?;
        let events = self.trail(core.lines, Purpose::FindTheAnchor)?.events;
        events.into_iter().map(|event| self.widened(&core, event)).collect()
    }

    fn widened(&self, core: &Core, event: Event) -> Result<Event> {
        let Some(found) = event.found else { return Ok(event) };
        let blob = self
            .timeline
            .history
            .blob_at(event.path, event.commit)?
            .map(|id| self.timeline.blob(event.path, id));
        let lines =
            blob.map_or(Ok(found.lines), |blob| self.timeline.reader.widen(core, found.lines, blob))?;
        Ok(Event { found: Some(Match { lines, ..found }), ..event })
    }

    /// Where `cited`, which this file must have, is today.
    pub fn locate(&self, cited: Lines) -> Result<End> {
        let (timeline, reader) = (&self.timeline, &self.timeline.reader);
        let path = self.route()?.last();
        let today = timeline.blob_now(path);
        let intact = |lines| End::at(path, Placement::Found { lines, edited: false });
        if today.is_some_and(|today| today.id == self.blob.id) && path == self.path {
            return Ok(intact(cited));
        }
        let core = reader.core(self.blob, cited)?;
        let unchanged =
            today.map_or(Ok(None), |today| reader.in_unchanged_block(self.blob, core.lines, today))?;
        let mut end = match unchanged {
            Some(lines) if lines == core.lines && path == self.path => intact(lines),
            // The trail is not needed for the proof then, only to name the commit that moved it.
            Some(lines) => match unless_missing(self.trail(core.lines, Purpose::NameTheCommit))? {
                Some(trail) if trail.is_sure() && trail.place() != Some((path, lines)) => {
                    self.conclude(core.lines, path, trail)?
                }
                trail => End { events: trail.map(|trail| trail.events).unwrap_or_default(), ..intact(lines) },
            },
            None => self.conclude(core.lines, path, self.trail(core.lines, Purpose::FindTheAnchor)?)?,
        };
        self.restore_blank_ends(&core, &mut end)?;
        if core.is_wordless && (end.lines() != Some(cited) || end.left_its_file) {
            end = End::at(path, Placement::Wordless);
        }
        Ok(end)
    }

    fn restore_blank_ends(&self, core: &Core, end: &mut End) -> Result<()> {
        let Some(today) = self.timeline.blob_now(end.path) else { return Ok(()) };
        let home = self.timeline.full_path(end.path);
        let mut all = Vec::from_iter(end.guess.as_mut().map(|guess| &mut guess.place.lines));
        match &mut end.placement {
            Placement::Found { lines, .. } => all.push(lines),
            Placement::Ambiguous(places) => {
                all.extend(
                    places.iter_mut().filter(|place| place.path == home).map(|place| &mut place.lines),
                );
            }
            _ => {}
        }
        for lines in all {
            *lines = self.timeline.reader.widen(core, *lines, today)?;
        }
        Ok(())
    }

    fn trail(&self, lines: Lines, purpose: Purpose) -> Result<Trail> {
        let (mut site, mut found) = (self.clone(), Match { lines, bond: Bond::Proved });
        let (mut events, mut hops) = (Vec::new(), 0);
        loop {
            let route = site.route()?;
            let mut walk = Walk::new(&site, found);
            let state = walk.along(&route, purpose)?;
            let departure = if hops < MAX_HOPS { self.departure(&state)? } else { None };
            let Some((gap, [arrival])) = departure.as_ref().map(|(gap, arrivals)| (gap, &arrivals[..]))
            else {
                events.extend(walk.events_up_to(state.last_event));
                let copies =
                    departure.iter().flat_map(|(_, arrivals)| arrivals).map(Arrival::place).collect();
                return Ok(Trail {
                    path: route.last(),
                    found: state.found,
                    left_its_file: hops > 0,
                    copies,
                    events,
                });
            };
            events.extend(walk.events_up_to(gap.last_event));
            events.push(Event {
                commit: gap.change.commit,
                path: arrival.site.path,
                found: Some(arrival.found),
            });
            found = Match { bond: arrival.found.bond.max(gap.found.bond), ..arrival.found };
            (site, hops) = (arrival.site.clone(), hops + 1);
        }
    }
}

impl Trail {
    fn place(&self) -> Option<(PathId, Lines)> {
        self.found.map(|found| (self.path, found.lines))
    }

    fn is_sure(&self) -> bool {
        self.found.as_ref().is_some_and(Match::is_sure)
    }
}
