//! Tells the URLs under which a forge shows this project's files from those of other projects.

use bstr::{BString, ByteSlice};

use crate::cite::scan::{self, Spelling, Style};
use crate::error::Result;
use crate::git::{Repo, path};
use crate::inputs::{Input, note};

/// Taken for a project's default branch when the clone does not say.
const USUAL_BRANCHES: [&str; 5] = ["HEAD", "main", "master", "trunk", "develop"];

#[derive(Clone, Default)]
pub struct Forge {
    /// Each as `host/owner/name`.
    projects: Vec<String>,
    /// The `owner/name` of each SSH remote. Its host may be an alias from the user's SSH config.
    on_any_host: Vec<String>,
    branches: Vec<BString>,
    /// The config names the project's URLs, so any other is surely another project's.
    pub is_configured: bool,
}

impl Forge {
    pub fn of(repo: &Repo, configured: &[String]) -> Result<Self> {
        let mut forge = Self { is_configured: !configured.is_empty(), ..Self::default() };
        for url in configured {
            let (project, branch) = scan::project_and_branch(url.as_bytes());
            forge.projects.push(project);
            forge.branches.extend(branch);
        }
        for url in repo.remote_urls() {
            let (project, _) = scan::project_and_branch(&url);
            let is_ssh = url
                .split_once_str("://")
                .map_or(url.contains(&b':'), |(scheme, _)| scheme.contains_str("ssh"));
            if is_ssh {
                forge.on_any_host.extend(without_host(&project).map(str::to_owned));
            }
            forge.projects.push(project);
        }
        forge.branches.extend(repo.own_branches()?.into_iter().chain(USUAL_BRANCHES.map(BString::from)));
        Ok(forge)
    }

    /// All that it knows, but for the branches.
    pub fn addresses(&self) -> impl serde::Serialize {
        (&self.projects, &self.on_any_host, self.is_configured)
    }

    pub fn branches(&self) -> &[BString] {
        &self.branches
    }

    pub fn is_foreign(&self, spelling: &Spelling) -> bool {
        let Style::Forge { project } = &spelling.style else { return false };
        !self.projects.iter().any(|own| own == project.trim_start_matches("www."))
            && !self.on_any_host.iter().any(|own| Some(own.as_str()) == without_host(project))
    }

    /// Whether this project is `owner/name`, on any host.
    pub fn is_named(&self, owner_and_name: &str) -> bool {
        self.projects.iter().any(|project| path::ends_with(project.as_bytes(), owner_and_name.as_bytes()))
    }

    /// What follows a folder that is named after this project, in an absolute path on somebody's machine.
    pub fn in_a_checkout<'a>(&self, path: &'a [u8]) -> Option<&'a [u8]> {
        let names = self.projects.iter().map(|project| path::file_name(project.as_bytes()));
        let lowercase = path.starts_with(b"/").then(|| path.to_ascii_lowercase())?;
        let ends =
            names.filter_map(|name| Some(lowercase.find([b"/", name, b"/"].concat())? + name.len() + 2));
        ends.min().map(|end| &path[end..])
    }

    /// The path in a URL's `branch/path`, unless the branch is one that has other lines than ours.
    pub fn path_in<'a>(&self, spelling: &'a Spelling) -> Option<&'a [u8]> {
        note(Input::Branches);
        self.branches.iter().find_map(|branch| path::below(branch, &spelling.path))
    }
}

fn without_host(project: &str) -> Option<&str> {
    project.split_once('/').map(|(_, rest)| rest)
}
