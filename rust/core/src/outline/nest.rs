//! Nests lines into blocks. Indentation decides, except between a pair of braces.

use super::shape::{Form, Shape};
use super::{Block, NO_PARENT, Role};

/// Blocks that are nested deeper than this are taken for the siblings of the deepest one.
const MAX_DEPTH: usize = 64;

/// A block to which later lines may still be added.
struct Open {
    header: u32,
    indent: u32,
    /// It has had its closer, or it ends in `;`. Only a clause can follow.
    is_complete: bool,
    /// The line of its `}`, and the indentation of what the braces hold.
    braces: Option<(u32, u32)>,
}

pub(super) fn blocks(shapes: &[Shape]) -> Vec<Block> {
    let alone = |line: u32| Block { parent: NO_PARENT, first: line, last: line, role: Role::Blank };
    let blocks = (0..shapes.len() as u32).map(alone).collect();
    let mut nest = Nest { shapes, blocks, open: Vec::new(), next_code: 0 };
    let braces = pair_braces(shapes);
    let mut braces = braces.iter().peekable();
    for line in 0..shapes.len() as u32 {
        nest.add(line);
        if let Some(pair) = braces.next_if(|pair| pair.opener == line) {
            nest.enclose(pair);
        }
    }
    let mut blocks = nest.blocks;
    for line in (0..blocks.len()).rev() {
        let Block { parent, last, .. } = blocks[line];
        if let Some(parent) = blocks.get_mut(parent as usize) {
            parent.last = parent.last.max(last);
        }
    }
    attach_leads(shapes, &mut blocks);
    blocks
}

struct Braces {
    opener: u32,
    closer: u32,
    body_indent: u32,
}

/// The lines that end in `{` and are answered by a `}` at their own indentation, in order.
fn pair_braces(shapes: &[Shape]) -> Vec<Braces> {
    let (mut pairs, mut unanswered) = (Vec::new(), Vec::<usize>::new());
    for (line, shape) in shapes.iter().enumerate().filter(|(_, shape)| is_code(shape)) {
        if shape.text.starts_with(b"}") {
            while unanswered.pop_if(|opener| shapes[*opener].indent > shape.indent).is_some() {}
            if let Some(opener) = unanswered.pop_if(|opener| shapes[*opener].indent == shape.indent)
                && let Some(body) = shapes[opener + 1..line].iter().find(|it| is_code(it))
                // Go and others do not indent the labels of a `switch`.
                && (body.indent > shape.indent || body.indent == shape.indent && is_label(body))
            {
                pairs.push(Braces { opener: opener as u32, closer: line as u32, body_indent: body.indent });
            }
        }
        if shape.text.ends_with(b"{") {
            unanswered.push(line);
        }
    }
    pairs.sort_unstable_by_key(|pair| pair.opener);
    pairs
}

fn is_label(shape: &Shape) -> bool {
    shape.text.ends_with(b":") || shape.text.starts_with(b"case ")
}

fn is_code(shape: &Shape) -> bool {
    !matches!(shape.form, Form::Blank | Form::Comment | Form::Quoted)
}

struct Nest<'a> {
    shapes: &'a [Shape<'a>],
    blocks: Vec<Block>,
    /// Outermost first.
    open: Vec<Open>,
    /// The first line of code after the comment at hand.
    next_code: usize,
}

