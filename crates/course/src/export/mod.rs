//! A stage as a workspace of its own, with all that it needs to build and to test itself.

use crate::repo::{self, Repo, Stage};
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

const FILES: [&str; 6] = [
    "Cargo.toml",
    "rust-toolchain.toml",
    "rustfmt.toml",
    "LICENSE",
    ".gitignore",
    ".gitattributes",
];
/// An export has no other stage to run the earlier suites on.
const RUN_ALL_SUITES: &str = "
# Run the tests of every stage that this agent was built from.
[env]
ALL_SUITES = \"1\"
";
/// Cargo keeps these for itself.
const RESERVED: [&str; 5] = ["build", "deps", "examples", "incremental", "test"];

#[derive(clap::Args)]
pub struct Args {
    /// Any from v00 on, e.g. v03
    stage: String,
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The name of the crate and its program
    #[arg(long, default_value = "my-agent")]
    name: String,
}

pub fn run(repo: &Repo, Args { stage, folder, name }: &Args) -> Result<()> {
    let (stage, lock) = (repo.agent(stage)?, repo::read(&repo.root.join("Cargo.lock"))?);
    let entry = |name: &str| format!("name = \"{name}\"");
    let is_legal = regex::Regex::new("^[a-z][a-z0-9_-]{0,63}$")?.is_match(name);
    ensure!(is_legal, "bad --name: use small letters, digits and -, as in my-agent");
    let is_taken =
        RESERVED.contains(&name.as_str()) || *name != stage.name && lock.contains(&entry(name));
    ensure!(
        !is_taken,
        "Cargo or a crate of ours already uses the name {name}; pick another --name"
    );
    let is_free = !folder.exists() || folder.read_dir().is_ok_and(|mut it| it.next().is_none());
    ensure!(is_free, "{} is not empty; give a new folder", folder.display());

    for file in FILES {
        repo::write(&folder.join(file), repo::read(&repo.root.join(file))?)?;
    }
    repo::copy(&repo.root.join("crates/testkit"), &folder.join("crates/testkit"))?;
    // The prologue needs nothing more: it has no `common`, reads no `.env` and writes no trace.
    if stage.level > 0 {
        copy_plumbing(repo, &stage, folder)?;
    }
    // With two programs in the workspace, `cargo run` must be told which is meant.
    let members = format!("default-members = [\"crates/{name}\"]\nresolver =");
    let manifest = repo::read(&folder.join("Cargo.toml"))?.replacen("resolver =", &members, 1);
    repo::write(&folder.join("Cargo.toml"), manifest)?;
    let own = folder.join("crates").join(name);
    repo::copy(&stage.folder, &own)?;
    let rename = |text: String| text.replace(&entry(&stage.name), &entry(name));
    repo::write(&own.join("Cargo.toml"), rename(repo::read(&own.join("Cargo.toml"))?))?;
    repo::write(&folder.join("Cargo.lock"), rename(lock))?;
    let readme = if stage.level == 0 { include_str!("tiny.md") } else { include_str!("README.md") };
    let readme = readme.replace("NAME", name).replace("STAGE", &stage.name);
    repo::write(&folder.join("README.md"), readme)?;

    // Drops the other stages from the lock file, so that `--locked` works.
    let pruned = repo::cargo(folder).args(["update", "--workspace", "--offline"]).output()?;
    ensure!(pruned.status.success(), "{}", String::from_utf8_lossy(&pruned.stderr));
    repo::print(&format!("Your agent is in {}. Go there and try: cargo run", folder.display()));
    Ok(())
}

fn copy_plumbing(repo: &Repo, stage: &Stage, folder: &Path) -> Result<()> {
    let config = repo::read(&repo.root.join(".cargo/config.toml"))? + RUN_ALL_SUITES;
    repo::write(&folder.join(".cargo/config.toml"), config)?;
    repo::write(&folder.join(".env.example"), repo::read(&repo.root.join(".env.example"))?)?;
    for shared in ["crates/common", "crates/course/src/page"] {
        repo::copy(&repo.root.join(shared), &folder.join(shared))?;
    }
    if repo::read(&stage.folder.join("Cargo.toml"))?.contains("channels.workspace") {
        repo::copy(&repo.root.join("crates/channels"), &folder.join("crates/channels"))?;
    }
    repo::write(&folder.join("crates/course/Cargo.toml"), include_str!("course.toml"))?;
    repo::write(&folder.join("crates/course/src/main.rs"), include_str!("course.rs"))
}
