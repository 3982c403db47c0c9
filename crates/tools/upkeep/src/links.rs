//! Links must lead somewhere, and what is marked as bold must come out so.

use anyhow::Result;
use checkout::markdown::{Link, Outline};
use checkout::repo::{self, Repo};
use std::path::Path;

pub fn problems(repo: &Repo, pages: &[String]) -> Result<Vec<String>> {
    let mut problems = Vec::new();
    for name in pages.iter().filter(|name| name.ends_with(".md")) {
        let path = repo.root.join(name);
        let outline = Outline::of(&repo::read(&path)?);
        for link in &outline.links {
            if !leads_somewhere(link, &path)? {
                problems.push(format!("{name} has a broken link: {}", link.target));
            }
        }
        // Chinese has no space after a full stop, and Markdown then takes `。**` for plain text.
        for text in outline.stray_stars {
            problems.push(format!(
                "{name} shows `**`; put the punctuation outside it: {text}"
            ));
        }
    }
    Ok(problems)
}

fn leads_somewhere(link: &Link, page: &Path) -> Result<bool> {
    let Some((file, anchor)) = link.local() else {
        return Ok(true);
    };
    let target = if file.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(file)
    };
    if anchor.is_empty() || !target.exists() {
        return Ok(target.exists());
    }
    Ok(Outline::of(&repo::read(&target)?)
        .sections
        .iter()
        .any(|it| it.anchor == anchor))
}
