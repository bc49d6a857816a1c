//! Digests the engine's source, so that a cache written by other code is never believed.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::{fs, io};

fn digest(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if path.is_dir() {
        let mut entries =
            fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| digest(entry, hasher))
    } else {
        hasher.write(&fs::read(path)?);
        Ok(())
    }
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    digest(Path::new("src"), &mut hasher)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=GATES_ENGINE_DIGEST={:016x}", hasher.finish());
    Ok(())
}
