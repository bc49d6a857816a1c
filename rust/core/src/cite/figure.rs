//! Checks that a figure stands in the document that it is credited to.

use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};

use super::resolve::{Pattern, Resolver};
use super::scan::Figure;
use super::trail::Site;
use crate::error::Result;
use crate::git::path;
use crate::text::Span;

#[derive(Serialize, Deserialize)]
pub struct CheckedFigure {
    pub file: usize,
    pub figure: Figure,
    pub documents: Vec<BString>,
    pub is_there: bool,
    /// Its documents have all been deleted.
    pub is_gone: bool,
}

/// `None` unless every document that the paragraph names is, or was, one file of this repository.
pub fn check(resolver: &Resolver, citing: &[u8], figure: &Figure) -> Result<Option<CheckedFigure>> {
    let (mut documents, mut is_there, mut is_gone) = (Vec::new(), false, true);
    for written in &figure.documents {
        let patterns = [Pattern::plain(written, Span::default(), path::folder(citing))];
        let mut sites = resolver.candidates(&patterns, citing, resolver.main.history.top(), None)?;
        // Documents link to their neighbours by bare name.
        let beside = path::join(path::folder(citing), written);
        if sites.len() > 1 {
            sites.retain(|site| Some(site.timeline.full_path(site.path)) == beside);
        }
        if sites.is_empty() {
            let mut paths = beside.iter().chain(&patterns[0].exact);
            let Some(last) = paths.find_map(|path| resolver.latest(path).transpose()).transpose()? else {
                return Ok(None);
            };
            let path = last.route()?.last();
            let Some(blob) = last.timeline.blob_now(path) else {
                documents.push(last.timeline.full_path(last.path));
                continue;
            };
            sites.push(Site { path, blob, ..last }); // it was renamed
        }
        let [site] = &sites[..] else { return Ok(None) };
        is_gone = false;
        let reader = &site.timeline.reader;
        let search =
            || Ok(reader.with_text(site.blob.id, |text| states(text, &figure.number))?.unwrap_or(false));
        is_there |= reader.cache.memo(&("states", site.blob.id, &figure.number), search)?;
        documents.push(site.timeline.full_path(site.path));
    }
    documents.sort();
    documents.dedup();
    Ok(Some(CheckedFigure { file: 0, figure: figure.clone(), documents, is_there, is_gone }))
}

/// Whether `text` holds the figure, or one that rounds to it. Either decimal mark will do.
fn states(text: &[u8], figure: &str) -> bool {
    let decimals = figure.len() - figure.find('.').map_or(figure.len(), |point| point + 1);
    let numbers =
        text.split(|byte| !byte.is_ascii_digit() && !b".,".contains(byte)).filter(|it| !it.is_empty());
    let rounds_to_it = |number: &str| {
        let is_half = number.strip_prefix(figure).is_some_and(|rest| rest.trim_end_matches('0') == "5");
        is_half || number.parse::<f64>().is_ok_and(|value| format!("{value:.decimals$}") == figure)
    };
    // A comma may group thousands, mark the decimals, or part two fields.
    numbers.filter_map(|it| it.trim_with(|c| c == '.' || c == ',').to_str().ok()).any(|number| {
        rounds_to_it(&number.replace(',', ""))
            || rounds_to_it(&number.replace(',', "."))
            || number.split(',').any(rounds_to_it)
    })
}
