//! The page of what a stage adds: `cargo course diff`, to be read in a browser.

use super::chapter::{Chapter, Edition};
use super::page::language_of;
use anyhow::Result;
use checkout::diff::files::{self, FileDiff};
use checkout::diff::parts;
use checkout::markdown::fenced;

pub fn page(edition: &Edition, level: usize) -> Result<Chapter> {
    let repo = edition.repo;
    let phrases = &edition.phrases;
    let from = format!("v{:02}", level - 1);
    let to = format!("v{level:02}");
    let earlier = repo.stage(&from)?;
    let later = repo.stage(&to)?;
    let (added, removed) = files::totals(&files::between(earlier, later));
    let mut head = phrases.translate(&format!(
        "{to} adds {added} lines and removes {removed}. The parts are in the lesson's order, and \
         each is a diff against those before it."
    ));
    head += &format!(
        "\n\n{}\n",
        fenced("sh", &format!("cargo course diff {from} {to}"))
    );

    let mut body = String::new();
    for part in parts::between(repo, earlier, later)? {
        let name = &part.name;
        let about = phrases.require(&part.about)?;
        head += &format!(
            "1. [`{name}`](#{name}) · {about} · {}\n",
            size(files::totals(&part.files))
        );
        body += &format!("\n## `{name}` · {about} {{#{name}}}\n");
        for file in &part.files {
            let anchor = format!("{name}-{}", file.path.replace(['/', '.'], "-"));
            let remark = match file.is_new() {
                true => phrases.translate(&format!("a new file of {} lines", file.added)),
                false => size((file.added, file.removed)),
            };
            body += &format!(
                "\n### `{}` · {remark} {{#{anchor}}}\n\n{}",
                file.path,
                listing(file)
            );
        }
    }
    let title = phrases.translate(&format!("The diff from {from} to {to}"));
    Ok(Chapter::new(
        format!("diffs/{to}.md"),
        title,
        &(head + &body),
    ))
}

fn size((added, removed): (usize, usize)) -> String {
    format!("+{added} −{removed}")
}

/// A new file is easier to read without a `+` on each line.
fn listing(file: &FileDiff) -> String {
    let language = language_of(&file.path);
    match file.is_new() {
        true => fenced(language, &file.new),
        false => fenced(&format!("diff,of-{language}"), &file.hunks),
    }
}
