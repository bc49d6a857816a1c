//! Follows lines that kept their neighbour while the nesting around them changed, as when the last
//! statement of a loop is taken out of it.

use super::Bond;
use super::matcher::{Frame, Matcher, Side};
use crate::outline::Role;

impl Matcher<'_> {
    pub fn extend_over_new_nesting(&mut self) {
        let (before, after) = (self.old.version, self.new.version);
        let free: Vec<_> = self.old.free_lines().collect();
        let downwards = free.iter().map(|line| (*line, true));
        for (old, is_downwards) in downwards.chain(free.iter().rev().map(|line| (*line, false))) {
            let neighbour = if is_downwards { before.filled_above(old) } else { before.filled_below(old) };
            let Some((neighbour, link)) = neighbour.and_then(|line| Some((line, self.old.link(line)?)))
            else {
                continue;
            };
            let (beside, new) = if is_downwards {
                (link.last, after.filled_below(link.last))
            } else {
                (link.first, after.filled_above(link.first))
            };
            let Some(new) = new.filter(|new| self.old.is_free(old) && self.new.is_free(*new)) else {
                continue;
            };
            let are_siblings =
                |side: &Side, a, b| side.holder(a) == side.holder(b) && side.outline.role(b) != Role::Closer;
            let was_compared = self.correspond(self.old.outline.parent(old), self.new.outline.parent(new));
            if link.bond == Bond::Proved
                && !was_compared
                && matches!(self.old.outline.role(old), Role::Statement | Role::Comment)
                && (are_siblings(&self.old, old, neighbour) || are_siblings(&self.new, new, beside))
                && self.same_text(old, new)
            {
                self.pair(old, new, Frame { limit: Bond::Proved, group: link.group });
            }
        }
    }
}
