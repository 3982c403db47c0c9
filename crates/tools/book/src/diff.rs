//! Prints what one stage adds to another.

use anyhow::{Result, ensure};
use checkout::diff::files::{self, FileDiff};
use checkout::diff::parts;
use checkout::repo::{self, Repo};
use std::io::{IsTerminal, Write};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub struct Args {
    /// e.g. v01
    from: String,
    /// e.g. v02
    to: String,
    /// Only the files whose paths start like one of these, e.g. memory/notes
    paths: Vec<String>,
    /// Only this part of what a stage adds to the one before; --stat names them
    #[arg(long, value_name = "NAME")]
    part: Option<String>,
    /// Only count the lines
    #[arg(long)]
    stat: bool,
}

pub fn run(repo: &Repo, args: &Args) -> Result<()> {
    let from = repo.stage(&args.from)?;
    let to = repo.stage(&args.to)?;
    let mut parts = parts::between(repo, from, to)?;
    if let Some(name) = &args.part {
        parts = vec![parts::named(parts, name)?];
    }
    // Each has a heading. Files that are asked for by path are shown whole, and not in parts.
    let mut sections: Vec<(String, Vec<FileDiff>)> = Vec::new();
    if parts.is_empty() || args.part.is_none() && !args.paths.is_empty() {
        sections.push((String::new(), files::between(from, to)));
    } else {
        for part in parts {
            sections.push((format!("## {}: {}\n", part.name, part.about), part.files));
        }
    }
    if !args.paths.is_empty() {
        let files = &mut sections[0].1;
        files.retain(|file| args.paths.iter().any(|path| file.path.starts_with(path)));
        ensure!(
            !files.is_empty(),
            "no such file changes; leave out the path to see those that do"
        );
    }

    let mut text = String::new();
    let mut all = Vec::new();
    for (heading, files) in sections {
        text += &heading;
        for file in &files {
            let title = format!("{}{}", file.path, if file.is_new() { " (new)" } else { "" });
            text += &match args.stat {
                true => row(&title, (file.added, file.removed)),
                false => format!("=== {title}\n{}\n", file.hunks),
            };
        }
        all.extend(files);
    }
    if args.stat {
        repo::print(&(text + &row("total", files::totals(&all))));
    } else {
        page(&text);
    }
    Ok(())
}

fn row(name: &str, (added, removed): (usize, usize)) -> String {
    format!(
        "{name:32} {:>6} {:>5}\n",
        format!("+{added}"),
        format!("-{removed}")
    )
}

fn page(diff: &str) {
    if !std::io::stdout().is_terminal() {
        return repo::print(diff);
    }
    let colours = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let paint = |line: &str| match [('#', 1), ('=', 1), ('+', 32), ('-', 31), ('@', 36)]
        .iter()
        .find(|it| line.starts_with(it.0))
    {
        Some((_, code)) if colours => format!("\x1b[{code}m{line}\x1b[0m\n"),
        _ => format!("{line}\n"),
    };
    let text: String = diff.lines().map(paint).collect();
    let pager = shlex::split(&std::env::var("PAGER").unwrap_or("less".into())).unwrap_or_default();
    let pager = pager.split_first().and_then(|(program, args)| {
        Command::new(program)
            .args(args)
            .env("LESS", "FRX")
            .stdin(Stdio::piped())
            .spawn()
            .ok()
    });
    let Some(mut pager) = pager else {
        return repo::print(&text);
    };
    _ = pager
        .stdin
        .take()
        .map(|mut input| input.write_all(text.as_bytes()));
    _ = pager.wait();
}
