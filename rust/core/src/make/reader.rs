//! Reads logical lines in make's order: recipe, assignment, conditional, directive, rule.

use bstr::{BString, ByteSlice};

use super::branches::Branches;
use super::database::Makefile;
use super::expand::Expansion;
use super::lines::{Kind, Line, Lines, Logical};
use super::names::{is_glob, names};
use super::syntax::{self, Assignment, Form, cut, first_word, is_blank, trim_start, words};
use super::variables::{Variables, is_special};
use super::{Entry, Folder, MAX_BYTES, MAX_DEPTH, MAX_INCLUDES, Place, Truth, UNKNOWN};

pub struct Reader<'a> {
    folder: &'a mut dyn Folder,
    remade: &'a [BString],
    pub makefile: Makefile,
    pub variables: Variables,
    pub expansion: Expansion,
    pub branches: Branches,
    pub place: Place,
    pub prefix: u8,
    pub is_bare_line: bool,
    /// The rules that a recipe line would belong to.
    pub open_rules: Vec<usize>,
    is_over: bool,
    bytes: usize,
    nesting: usize,
    /// The conditionals that were open when this file was included.
    outer_depth: usize,
}

fn is_test(word: &[u8]) -> bool {
    matches!(word, b"ifeq" | b"ifneq" | b"ifdef" | b"ifndef")
}

fn is_conditional(word: &[u8]) -> bool {
    is_test(word) || matches!(word, b"else" | b"endif")
}

impl<'a> Reader<'a> {
    pub fn new(folder: &'a mut dyn Folder, remade: &'a [BString]) -> Self {
        Self {
            folder,
            remade,
            makefile: Makefile::default(),
            variables: Variables::default(),
            expansion: Expansion::default(),
            branches: Branches::default(),
            place: Place::default(),
            prefix: b'\t',
            is_bare_line: false,
            open_rules: Vec::new(),
            is_over: false,
            bytes: 0,
            nesting: 0,
            outer_depth: 0,
        }
    }

    pub fn read_main(mut self, name: &[u8]) -> Makefile {
        self.makefile.files.push(name.into());
        match self.folder.open(name) {
            Entry::File(text) => self.read_file(0, &text),
            _ => self.refuse("it is a symlink, too large, or no readable file"),
        }
        self.makefile.takes_more &= self.prefix == b'\t';
        self.makefile
    }

    /// Some name may get a rule here.
    pub fn doubt(&mut self, reason: &'static str) {
        self.makefile.doubt.get_or_insert((self.place, reason));
    }

    /// Make may read any text here.
    pub fn leave_to_make(&mut self, reason: &'static str) -> Vec<u8> {
        self.doubt(reason);
        self.variables.lose(&[UNKNOWN]);
        vec![UNKNOWN]
    }

    /// The lines after this one have no sure meaning.
    pub fn lose_track(&mut self, reason: &'static str) {
        self.doubt(reason);
        self.makefile.is_partial = true;
        self.is_over = true;
    }

    fn refuse(&mut self, reason: &'static str) {
        self.makefile.refusal.get_or_insert((self.place, reason));
        self.is_over = true;
    }

    /// Make stops if it gets here. Answers are about the runs that finish, so a mere chance changes nothing.
    pub fn stop(&mut self, reason: &'static str) {
        if self.branches.live() == Truth::Yes {
            self.refuse(reason);
        }
    }

    fn read_file(&mut self, file: u32, text: &[u8]) {
        self.bytes += text.len();
        if self.bytes > MAX_BYTES {
            return self.refuse("the files are larger than the reader's limit");
        }
        if text.contains(&UNKNOWN) {
            self.place = Place { file, line: 0 };
            return self.refuse("it holds a NUL byte; save it as UTF-8");
        }
        let outer_depth = std::mem::replace(&mut self.outer_depth, self.branches.depth());
        let mut lines = Lines::new(text);
        while let Some(line) = lines.next() {
            self.place = Place { file, line: line.first };
            let index = self.list(&line, Kind::Unread);
            if !self.is_over {
                self.makefile.lines[index].kind = self.line(&line, &mut lines);
            }
            self.makefile.lines[index].text = line.text.into();
        }
        if !self.is_over && self.branches.depth() > self.outer_depth {
            self.refuse("make stops at the end of the file, where an `endif` is missing");
        }
        self.makefile.takes_more = !lines.is_open_ended;
        self.outer_depth = outer_depth;
    }