impl Nest<'_> {
    fn add(&mut self, line: u32) {
        let Shape { form, indent, .. } = self.shapes[line as usize];
        match form {
            Form::Blank => {}
            Form::Quoted => self.attach(line, Role::Statement),
            Form::Comment => {
                let indent = self.indent_of_comment(line);
                if !self.is_outdented(line, indent) {
                    self.close_from(line, indent);
                }
                self.attach(line, Role::Comment);
            }
            // The text of a long string, or a label.
            _ if self.is_outdented(line, indent) => self.attach(line, Role::Statement),
            Form::Plain => self.start(line, Role::Statement),
            Form::Annotation => self.start(line, Role::Annotation),
            Form::Continuation | Form::Clause | Form::Closer => self.carry_on(line),
        }
    }

    /// Code that is commented out often stands at the margin, so the code below decides.
    fn indent_of_comment(&mut self, line: u32) -> u32 {
        let shapes = self.shapes;
        if self.next_code <= line as usize {
            self.next_code =
                (line as usize..shapes.len()).find(|it| is_code(&shapes[*it])).unwrap_or(shapes.len());
        }
        let own = shapes[line as usize].indent;
        match shapes.get(self.next_code) {
            // The stars of a `/* */` comment stand one column in.
            Some(code) if matches!(code.form, Form::Plain | Form::Annotation) => {
                if own > code.indent + 1 {
                    own
                } else {
                    code.indent
                }
            }
            Some(code) => own.max(code.indent + 1),
            None => own,
        }
    }

    /// Whether `line` is between braces, and indented less than what they hold.
    fn is_outdented(&self, line: u32, indent: u32) -> bool {
        let mut braces = self.open.iter().rev().filter_map(|block| block.braces);
        braces
            .find(|(closer, _)| line <= *closer)
            .is_some_and(|(closer, body)| line < closer && indent < body)
    }

    /// Ends the blocks that are indented by `indent` or more, but none whose `}` is not yet past.
    fn close_from(&mut self, line: u32, indent: u32) {
        let ends = |block: &mut Open| {
            block.braces.is_none_or(|(closer, _)| closer < line)
                && (block.indent >= indent || block.is_complete)
        };
        while self.open.pop_if(ends).is_some() {}
    }

    fn attach(&mut self, line: u32, role: Role) {
        let block = &mut self.blocks[line as usize];
        (block.parent, block.role) = (self.open.last().map_or(NO_PARENT, |it| it.header), role);
    }

    fn start(&mut self, line: u32, role: Role) {
        self.close_from(line, self.shapes[line as usize].indent);
        self.open_block(line, role);
    }

    fn open_block(&mut self, line: u32, role: Role) {
        let Shape { indent, text, .. } = self.shapes[line as usize];
        self.attach(line, role);
        if self.open.len() < MAX_DEPTH {
            self.open.push(Open { header: line, indent, is_complete: text.ends_with(b";"), braces: None });
        }
    }

    /// Adds a line to the block that began at its own indentation, if that block can take it.
    fn carry_on(&mut self, line: u32) {
        let Shape { form, indent, text } = self.shapes[line as usize];
        let closes_here = |block: &Open| block.braces.is_some_and(|(closer, _)| closer == line);
        if let Some(depth) = self.open.iter().rposition(closes_here) {
            self.open.truncate(depth + 1);
            self.open[depth].braces = None;
        }
        let is_deeper = |block: &mut Open| block.indent > indent && block.braces.is_none_or(|it| it.0 < line);
        while self.open.pop_if(is_deeper).is_some() {}
        let is_free = |block: &&mut Open| block.indent == indent && block.braces.is_none_or(|it| it.0 < line);
        let Some(block) = self.open.last_mut().filter(is_free) else {
            return self.start(line, Role::Statement);
        };
        let header = self.shapes[block.header as usize].text;
        let has_begun = block.header + 1 < line || matches!(header, [.., b'{' | b'(' | b'[']);
        match form {
            Form::Closer if has_begun && !block.is_complete => {
                block.is_complete = true;
                self.attach(line, Role::Closer);
            }
            Form::Continuation if !block.is_complete && (text != b"{" || !header.ends_with(b",")) => {
                self.attach(line, Role::Statement);
            }
            Form::Clause if has_begun => {
                let previous = block.header;
                if self.blocks[previous as usize].role == Role::Clause {
                    self.open.pop();
                }
                self.open_block(line, Role::Clause);
            }
            _ => self.start(line, Role::Statement),
        }
    }

    /// Keeps the block that `pair` opens from ending before its `}`.
    fn enclose(&mut self, pair: &Braces) {
        let indent = self.shapes[pair.opener as usize].indent;
        let is_awaiting = |block: &Open| block.braces.is_some_and(|(closer, _)| closer > pair.opener);
        if let Some(block) =
            self.open.last_mut().filter(|block| block.indent == indent && !is_awaiting(block))
        {
            block.braces = Some((pair.closer, pair.body_indent));
        }
    }
}

/// Gives each comment and annotation to the statement that stands directly below it.
fn attach_leads(shapes: &[Shape], blocks: &mut [Block]) {
    for line in (0..blocks.len()).rev() {
        let Block { parent, last, role, .. } = blocks[line];
        let below = last as usize + 1;
        if !matches!(role, Role::Comment | Role::Annotation) || below == shapes.len() {
            continue;
        }
        let owner = match blocks[below] {
            Block { role: Role::Statement, .. } => below,
            Block { role: Role::Comment | Role::Annotation, parent: owner, .. }
                if owner != NO_PARENT && owner as usize > below =>
            {
                owner as usize
            }
            _ => continue,
        };
        if blocks[owner].parent == parent && shapes[owner].form == Form::Plain {
            (blocks[line].parent, blocks[owner].first) = (owner as u32, line as u32);
        }
    }
}
