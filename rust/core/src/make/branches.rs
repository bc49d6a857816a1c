//! Open conditionals. An arm that may be taken is read as if it were, and `endif` keeps what all arms agree on.

use bstr::BString;
use rustc_hash::FxHashSet;

use super::Truth;

#[derive(Default)]
struct Frame {
    outer: Truth,
    /// Whether make reads the current arm.
    live: Truth,
    /// Whether one of the arms so far is taken, if the conditional is reached.
    taken: Truth,
    has_else: bool,
    recipe_before: Truth,
    recipe_after: Option<Truth>,
    /// Whether a recipe is open in the runs that skip this arm.
    recipe_if_skipped: Option<Truth>,
    declared: FxHashSet<BString>,
    declared_by_all: Option<FxHashSet<BString>>,
}

#[derive(Default)]
pub struct Branches {
    frames: Vec<Frame>,
    /// Whether a line that starts with a tab belongs to a rule.
    pub recipe: Truth,
}

impl Branches {
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    pub fn live(&self) -> Truth {
        self.frames.last().map_or(Truth::Yes, |frame| frame.live)
    }

    /// Make looks for conditionals in the arms that it skips too, with the recipe that was open outside.
    pub fn recipe_in_any_run(&self) -> Truth {
        self.recipe.either(self.frames.last().and_then(|frame| frame.recipe_if_skipped))
    }

    pub fn has_else(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.has_else)
    }

    /// Notes a rule in the current arm. False if no condition is in the way.
    pub fn hold(&mut self, name: &BString) -> bool {
        let frame = self.frames.last_mut().filter(|frame| frame.live != Truth::Yes);
        frame.map(|frame| frame.declared.insert(name.clone())).is_some()
    }

    pub fn open(&mut self, condition: Truth) {
        self.frames.push(Frame { outer: self.live(), recipe_before: self.recipe, ..Frame::default() });
        self.enter_arm(condition, false);
    }

    /// Ends the current arm. Afterwards `live` says whether make would test a further condition.
    pub fn leave_arm(&mut self) {
        let Some(frame) = self.frames.last_mut() else { return };
        if frame.live != Truth::No {
            frame.recipe_after = Some(self.recipe.either(frame.recipe_after));
            let mut declared = std::mem::take(&mut frame.declared);
            if let Some(earlier) = &frame.declared_by_all {
                declared.retain(|name| earlier.contains(name));
            }
            frame.declared_by_all = Some(declared);
        }
        frame.live = match (frame.outer, frame.taken) {
            (Truth::No, _) | (_, Truth::Yes) => Truth::No,
            (Truth::Yes, Truth::No) => Truth::Yes,
            _ => Truth::Maybe,
        };
    }

    pub fn enter_arm(&mut self, condition: Truth, is_last: bool) {
        let around = self.frames.iter().rev().nth(1).and_then(|frame| frame.recipe_if_skipped);
        let Some(frame) = self.frames.last_mut() else { return };
        let so_far = frame.recipe_so_far();
        frame.has_else = is_last;
        frame.live = match (frame.outer, frame.taken, condition) {
            (Truth::No, ..) | (_, Truth::Yes, _) | (.., Truth::No) => Truth::No,
            (Truth::Yes, Truth::No, Truth::Yes) => Truth::Yes,
            _ => Truth::Maybe,
        };
        self.recipe = if frame.live == Truth::No { so_far } else { frame.recipe_before };
        frame.recipe_if_skipped =
            if frame.live == Truth::Maybe { Some(so_far.either(around)) } else { around };
        if frame.live != Truth::No {
            frame.taken = condition;
        }
    }

    /// Returns the names that have a rule whichever arm is taken.
    pub fn close(&mut self) -> FxHashSet<BString> {
        self.leave_arm();
        let Some(frame) = self.frames.pop() else { return FxHashSet::default() };
        self.recipe = frame.recipe_so_far();
        frame.declared_by_all.filter(|_| frame.taken == Truth::Yes).unwrap_or_default()
    }
}

impl Frame {
    fn recipe_so_far(&self) -> Truth {
        match self.recipe_after {
            Some(after) if self.taken == Truth::Yes => after,
            after => self.recipe_before.either(after),
        }
    }
}
