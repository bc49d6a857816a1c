//! Guesses at lines that were edited and nested anew in one go, within one function.

use std::collections::BTreeMap;

use super::Bond;
use super::likeness::Scores;
use super::matcher::{Frame, Matcher, Side};
use crate::outline::Role;

impl Matcher<'_> {
    pub fn guess_leftovers(&mut self) {
        let is_left = |side: &Side, line: u32| {
            side.is_open_to(line, Bond::Probable)
                && !matches!(side.outline.role(line), Role::Closer | Role::Annotation)
                && (side.version.is_distinctive(line) || side.outline.has_body(line))
        };
        // The old home of a line: the innermost block around it that is in both versions, and is no branch or loop.
        let homes = |side: &Side, line: u32| {
            std::iter::successors(side.home(line), |home| side.home(*home)).collect::<Vec<_>>()
        };
        let mut by_home = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
        for line in self.old.free_lines().filter(|line| is_left(&self.old, *line)) {
            let home = homes(&self.old, line)
                .into_iter()
                .find(|home| self.old.link(*home).is_some() || self.old.name(*home).is_some());
            by_home.entry(home).or_default().0.push(line);
        }
        for line in self.new.free_lines().filter(|line| is_left(&self.new, *line)) {
            let home = homes(&self.new, line)
                .into_iter()
                .find(|home| self.new.link(*home).is_some() || self.new.name(*home).is_some());
            if let Some(home) =
                home.map_or(Some(None), |home| self.new.link(home).map(|link| Some(link.first)))
            {
                by_home.entry(home).or_default().1.push(line);
            }
        }
        for (olds, news) in by_home.into_values() {
            for fit in self.scores(&olds, &news).iter().flat_map(Scores::mutual_best) {
                let (old, new) = (olds[fit.old], news[fit.new]);
                if let Some(bond) = self.bond_out_of_order(old, new, fit) {
                    let homes = (self.old.home(old), self.new.home(new));
                    let limit =
                        if self.correspond(homes.0, homes.1) { Bond::Probable } else { Bond::Possible };
                    let frame = self.moved(Frame::default().at_most(bond.max(limit)));
                    self.pair(old, new, frame);
                }
            }
        }
    }
}
