//! Repairs that are right by themselves, and would break something else in their page.

use bstr::{BString, ByteSlice};
use rustc_hash::{FxHashMap, FxHashSet};

use super::CheckedReference;
use crate::cite::citation::Reason;
use crate::cite::inventory::CitingFile;
use crate::cite::reader::Reader;
use crate::error::Result;

/// `linked_headings` has the page and the line of each heading that any page links to.
pub fn withhold_unsafe(
    reader: &Reader,
    page: &CitingFile,
    checked: &mut [CheckedReference],
    linked_headings: &FxHashSet<&(BString, u32)>,
) -> Result<()> {
    if checked.iter().all(|it| it.ruling.mending.is_none()) {
        return Ok(());
    }
    agree_on_shared_paths(page, checked);
    // A heading's words make its address, so a repair inside one would break the links to it.
    for it in checked.iter_mut().filter(|it| it.ruling.mending.is_some()) {
        if linked_headings.contains(&(page.path.clone(), page.scan.references[it.reference].start.line)) {
            it.ruling = it.ruling.clone().held_back(Reason::LinkedHeading);
        }
    }
    agree_on_labels(&reader.recent_text(page.blob.id)?, page, checked);
    Ok(())
}

/// Markdown ties a link to its definition by the text in their brackets, so that must change everywhere or nowhere.
fn agree_on_labels(text: &[u8], page: &CitingFile, checked: &mut [CheckedReference]) {
    let mut repairs = FxHashMap::<&[u8], Vec<&mut CheckedReference>>::default();
    for it in checked.iter_mut().filter(|it| it.ruling.mending.is_some()) {
        let reference = &page.scan.references[it.reference];
        let changed = match it.ruling.mending.as_ref().and_then(|mending| mending.text.as_ref()) {
            Some(_) => Some(reference.span.range()),
            None => reference.file.as_deref().map(|file| file.span.range()),
        };
        let label = changed.and_then(|range| text.get(range.start.checked_sub(2)?..range.end + 2));
        let is_defined = |label: &&[u8]| {
            label.starts_with(b"[`")
                && label.ends_with(b"`]")
                && text.contains_str([label, &b":"[..]].concat())
        };
        if let Some(label) = label.filter(is_defined) {
            repairs.entry(label).or_default().push(it);
        }
    }
    for (label, sharers) in repairs {
        let is_agreed = sharers.iter().all(|it| {
            (it.ruling.status, &it.ruling.mending) == (sharers[0].ruling.status, &sharers[0].ruling.mending)
        });
        if !is_agreed || sharers.len() < text.find_iter(label).count() {
            for it in sharers {
                it.ruling = it.ruling.clone().held_back(Reason::LinkLabel);
            }
        }
    }
}

/// Several references may share one written path. It is changed only if that is right for all of them.
fn agree_on_shared_paths(page: &CitingFile, checked: &mut [CheckedReference]) {
    let path_of =
        |it: &CheckedReference| page.scan.references[it.reference].file.as_ref().map(|file| file.span);
    let mut with_paths: Vec<_> =
        checked.iter_mut().filter_map(|it| Some((path_of(it)?, &mut it.ruling))).collect();
    with_paths.sort_by_key(|(path, _)| *path);
    for sharers in with_paths.chunk_by_mut(|one, other| one.0 == other.0).filter(|sharers| sharers.len() > 1)
    {
        let homes: Vec<_> = sharers.iter().filter_map(|(_, ruling)| ruling.home.clone()).collect();
        for (_, ruling) in sharers.iter_mut().filter(|_| homes.iter().any(|home| *home != homes[0])) {
            if ruling.mending.take_if(|mending| mending.path.is_some()).is_some() {
                ruling.reason = Some(Reason::SharedPath);
            }
        }
    }
}
