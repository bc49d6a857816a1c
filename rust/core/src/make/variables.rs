//! What is known of each variable at the current line.

use std::rc::Rc;

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::Shape;
use super::{MAX_DEPTH, UNKNOWN};

#[derive(Clone, Default)]
pub struct Variable {
    /// None if it depends on the environment, a command or a condition.
    pub value: Option<Rc<Vec<u8>>>,
    /// Whether the value is, or may be, expanded when it is bound.
    pub is_simple: bool,
    pub is_override: bool,
    /// The texts that an unknown value may hold, and that a use would expand.
    pub candidates: Rc<Vec<Vec<u8>>>,
    /// Bound by `!=`, so that a use expands the command's output.
    pub is_output: bool,
}

impl Variable {
    pub fn forget(&mut self) {
        if let Some(text) = self.value.take().filter(|_| !self.is_simple) {
            self.may_hold(&text);
        }
    }

    pub fn may_hold(&mut self, text: &[u8]) {
        if text.contains(&b'$') {
            Rc::make_mut(&mut self.candidates).push(text.to_vec());
        }
    }
}

#[derive(Default)]
pub struct Variables {
    pub bound: FxHashMap<BString, Variable>,
    /// Names that unread text may have bound. It may have used `override`, so they stay unknown.
    lost: Vec<Shape>,
    /// Whether the use of some variable could evaluate text.
    pub has_code: bool,
    pub has_target_code: bool,
    /// Make expands these for `$(shell)`. An unknown name stands for all.
    pub exported: FxHashSet<BString>,
}

impl Variables {
    pub fn lose(&mut self, name: &[u8]) {
        let shape = Shape::of_unknown(name);
        if shape.is_anything() || self.lost.len() == MAX_DEPTH {
            self.lost = vec![Shape::of_unknown(&[UNKNOWN])];
        } else if !self.lost.contains(&shape) {
            self.lost.push(shape);
        }
    }

    pub fn is_lost(&self, name: &[u8]) -> bool {
        self.lost.iter().any(|shape| shape.fits(name))
    }
}

/// Make changes these by itself.
pub fn is_special(name: &[u8]) -> bool {
    matches!(
        name,
        b"MAKEFILE_LIST" | b"MAKEFLAGS" | b"MFLAGS" | b"MAKEOVERRIDES" | b"GNUMAKEFLAGS" | b".DEFAULT_GOAL"
    ) || matches!(name, b".VARIABLES" | b".SHELLSTATUS" | b".INCLUDE_DIRS")
}

/// Whether expanding the text could evaluate some, other than through a variable.
pub fn is_code(text: &[u8]) -> bool {
    text.split(|byte| *byte == b'$').skip(1).any(|reference| match reference.get(1..).unwrap_or_default() {
        [b'c', b'a', b'l', b'l', b' ' | b'\t', name @ ..] => {
            let end = name.find_byteset(b",)}");
            end.is_none_or(|end| is_evaluator(name[..end].trim()))
        }
        name => name.starts_with(b"eval") || name.starts_with(b"guile"),
    })
}

pub const EVALUATORS: [&[u8]; 8] = [b"eval", b"guile", b"call", b"foreach", b"let", b"if", b"or", b"and"];

/// The functions that `call` can reach, and that evaluate their arguments or expand them once more.
pub fn is_evaluator(name: &[u8]) -> bool {
    name == b"intcmp" || EVALUATORS.contains(&name)
}
