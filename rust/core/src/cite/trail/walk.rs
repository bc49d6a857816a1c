//! Carries an anchor through each version of one file, on every branch.

use rustc_hash::FxHashMap;

use super::{Event, Site};
use crate::cite::anchor::{Bond, Match};
use crate::cite::reader::Blob;
use crate::cite::timeline::{Earlier, Route};
use crate::error::Result;
use crate::git::{Change, Oid};

/// Where only the commit that moved the anchor is sought, a walk may stop after this many changes.
const ENOUGH_TO_NAME: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    FindTheAnchor,
    /// Its place is proved already. A walk that stops early knows its events so far, and no place.
    NameTheCommit,
}

/// What is known of the anchor in one version of the file.
#[derive(Clone, Copy, Default)]
pub(super) struct State<'a> {
    /// Its bond is that of the weakest step so far. `None` if it was deleted, or is on another branch.
    pub found: Option<Match>,
    /// The first change that could only be guessed through.
    pub doubt: Option<Gap<'a>>,
    pub deletion: Option<Gap<'a>>,
    /// An index into the walk's events.
    pub last_event: Option<usize>,
}

/// A change after which the anchor was no longer surely in its file.
#[derive(Clone, Copy)]
pub(super) struct Gap<'a> {
    pub change: &'a Change,
    /// The version before the change, and the anchor's place in it.
    pub before: Blob,
    pub found: Match,
    pub last_event: Option<usize>,
}

/// The anchor carried from one parent into a commit.
struct Step<'a> {
    from: Blob,
    before: State<'a>,
    after: State<'a>,
    /// That of this step alone.
    bond: Option<Bond>,
}

pub(super) struct Walk<'a> {
    site: &'a Site,
    start: Match,
    /// A version that comes back, as it does in a revert, brings the anchor back with it.
    known: FxHashMap<Oid, State<'a>>,
    /// Each with the index of the event before it, since branches have different stories.
    events: Vec<(Event, Option<usize>)>,
}

impl<'a> Walk<'a> {
    pub fn new(site: &'a Site, start: Match) -> Self {
        let known = FxHashMap::from_iter([(site.blob.id, State { found: Some(start), ..State::default() })]);
        Self { site, start, known, events: Vec::new() }
    }

