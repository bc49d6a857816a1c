//! Tells the files that are not the project's to edit: vendored code, generated files and migrations.

use bstr::BString;
use serde::{Deserialize, Serialize};

use super::scan::Language;
use crate::error::Result;
use crate::git::{Repo, View, path};
use crate::text::is_among;

const VENDOR_FOLDERS: [&str; 13] = [
    "vendor", "vendored", "_vendor", "_vendored", "third_party", "third-party", "thirdparty", "3rdparty",
    "3rd_party", "node_modules", "bower_components", "site-packages", "godeps",
];
const MIGRATION_FOLDERS: [&str; 4] = ["migrations", "migration", "migrate", "alembic"];

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Provenance {
    Own,
    /// Its citations are about another project's files.
    Vendored,
    /// A repair belongs in whatever it is generated from.
    Generated,
    /// Migration tools keep a checksum of each file that they have applied.
    Migration,
}

/// `linguist-vendored` and `linguist-generated` decide, whether they are set or unset. Without them, the usual
/// folders and headers do. Each file comes with whether its header says that it is generated.
pub fn of_each(repo: &Repo, view: View, files: &[(&BString, bool)]) -> Result<Vec<Provenance>> {
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let paths: Vec<_> = files.iter().map(|(path, _)| *path).collect();
    let attributes = repo.switches(view, ["linguist-vendored", "linguist-generated"], &paths)?;
    let provenance =
        |((path, has_header), [is_vendored, is_generated]): (&(&BString, bool), [Option<bool>; 2])| {
            if is_vendored.unwrap_or_else(|| is_in_a_vendor_folder(path)) {
                Provenance::Vendored
            } else if is_generated.unwrap_or(*has_header) {
                Provenance::Generated
            } else if is_migration(path) {
                Provenance::Migration
            } else {
                Provenance::Own
            }
        };
    Ok(files.iter().zip(attributes).map(provenance).collect())
}

pub fn is_in_a_vendor_folder(file: &[u8]) -> bool {
    path::segments(path::folder(file)).any(|name| is_among(&VENDOR_FOLDERS, name))
}

/// Tools number their migrations, as in `0001_users.py`, `V2__users.sql` and `20240101_users/up.sql`.
fn is_migration(path: &[u8]) -> bool {
    let mut below = path::segments(path).skip_while(|folder| !is_among(&MIGRATION_FOLDERS, folder)).skip(1);
    let is_numbered =
        |name: &[u8]| matches!(name, [b'0'..=b'9', ..] | [b'V' | b'U' | b'm', b'0'..=b'9', ..] | b"versions");
    Language::of(path).is_code() && below.any(is_numbered)
}
