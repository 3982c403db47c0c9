//! A settings file is a list of programs to run. The user's own files are the user's word. A
//! workspace's may have come with someone else's repository, so a person must see it first.

use super::Flags;
use crate::frontend::{Answer, Choice, Event, Frontend, Question};
use crate::question::ask_a_person;
use crate::store::Store;
use anyhow::{Result, bail};
use mcp_client::{Entry, WORKSPACE_FILE};
use secrets::own_files::protect_file;
use startup::Run;

/// A server that is to be started.
pub struct Listed {
    pub entry: Entry,
    /// The tools that the user knows to change nothing.
    pub read_only: Vec<String>,
}

/// The servers to start. Of two with one name, the first counts, so a workspace can't replace yours.
pub async fn gather(
    flags: &Flags,
    run: &Run,
    store: &Store,
    frontend: &dyn Frontend,
) -> Result<Vec<Listed>> {
    let named = &flags.files;
    let usual = run.home.join("mcp.json");
    let mut own: Vec<Entry> = Vec::new();
    for file in named.iter().chain([&usual]) {
        protect_file(file); // we run what it says unasked, so no tool may write it
        if file.exists() || named.contains(file) {
            own.extend(not_among(&own, Entry::read_all(file)?));
        }
    }
    let theirs = agreed_from_workspace(&own, run, store, frontend)
        .await
        .unwrap_or_else(|error| {
            frontend.show(Event::Warning(&format!("{error:#}")));
            Vec::new()
        });

    own.retain(|entry| !entry.is_disabled());
    let own = own.into_iter().map(|entry| Listed {
        read_only: entry.read_only(),
        entry,
    });
    // To let a server start is not to let it act unasked, so this file's `readOnly` doesn't count.
    let theirs = theirs.into_iter().map(|entry| Listed {
        read_only: Vec::new(),
        entry,
    });
    Ok(own.chain(theirs).collect())
}

async fn agreed_from_workspace(
    own: &[Entry],
    run: &Run,
    store: &Store,
    frontend: &dyn Frontend,
) -> Result<Vec<Entry>> {
    let file = run.workspace.root().join(WORKSPACE_FILE);
    if !file.exists() {
        return Ok(Vec::new());
    }
    let mut entries = not_among(own, Entry::read_all(&file)?);
    entries.retain(|entry| !entry.is_disabled());

    // What is shown, what is remembered and what is run all come from this one reading.
    let shown: String = entries.iter().map(|entry| format!("{entry}\n")).collect();
    if entries.is_empty() || store.has_agreed_to(&shown)? {
        return Ok(entries);
    }
    let preview =
        format!("{WORKSPACE_FILE} lists servers. A command runs with all your rights.\n{shown}");
    let question = Question {
        preview,
        ..Question::new("Use these servers?", &[Choice::Yes, Choice::No])
    };
    let answer = ask_a_person(&question, frontend, &run.trace).await;
    if !matches!(answer, Answer::Chosen(Choice::Yes, _)) {
        bail!(
            "{WORKSPACE_FILE} is not used. To use it, agree once on a terminal, or name it with --mcp."
        );
    }
    store.agree_to(&shown)?;
    Ok(entries)
}

fn not_among(known: &[Entry], mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.retain(|entry| !known.iter().any(|other| other.name == entry.name));
    entries
}
