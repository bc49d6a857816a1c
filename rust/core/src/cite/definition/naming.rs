//! `--to-names`: the name that can stand for a citation's numbers, by what they meant when they were written.

use bstr::ByteSlice;

use super::{Proof, lines_of, parts};
use crate::cite::anchor::Version;
use crate::cite::citation::{Place, Reason, Status};
use crate::cite::provenance::Provenance;
use crate::cite::reference::CheckedReference;
use crate::cite::scan::{self, Certainty, Cited, Language, Lines, Mention, Owner, Style};
use crate::cite::survey::Survey;
use crate::cite::trail::Site;
use crate::error::{Result, unless_missing};
use crate::outline::definitions::{Definition, Grammar, Kind};
use crate::text::{indentation, is_among, last_line, words};

impl Survey {
    /// Where the cited definition is today, and its name there. `None` if the citation must keep its numbers.
    pub fn as_name(&self, index: usize) -> Result<Option<(Place, String)>> {
        assert!(self.has_stories, "the request must want stories");
        let citation = &self.citations[index];
        let (file, verdict, mention) =
            (&self.files[citation.file], &citation.verdict, self.mention(citation));
        let is_sure = match verdict.status {
            Status::Fresh | Status::Changed => true,
            Status::Moved | Status::Resized => matches!(verdict.reason, None | Some(Reason::SharedPath)),
            Status::Ambiguous => verdict.reason.is_none(),
            _ => false,
        };
        let is_ours = file.provenance == Provenance::Own
            && !file.is_archive
            && file.blob.language != Language::Notebook;
        let Some((site, cited)) = verdict.origin.as_ref().filter(|_| is_sure && is_ours) else {
            return Ok(None);
        };
        let before = citation.mention.checked_sub(1).map(|before| &file.scan.mentions[before]);
        if !can_be_a_name(mention, before, file.scan.mentions.get(citation.mention + 1)) {
            return Ok(None);
        }
        let Some((today, definition)) = unless_missing(follow(site, *cited, mention))?.flatten() else {
            return Ok(None);
        };
        let place = Place { path: today.full_path(), lines: lines_of(&definition) };
        // Where the lines themselves were followed, they must have stayed with the definition.
        let followed = verdict.now.as_ref().map(|now| (&now.path, now.lines));
        let followed = followed.or(verdict
            .home
            .as_ref()
            .zip(mention.lines())
            .filter(|_| verdict.status == Status::Fresh));
        let has_stayed = followed.is_none_or(|(path, lines)| {
            *path == place.path && lines.start <= definition.last && definition.first <= lines.end
        });
        let name = definition.qualified(Grammar::of(&place.path).map_or(".", Grammar::separator));
        let is_unique = today.presence(&name)?.definitions() == [definition];
        let Some(page) = self.reader.version(file.blob)?.filter(|_| has_stayed && is_unique) else {
            return Ok(None);
        };
        let own_line = Some((file.path.clone(), mention.start.line));
        let links_here =
            |checked: &CheckedReference| checked.linked_heading(&self.reference(checked).claim) == own_line;
        let is_in_a_linked_heading =
            page.line(mention.start.line - 1).starts_with(b"#") && self.references.iter().any(links_here);
        Ok((!is_in_a_linked_heading && reads_back(&page, mention, &place.path, &name))
            .then_some((place, name)))
    }
}

/// Whether its line, with the name written into it, says the same as before and cites that name.
fn reads_back(page: &Version, mention: &Mention, path: &[u8], name: &str) -> bool {
    let (text, span) = (page.text(), mention.span.range());
    let before = last_line(&text[..span.start]);
    let after = text[span.end..].lines().next().unwrap_or_default();
    // In `vim net.go:40` the numbers are an argument, and in "`net.go:40` to `:52`" they are the end of a range.
    let is_in_a_longer_span =
        before.find_iter("`").count() % 2 == 1 && !(before.ends_with(b"`") && after.starts_with(b"`"));
    let joins = |gap: &[u8]| {
        words(gap).next().is_some_and(|word| is_among(&["to", "through"], word)) && words(gap).count() == 1
    };
    let on_its_line = scan::mentions(Language::Prose, &[before, &text[span.clone()], after].concat());
    let line = &text[span.start - before.len()..];
    let is_an_end = on_its_line.array_windows().any(|[first, second]| {
        [first, second].iter().any(|it| it.span.start as usize == before.len())
            && first.spelling.path == second.spelling.path
            && line.get(first.span.end as usize..second.span.start as usize).is_some_and(joins)
    });
    let read = |middle: &[u8]| scan::mentions(Language::Prose, &[before, middle, after].concat());
    let named = read(&[path, b"::", name.as_bytes()].concat());
    let is_it = |found: &Mention| found.spelling.path == path && found.cited == Cited::Name(name.to_owned());
    !is_in_a_longer_span && !is_an_end && named.iter().any(is_it) && named.len() >= on_its_line.len()
}

