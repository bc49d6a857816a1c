//! A working-tree file as git would store it, under the attributes `ident` and `working-tree-encoding`.
//!
//! No filter program is ever run, since the repository's config could name any.

use std::io::Read;

use bstr::ByteSlice;
use gix::worktree::stack::state::attributes::Source;

use super::Repo;
use crate::error::{Error, Result};

pub(super) struct Converter<'repo> {
    attributes: gix::AttributeStack<'repo>,
}

pub(super) enum Stored {
    As(Vec<u8>),
    /// A program such as Git LFS converts it, or its encoding is unknown. These are the bytes on disk.
    Unknown(Vec<u8>),
}

impl Repo {
    /// The bytes of one working-tree file, as git would store them where that is known.
    pub fn as_git_stores(&self, path: &[u8], bytes: Vec<u8>) -> Result<Vec<u8>> {
        let (Stored::As(stored) | Stored::Unknown(stored)) =
            Converter::new(&self.local(), &*self.index()?)?.convert(self, path, bytes)?;
        Ok(stored)
    }
}

impl<'repo> Converter<'repo> {
    pub fn new(repository: &'repo gix::Repository, index: &gix::index::State) -> Result<Self> {
        let attributes = repository.attributes_only(index, Source::WorktreeThenIdMapping);
        Ok(Self { attributes: attributes.map_err(Error::git("the attributes of files"))? })
    }

    pub fn convert(&mut self, repo: &Repo, path: &[u8], bytes: Vec<u8>) -> Result<Stored> {
        let mut found =
            self.attributes.selected_attribute_matches(["filter", "ident", "working-tree-encoding"]);
        let entry =
            self.attributes.at_entry(path.as_bstr(), None).map_err(Error::git("the attributes of files"))?;
        entry.matching_attributes(&mut found);
        let is_set: Vec<_> = found.iter_selected().map(|matched| matched.assignment.state.is_set()).collect();
        if is_set[0] {
            return Ok(Stored::Unknown(bytes));
        }
        if !is_set.contains(&true) {
            return Ok(Stored::As(bytes));
        }
        let options = gix::filter::plumbing::pipeline::Options {
            crlf_roundtrip_check: gix::filter::plumbing::pipeline::CrlfRoundTripCheck::Skip,
            ..Default::default()
        };
        let mut pipeline =
            gix::filter::plumbing::Pipeline::new(gix::command::Context::default(), repo.hash, options);
        let mut converted = Vec::new();
        let outcome = pipeline.convert_to_git(
            &bytes[..],
            &path.to_path_lossy(),
            &mut |_, wanted| {
                entry.matching_attributes(wanted);
            },
            &mut |_| Ok(None),
        );
        let is_converted = outcome.is_ok_and(|mut outcome| outcome.read_to_end(&mut converted).is_ok());
        Ok(if is_converted { Stored::As(converted) } else { Stored::Unknown(bytes) })
    }
}
