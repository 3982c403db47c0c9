//! What keeps builds short must go on working, and must hide no test.

use anyhow::{Result, ensure};
use checkout::repo::{self, Repo};
use std::collections::BTreeSet;

/// The parsers of documents want features of these that are slow to build. So v06 builds them again,
/// and the earlier stages stay quick.
const BUILT_AGAIN_FOR_DOCUMENTS: [&str; 2] = ["flate2 ", "zeroize "];

pub fn problems(repo: &Repo) -> Result<Vec<String>> {
    if !repo.root.join("Cargo.toml").exists() {
        return Ok(Vec::new());
    }
    let mut problems = rebuilt_libraries(repo)?;
    problems.extend(tests_that_never_run(repo)?);
    Ok(problems)
}

/// Those that a stage or the practice server builds with other features than the tests do.
fn rebuilt_libraries(repo: &Repo) -> Result<Vec<String>> {
    let for_tests = libraries(repo, &["--workspace", "--edges=normal,build,dev"])?;
    let mut rebuilt = BTreeSet::new();
    for package in repo
        .stages
        .iter()
        .map(|stage| stage.name.as_str())
        .chain(["practice"])
    {
        let own = libraries(repo, &["--package", package, "--edges=normal,build"])?;
        rebuilt.extend(own.difference(&for_tests).cloned());
    }
    rebuilt.retain(|library| {
        !BUILT_AGAIN_FOR_DOCUMENTS
            .iter()
            .any(|name| library.starts_with(name))
    });
    let describe = |library: &String| {
        let name = library.split('[').next().unwrap_or(library);
        let wanted = for_tests
            .iter()
            .find(|it| it.starts_with(name))
            .unwrap_or(library);
        format!(
            "{library} is built again as {wanted}. Add those features in crates/support/features"
        )
    };
    Ok(rebuilt.iter().map(describe).collect())
}

/// Each as its name, its version and its features.
fn libraries(repo: &Repo, selection: &[&str]) -> Result<BTreeSet<String>> {
    let mut cargo = repo::cargo(&repo.root);
    let output = cargo
        .args(["tree", "--prefix=none", "--format={p} [{f}]"])
        .args(selection)
        .output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    let lines = String::from_utf8(output.stdout)?;
    Ok(lines
        .lines()
        .map(|line| line.trim_end_matches(" (*)").to_owned())
        .collect())
}

/// A crate with no unit tests says `test = false`, or Cargo would build it again to run none.
fn tests_that_never_run(repo: &Repo) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for folder in repo.shared_crates() {
        let source = repo.root.join(&folder).join("src");
        let mut has_tests = false;
        for file in repo::files(&source) {
            let text = repo::read(&source.join(file))?;
            has_tests |= regex::regex!(r"(?m)^\s*#\[(tokio::)?test\b").is_match(&text);
        }
        let manifest = repo::read(&repo.root.join(&folder).join("Cargo.toml"))?;
        if has_tests && manifest.contains("\ntest = false") {
            problems.push(format!(
                "{folder} has tests: take `test = false` out of its Cargo.toml"
            ));
        }
    }
    Ok(problems)
}
