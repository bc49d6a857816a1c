//! Under which addresses and branch names others know this project.

use bstr::{BString, ByteSlice};

use super::Repo;
use crate::error::Result;

impl Repo {
    /// Each remote's URLs, as they are written and as `insteadOf` expands them.
    ///
    /// The config is read whoever owns the checkout, since nothing is run or fetched because of it.
    pub fn remote_urls(&self) -> Vec<BString> {
        let local = self.local();
        let config = local.config_snapshot();
        let sections = |name| config.sections_by_name(name).into_iter().flatten();
        let written: Vec<BString> = sections("remote")
            .flat_map(|remote| [remote.values("url"), remote.values("pushurl")])
            .flatten()
            .collect();
        let mut urls = written.clone();
        for section in sections("url") {
            let base = section.header().subsection_name().unwrap_or_default();
            for short in section.values("insteadOf") {
                let rests = written.iter().filter_map(|url| url.strip_prefix(short.as_bytes()));
                urls.extend(rests.map(|rest| BString::from([base.as_bytes(), rest].concat())));
            }
        }
        urls
    }

    /// The branch that is checked out, and the one that `origin` calls its default.
    pub fn own_branches(&self) -> Result<Vec<BString>> {
        let target = |name: &str, prefix: &str| -> Result<Option<BString>> {
            Ok(self
                .symbolic_target(name)?
                .and_then(|full| Some(full.strip_prefix(prefix.as_bytes())?.into())))
        };
        let mut branches = Vec::from_iter(target("refs/remotes/origin/HEAD", "refs/remotes/origin/")?);
        if let Some(current) = target("HEAD", "refs/heads/")? {
            branches.push(current);
        } else if let Some(head) = self.head()? {
            // CI checks out a branch's commit, or the merge of a pull request into its base.
            let mut tips =
                Some(self.commit(head)?.parents).filter(|parents| parents.len() > 1).unwrap_or_default();
            tips.push(head);
            let all = [self.references("refs/heads/")?, self.references("refs/remotes/origin/")?].concat();
            branches.extend(all.into_iter().filter(|(_, tip)| tips.contains(tip)).map(|(name, _)| name));
        }
        Ok(branches)
    }
}