    fn list(&mut self, line: &Logical, kind: Kind) -> usize {
        let place = Place { line: line.first, ..self.place };
        let is_sure = self.branches.live() == Truth::Yes && !self.is_over;
        self.makefile.lines.push(Line { place, last: line.last, kind, is_sure, text: BString::default() });
        self.makefile.lines.len() - 1
    }

    fn line(&mut self, line: &Logical, lines: &mut Lines) -> Kind {
        let is_indented = line.first_byte == Some(self.prefix);
        let is_skipped = self.branches.live() == Truth::No;
        let in_recipe = if is_indented { self.branches.recipe } else { Truth::No };
        let in_any_recipe = if is_indented { self.branches.recipe_in_any_run() } else { Truth::No };
        if in_any_recipe != Truth::Yes {
            let (code, comment) = cut(&line.text, b"#$");
            let assignment = syntax::assignment(&code);
            let (word, rest) = first_word(&code);
            let is_structure = assignment.map_or(is_conditional(word), |it| it.form == Form::Define);
            if is_structure && in_any_recipe == Truth::Maybe {
                self.lose_track("a condition decides whether this line is part of a recipe");
                return Kind::Unread;
            }
            match assignment {
                _ if in_recipe == Truth::Yes => {}
                None if word.is_empty() => {
                    return if comment.is_empty() { Kind::Blank } else { Kind::Comment };
                }
                None if is_structure => return self.conditional(word, rest),
                Some(assignment) if is_structure => return self.define(assignment, lines),
                _ if is_skipped => {}
                _ if in_recipe == Truth::Maybe => {
                    self.branches.open(Truth::Maybe);
                    self.statement(assignment, word, rest);
                    self.branches.close();
                }
                _ => {
                    self.branches.recipe = Truth::No;
                    if let Some(kind) = self.statement(assignment, word, rest) {
                        return kind;
                    }
                    if !is_indented {
                        return self.rule(&line.text);
                    }
                    self.stop("make stops at this recipe line, which follows no rule");
                    return Kind::Unread;
                }
            }
        }
        if is_skipped {
            return Kind::Skipped;
        }
        self.add_recipe(line.text.get(1..).unwrap_or_default());
        Kind::Recipe
    }

    /// None if it is neither an assignment nor a directive.
    fn statement(&mut self, assignment: Option<Assignment>, word: &[u8], rest: &[u8]) -> Option<Kind> {
        if let Some(assignment) = assignment {
            self.assign(assignment);
            return Some(Kind::Assignment);
        }
        match word {
            b"include" | b"-include" | b"sinclude" => {
                let place = self.place;
                for name in names(&self.expand(rest)) {
                    self.include(&name, word == b"include");
                    self.place = place;
                }
                return Some(Kind::Include);
            }
            b"export" => {
                let exported = if rest.is_empty() { vec![UNKNOWN] } else { self.expand(rest) };
                self.variables.exported.extend(words(&exported).map(BString::from));
            }
            b"unexport" | b"vpath" => drop(self.expand(rest)),
            b"load" | b"-load" => drop(self.leave_to_make("it loads an object, which may declare any rule")),
            _ => return None,
        }
        Some(Kind::Directive)
    }

    fn include(&mut self, name: &BString, is_required: bool) {
        if self.is_over {
            return;
        }
        if name.contains(&UNKNOWN) || is_glob(name) {
            self.leave_to_make("it includes files whose names only make can know");
            return;
        }
        if self.makefile.files.len() > MAX_INCLUDES || self.nesting >= MAX_DEPTH {
            return self.lose_track("the includes are more, or deeper, than the reader's limit");
        }
        let file = self.makefile.files.len();
        self.makefile.files.push(name.clone());
        let is_remade = self.remade.contains(name);
        if is_remade {
            self.makefile.settled.insert(file);
            self.leave_to_make(
                "it includes a file that a rule, perhaps one with a computed name, may rewrite",
            );
            self.branches.open(Truth::Maybe);
        }
        match self.folder.open(name) {
            Entry::File(text) => {
                self.nesting += 1;
                self.read_file(file as u32, &text);
                self.nesting -= 1;
            }
            Entry::Missing if !is_required => drop(self.makefile.missing.insert(file)),
            Entry::Missing => drop(self.leave_to_make("it includes a file that is not there")),
            Entry::Unreadable => {
                self.leave_to_make(
                    "it includes a file that is outside the repository, behind a symlink or unreadable",
                );
            }
        }
        if is_remade {
            self.branches.close();
        }
        self.branches.recipe = Truth::No;
    }

