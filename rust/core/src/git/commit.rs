//! What is read of a commit. Old histories hold malformed authors that git accepts, so only what is needed is parsed.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Oid, Repo};
use crate::cache::Cache;
use crate::error::{Error, Result};

#[derive(Serialize, Deserialize)]
pub struct CommitHeader {
    pub tree: Oid,
    pub parents: Vec<Oid>,
    /// The author's clock: seconds since the epoch, in the author's time zone.
    pub time: i64,
    /// A hash of the author's name and address.
    pub author: u64,
    /// When this very commit was made, in seconds since the epoch. A rebase changes it.
    pub committed: i64,
    /// The commit named by "This reverts commit …".
    pub reverts: Option<Oid>,
    pub says_revert: bool,
    /// The commits that its message says it was made from.
    pub originals: Vec<Oid>,
}

impl Repo {
    /// The first line of a commit's message.
    pub fn subject(&self, id: Oid) -> Result<String> {
        let bytes = self.read(id, gix::objs::Kind::Commit)?;
        let subject = bytes.split_once_str("\n\n").and_then(|(_, message)| message.lines().next());
        Ok(subject.unwrap_or_default().to_str_lossy().into_owned())
    }

    pub(super) fn cached_commit(&self, cache: &Cache, id: Oid) -> Result<CommitHeader> {
        cache.memo(&("commit", self.shape, id), || self.commit(id))
    }

    pub fn commit(&self, id: Oid) -> Result<CommitHeader> {
        let bytes = self.read(id, gix::objs::Kind::Commit)?;
        let (headers, message) = bytes.split_once_str("\n\n").unwrap_or((&bytes, b""));
        let field =
            |name: &'static str| headers.lines().filter_map(move |line| line.strip_prefix(name.as_bytes()));
        let time_of =
            |role| gix::date::parse_header(field(role).next()?.rsplit_once_str("> ")?.1.to_str().ok()?);
        let parents = || field("parent ").filter_map(Oid::from_hex).collect();
        let picked = self.ids_after("(cherry picked from commit ", message);
        Ok(CommitHeader {
            tree: field("tree ").find_map(Oid::from_hex).ok_or(Error::MissingObject(id))?,
            parents: self.grafts.get(&id).cloned().unwrap_or_else(parents),
            time: time_of("author ").map_or(0, |time| time.seconds.saturating_add(time.offset.into())),
            author: field("author ")
                .next()
                .and_then(|author| author.rsplit_once_str("> "))
                .map_or(0, |(name, _)| xxh3_64(name)),
            committed: time_of("committer ").map_or(0, |time| time.seconds),
            reverts: self.ids_after("This reverts commit ", message).next(),
            says_revert: message.get(..6).is_some_and(|start| start.eq_ignore_ascii_case(b"revert")),
            originals: picked.chain(self.squashed_tip(message)).collect(),
        })
    }

    /// The newest of the commits that `git merge --squash` lists in its message.
    pub(super) fn squashed_tip(&self, message: &[u8]) -> Option<Oid> {
        self.ids_after("Squashed commit of the following:\n\ncommit ", message).next()
    }

    fn ids_after(&self, words: &'static str, message: &[u8]) -> impl Iterator<Item = Oid> {
        let starts = message.find_iter(words).map(|at| &message[at + words.len()..]);
        starts.filter_map(|rest| Oid::from_hex(rest.get(..self.hash.len_in_hex())?))
    }
}