/// Only `path:40` and a lone `:40` can. A link needs its numbers, and a list would fall apart.
fn can_be_a_name(mention: &Mention, before: Option<&Mention>, after: Option<&Mention>) -> bool {
    let (spelling, Some(digits)) = (&mention.spelling, mention.start_digits.first()) else { return false };
    let is_in_one_list = |first: &Mention, second: &Mention| {
        first.spelling.span == second.spelling.span && second.span.start <= first.span.end + 2
    };
    let has_its_shape = match mention.certainty {
        Certainty::Exact => {
            mention.owner == Owner::Written
                && digits.start <= spelling.span.end + 2
                && spelling.span.end < digits.start
        }
        Certainty::Continuation => mention.text.starts_with(':') && mention.owner <= Owner::Inferred,
        _ => false,
    };
    has_its_shape
        && spelling.style == Style::Plain
        && mention.tool.is_none()
        && mention.is_in_prose
        && mention.start.line == mention.end.line
        && !before.is_some_and(|before| is_in_one_list(before, mention))
        && !after.is_some_and(|after| is_in_one_list(mention, after))
}

/// The definition whose header, doc comment or whole span was at `cited`, as it is today.
fn follow(site: &Site, cited: Lines, mention: &Mention) -> Result<Option<(Site, Definition)>> {
    if !site.blob.language.is_code() {
        return Ok(None);
    }
    let (all, cited) = (site.definitions()?, site.timeline.reader.core(site.blob, cited)?.lines);
    let is_cited = |it: &&Definition| {
        let is_header = it.first <= cited.start && cited.end <= it.header_end;
        // A closing bracket has no word, so it may have been cut from the range, or never have been in it.
        let is_whole = (it.first..=it.line).contains(&cited.start)
            && (it.last.saturating_sub(1)..=it.last).contains(&cited.end)
            && it.header_end < cited.end;
        // C's `typedef` has its name below its members.
        let is_among_members = cited.end < it.line
            && all.iter().any(|member| it.first < member.line && member.line <= cited.end);
        (is_header && !is_among_members || is_whole) && !(it.is_local && it.kind != Kind::Function)
    };
    let depth = all.iter().filter(is_cited).map(|definition| definition.scope.len()).min();
    let outermost: Vec<_> = all.iter().filter(is_cited).filter(|it| Some(it.scope.len()) == depth).collect();
    let [definition] = outermost[..] else { return Ok(None) };
    // An assignment inside a method is a line of that method's body.
    let is_in_a_body = all.iter().any(|other| {
        other.kind == Kind::Function && other.header_end < definition.line && definition.last <= other.last
    });
    // So is one in a loop or a condition of a script.
    let has_grouped_constants = matches!(site.blob.language, Language::Go | Language::C);
    let version = site.timeline.reader.version(site.blob)?;
    let is_in_a_block = definition.scope.is_empty()
        && !has_grouped_constants
        && version.is_some_and(|version| indentation(version.line(definition.line - 1)) > 0);
    // Numbers that are a few lines off may land on a neighbour of what the sentence names.
    let named: Vec<_> = mention.evidence.subjects.iter().map(|subject| parts(subject)).collect();
    let is_related = |parts: &Vec<&str>| parts.contains(&&*definition.name);
    let is_defined_here = |parts: &Vec<&str>| all.iter().any(|other| parts.last() == Some(&&*other.name));
    if (is_in_a_body || is_in_a_block) && definition.kind == Kind::Value
        || !named.iter().any(is_related) && named.iter().any(is_defined_here)
    {
        return Ok(None);
    }
    let fate = site.fate_of(definition)?;
    Ok(fate.now.filter(|_| fate.proof == Proof::Proved))
}
