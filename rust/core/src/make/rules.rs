//! `rule = names ("&"? ":" ":"?) (assignment | (pattern ":")? names (";" recipe)?)`

use bstr::{BString, ByteSlice};

use super::database::{Declaration, Rule, Wildcard};
use super::lines::Kind;
use super::names::{Shape, is_glob, names};
use super::reader::Reader;
use super::syntax::{self, Form, cut, rule_word, trim_start};
use super::{MAX_DEPTH, Truth, UNKNOWN};

const UNKNOWN_HEAD: &str = "it expands to text that only make can know, which may name any target";

impl Reader<'_> {
    pub fn rule(&mut self, line: &[u8]) -> Kind {
        let (code, after) = cut(line, b";#$");
        let mut recipe = after.strip_prefix(b";").map(<[u8]>::to_vec);
        let (mut head, mut rest) = (Vec::new(), code.as_ref());
        let whole = code.trim();
        let is_one_reference =
            whole.starts_with(b"$") && syntax::reference_end(whole, 0) == Some(whole.len());
        // Make expands word by word up to the colon, since what follows may be a variable's value.
        let mut tail = loop {
            let (word, later) = rule_word(rest);
            if word.is_empty() {
                return self.without_colon(&head);
            }
            self.is_bare_line = is_one_reference;
            let mut text = self.expand(word);
            (self.is_bare_line, rest) = (false, later);
            if recipe.is_none() {
                let (before, command) = cut(&text, b";");
                if let Some(command) = command.get(1..) {
                    recipe = Some([command, &self.expand(std::mem::take(&mut rest))].concat());
                }
                text = before.into_owned();
            }
            let (before, colon) = cut(&text, b":");
            head.push(b' ');
            head.extend_from_slice(&before);
            if let Some(tail) = colon.get(1..) {
                head.pop_if(|byte| *byte == b'&');
                break tail.to_vec();
            }
        };
        let is_double = tail.starts_with(b":");
        tail.drain(..usize::from(is_double));
        let targets = names(&head);
        let is_known = !head.contains(&UNKNOWN);
        self.open_rule();
        if targets.is_empty() {
            self.branches.recipe = Truth::Yes;
            return Kind::Rule;
        }
        if !is_known {
            self.doubt(UNKNOWN_HEAD);
        }
        let unexpanded = [&tail, rest].concat();
        if let Some(assignment) = syntax::assignment(&unexpanded).filter(|it| it.form == Form::Line) {
            let value = [assignment.binding.value, recipe.as_deref().unwrap_or_default()].concat();
            self.assign_for_target(syntax::Binding { value: &value, ..assignment.binding });
            self.branches.recipe = if is_known { Truth::No } else { Truth::Maybe };
            return Kind::Assignment;
        }
        // Unknown text that came with the colon may make this an assignment.
        let is_known = is_known && !tail.contains(&UNKNOWN);
        tail.extend(self.expand(rest));
        let (needs, command) = cut(&tail, b";");
        if let (pattern, [_, ..]) = cut(&needs, b":")
            && is_known
            && !pattern.contains(&UNKNOWN)
            && !matches!(&names(&pattern)[..], [only] if only.contains(&b'%'))
        {
            self.stop("make stops at this rule, whose second colon follows no single pattern");
        }
        let recipe = recipe.as_deref().or(command.get(1..));
        self.branches.recipe = if is_known { Truth::Yes } else { Truth::Maybe };
        let is_certain = is_known && self.branches.live() == Truth::Yes;
        let rule = Rule {
            place: self.place,
            needs: needs.as_ref().into(),
            is_certain,
            is_double,
            has_recipe: false,
        };
        self.record(targets, rule, is_known);
        self.add_recipe(recipe.unwrap_or_default());
        Kind::Rule
    }

    fn without_colon(&mut self, head: &[u8]) -> Kind {
        if head.contains(&UNKNOWN) {
            self.doubt(UNKNOWN_HEAD);
            self.branches.recipe = Truth::Maybe;
        } else if !trim_start(head).is_empty() {
            self.stop("make stops at this line, which is no rule, assignment or directive");
            return Kind::Unread;
        }
        Kind::Expansion
    }

    /// After an `endif`, a recipe may belong to the last rule of any arm.
    fn open_rule(&mut self) {
        if self.branches.live() == Truth::Yes {
            self.open_rules.clear();
        } else if self.open_rules.len() > MAX_DEPTH {
            self.add_recipe(b"unknown");
            self.open_rules.clear();
        }
    }

    pub fn add_recipe(&mut self, text: &[u8]) {
        if !trim_start(text).is_empty() {
            for rule in self.open_rules.drain(..) {
                self.makefile.rules[rule].has_recipe = true;
            }
        }
    }

    fn record(&mut self, targets: Vec<BString>, rule: Rule, is_known: bool) {
        let index = self.makefile.rules.len();
        // The first name decides: after an ordinary one, a `%` is a character like any other.
        let is_pattern = Shape::of_pattern(&targets[0]).is_some();
        if targets[0] != ".PHONY" {
            self.makefile.needing.push(index);
        }
        self.makefile.rules.push(rule);
        self.open_rules.push(index);
        for name in targets {
            let wildcard = |shape| Wildcard { shape, rule: index };
            if name.contains(&UNKNOWN) {
                self.makefile.computed.push(wildcard(Shape::of_unknown_target(&name)));
            } else if let Some(shape) = Shape::of_pattern(&name).filter(|_| is_pattern) {
                self.makefile.patterns.push(wildcard(shape));
            } else if is_pattern {
                if is_known {
                    self.stop("make stops at this rule, which mixes patterns and names");
                }
            } else if is_glob(&name) {
                self.makefile.globs.push(wildcard(Shape::of_glob(&name)));
            } else {
                let name = if name.contains_str("\\%") { unescape_percent(&name) } else { name };
                self.declare(name, index, is_known);
            }
        }
    }

    fn declare(&mut self, name: BString, rule: usize, is_known: bool) {
        if name == ".EXPORT_ALL_VARIABLES" {
            self.variables.exported.insert([UNKNOWN].into());
        }
        let is_sure = is_known && !self.branches.hold(&name);
        self.makefile.has_goal |= is_sure && can_be_goal(&name);
        let order = self.makefile.declared.len();
        let entry = self.makefile.declared.entry(name);
        let declaration =
            entry.or_insert(Declaration { order, shown: rule, rules: Vec::new(), is_sure: false });
        declaration.rules.push(rule);
        if is_sure && !declaration.is_sure {
            (declaration.shown, declaration.is_sure) = (rule, true);
        }
        let (first, rules) = (declaration.shown, &self.makefile.rules);
        if is_sure && rules[first].is_certain && rules[first].is_double != rules[rule].is_double {
            self.stop("make stops at this rule, since its target has both `:` and `::` rules");
        }
    }

    /// The name has a rule in every arm of the conditional that just ended.
    pub fn confirm(&mut self, name: &BString) {
        if !self.branches.hold(name)
            && let Some(declaration) = self.makefile.declared.get_mut(name)
        {
            declaration.is_sure = true;
            self.makefile.has_goal |= can_be_goal(name);
        }
    }
}

fn unescape_percent(name: &[u8]) -> BString {
    let (before, rest) = cut(name, b"%");
    [before.as_ref(), rest].concat().into()
}

fn can_be_goal(name: &[u8]) -> bool {
    !name.contains(&b'%') && (!name.starts_with(b".") || name.contains(&b'/'))
}