    /// The state today, or at the change where the walk stopped.
    pub fn along(&mut self, route: &Route, purpose: Purpose) -> Result<State<'a>> {
        let (site, timeline) = (self.site, &self.site.timeline);
        timeline.history.require_complete_since(site.commit)?;
        let is_rewritten = !timeline.history.is_current(site.commit);
        let (mut without_file, mut deleted) = (None::<State>, State::default());
        for (count, change) in site.changes(route).enumerate() {
            let mut steps = Vec::new();
            for source in timeline.sources(change)? {
                let before = self.state_in(timeline.blob(source.path, source.blob))?;
                steps.push(self.step(source, before, change)?);
            }
            let state =
                if steps.is_empty() { without_file.unwrap_or_default() } else { self.join(&steps, change)? };
            let mut state = self.after_revert(state, change)?;
            // Code that a rewritten commit added is added again by its copy.
            if let Some(id) =
                change.new.filter(|_| is_rewritten && state.found.is_none() && state.deletion.is_none())
            {
                state = self.state_in(timeline.blob(change.path, id))?;
            }
            let has_moved = state
                .found
                .is_some_and(|found| found.is_sure() && found.lines.start != self.start.lines.start);
            if purpose == Purpose::NameTheCommit
                && count >= ENOUGH_TO_NAME
                && has_moved
                && timeline.history.reaches(change.commit, site.commit)
            {
                return Ok(State { last_event: state.last_event, ..State::default() });
            }
            if state.deletion.is_some() {
                deleted = state;
            }
            match change.new {
                Some(id) => {
                    let known = self.known.entry(id).or_insert(state);
                    if known.found.is_none_or(|known| {
                        state
                            .found
                            .is_some_and(|found| found.bond <= known.bond && found.lines == known.lines)
                    }) {
                        *known = state;
                    }
                }
                None => without_file = without_file.filter(|state| state.deletion.is_some()).or(Some(state)),
            }
        }
        match timeline.blob_now(route.last()) {
            // Today's version may come from a branch that never had the anchor.
            Some(today) => self
                .state_in(today)
                .map(|state| if state.found.is_some() || state.deletion.is_some() { state } else { deleted }),
            None => Ok(without_file.unwrap_or_default()),
        }
    }

    pub fn events_up_to(&self, last: Option<usize>) -> Vec<Event> {
        let newest_first = std::iter::successors(last, |at| self.events[*at].1);
        let mut events: Vec<_> = newest_first.map(|at| self.events[at].0).collect();
        events.reverse();
        events
    }

    /// A version that no change led to is from before the birth: a branch was made from it.
    fn state_in(&mut self, blob: Blob) -> Result<State<'a>> {
        if let Some(state) = self.known.get(&blob.id) {
            return Ok(*state);
        }
        let found = self.site.timeline.reader.matches(self.site.blob, blob)?.follow(self.start.lines);
        let found = found.filter(Match::is_sure);
        let state = State {
            found: found.map(|found| Match { bond: found.bond.max(self.start.bond), ..found }),
            ..State::default()
        };
        self.known.insert(blob.id, state);
        Ok(state)
    }

    fn step(&mut self, source: Earlier, before: State<'a>, change: &'a Change) -> Result<Step<'a>> {
        let timeline = &self.site.timeline;
        let from = timeline.blob(source.path, source.blob);
        let Some(found) = before.found else { return Ok(Step { from, before, after: before, bond: None }) };
        let next = match change.new {
            Some(id) if id == from.id => Some(Match { bond: Bond::Proved, ..found }),
            Some(id) => timeline.reader.matches(from, timeline.blob(change.path, id))?.follow(found.lines),
            None => None,
        };
        let gap = Gap { change, before: from, found, last_event: before.last_event };
        let mut after = State {
            found: next.map(|next| Match { bond: next.bond.max(found.bond), ..next }),
            doubt: before.doubt.or(next.filter(|next| next.bond > Bond::Edited).map(|_| gap)),
            deletion: next.is_none().then_some(gap),
            ..before
        };
        if next != Some(Match { bond: Bond::Proved, ..found }) || source.path != change.path {
            after.last_event = Some(self.events.len());
            self.events
                .push((Event { commit: change.commit, path: change.path, found: next }, before.last_event));
        }
        Ok(Step { from, before, after, bond: next.map(|next| next.bond) })
    }

    /// The state after a commit, from the step out of each of its parents.
    fn join(&self, steps: &[Step<'a>], change: &Change) -> Result<State<'a>> {
        // The parent that the text came from has followed it in the smallest steps.
        let rank = |step: &&Step| {
            let has_event = step.after.last_event != step.before.last_event;
            (step.bond, step.after.found.map(|found| found.bond), has_event)
        };
        let deleted_on_a_branch = || steps.iter().filter(|step| step.before.deletion.is_some());
        let best = steps.iter().filter(|step| step.bond.is_some()).min_by_key(rank);
        let Some((best, found)) = best.and_then(|best| Some((best, best.after.found?))) else {
            let deleted = deleted_on_a_branch().chain(steps).find(|step| step.after.deletion.is_some());
            return Ok(deleted.map_or_else(State::default, |step| step.after));
        };
        let timeline = &self.site.timeline;
        let merged = timeline.blob(change.path, change.new.expect("the version that holds the anchor"));
        // If that line comes from a branch that deleted the anchor, it was written there.
        for step in deleted_on_a_branch() {
            if timeline.reader.matches(step.from, merged)?.has_kept(found.lines.start) {
                return Ok(step.after);
            }
        }
        let disagrees = |step: &Step| {
            step.bond == best.bond
                && step
                    .after
                    .found
                    .is_some_and(|other| other.lines != found.lines && other.bond <= Bond::Probable)
        };
        let bond = if steps.iter().any(disagrees) { Bond::Possible } else { found.bond };
        Ok(State { found: Some(Match { bond, ..found }), ..best.after })
    }

    /// A revert may bring a deleted anchor back, into a file that has changed in other ways since.
    fn after_revert(&mut self, state: State<'a>, change: &'a Change) -> Result<State<'a>> {
        let history = &self.site.timeline.history;
        let is_a_revert =
            || history.reverts(change.commit).is_some() || history.commit(change.commit).says_revert;
        let Some(gap) = state.deletion.filter(|_| is_a_revert()) else {
            return Ok(state);
        };
        // A subject such as "Revert to polling" says little, so the whole block must be back then.
        let timeline = &self.site.timeline;
        let is_block_back = |id| {
            timeline.reader.in_unchanged_block(gap.before, gap.found.lines, timeline.blob(change.path, id))
        };
        if history.reverts(change.commit).is_none()
            && change.new.map(is_block_back).transpose()?.flatten().is_none()
        {
            return Ok(state);
        }
        let source = Earlier { commit: gap.change.commit, path: change.path, blob: gap.before.id };
        let step = self.step(
            source,
            State { found: Some(gap.found), last_event: state.last_event, ..State::default() },
            change,
        )?;
        Ok(if step.bond == Some(Bond::Proved) { step.after } else { state })
    }
}