    fn define(&mut self, assignment: Assignment, lines: &mut Lines) -> Kind {
        let live = self.branches.live();
        let (mut body, mut depth) = (Vec::new(), 1);
        for line in lines {
            let index = self.list(&line, if live == Truth::No { Kind::Skipped } else { Kind::Define });
            self.makefile.lines[index].text = line.text.as_slice().into();
            let is_indented = line.text.first() == Some(&self.prefix);
            let starts_with = |word: &[u8]| {
                let rest = trim_start(&line.text).strip_prefix(word);
                !is_indented && rest.is_some_and(|rest| rest.first().is_none_or(|byte| is_blank(*byte)))
            };
            depth += i32::from(starts_with(b"define")) - i32::from(starts_with(b"endef"));
            // In an arm that it skips, make counts no nesting and has other rules for `endef`.
            let ends_if_skipped = match first_word(&cut(&line.text, b"#$").0) {
                (b"endef", b"") if line.first_byte != Some(self.prefix) => Truth::Yes,
                (b"endef", b"") if self.branches.recipe_in_any_run() == Truth::No => Truth::Yes,
                (b"endef", b"") if self.branches.recipe_in_any_run() == Truth::Maybe => Truth::Maybe,
                _ => Truth::No,
            };
            let ends = match live {
                Truth::Yes => Truth::of(depth == 0),
                Truth::Maybe => Truth::of(depth == 0).either(Some(ends_if_skipped)),
                Truth::No => ends_if_skipped,
            };
            match ends {
                Truth::No => body.push(line.text),
                Truth::Maybe => {
                    self.lose_track("a condition decides where this `define` ends");
                    return Kind::Define;
                }
                Truth::Yes if live == Truth::No => return Kind::Skipped,
                Truth::Yes => {
                    let body = body.join(&b'\n');
                    let binding = syntax::Binding { value: &body, ..assignment.binding };
                    self.branches.recipe = Truth::No;
                    self.assign(Assignment { binding, ..assignment });
                    return Kind::Define;
                }
            }
        }
        self.refuse("make stops at this `define`, which has no `endef`");
        Kind::Define
    }

    fn conditional(&mut self, word: &[u8], rest: &[u8]) -> Kind {
        if is_test(word) && self.branches.depth() >= MAX_DEPTH {
            self.lose_track("the conditionals are deeper than the reader's limit");
        } else if is_test(word) {
            let condition = self.test(word, rest);
            self.branches.open(condition);
        } else if self.branches.depth() == self.outer_depth || word == b"else" && self.branches.has_else() {
            self.refuse("make stops at this line, which belongs to no open conditional");
        } else if word == b"else" {
            self.branches.leave_arm();
            let (word, rest) = first_word(rest);
            let condition = if is_test(word) { self.test(word, rest) } else { Truth::Yes };
            self.branches.enter_arm(condition, word.is_empty());
        } else {
            for name in self.branches.close() {
                self.confirm(&name);
            }
        }
        Kind::Conditional
    }

    fn test(&mut self, word: &[u8], text: &[u8]) -> Truth {
        if self.branches.live() == Truth::No {
            return Truth::No;
        }
        let holds = if word.ends_with(b"def") {
            let name = self.expand(text);
            let name = name.trim_end_with(|it| it.is_ascii_whitespace());
            let is_known = !self.variables.is_lost(name) && !is_special(name);
            let value = self.variables.bound.get(name.as_bstr()).and_then(|it| it.value.as_ref());
            value.filter(|it| is_known && it.first() != Some(&UNKNOWN)).map(|value| !value.is_empty())
        } else if let Some((left, right)) = syntax::operands(text) {
            let (left, right) = (self.expand(left), self.expand(right));
            (!left.contains(&UNKNOWN) && !right.contains(&UNKNOWN)).then(|| left == right)
        } else {
            self.stop("make stops at this malformed condition");
            None
        };
        holds.map_or(Truth::Maybe, |holds| Truth::of(holds != word.starts_with(b"ifn")))
    }
}
