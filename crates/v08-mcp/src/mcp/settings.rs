//! Finds out which servers to start. A settings file lists programs to run, so it matters who wrote
//! it. The user's own files are trusted. A workspace's file may have come with someone else's
//! repository, so a person must see its servers and agree to them first.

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
    /// The server's entry in its settings file.
    pub entry: Entry,
    /// The tools that the user has listed as `readOnly`. They run with no question.
    pub read_only: Vec<String>,
}

/// Lists the servers to start: first those of `--mcp`, then those of `mcp.json` in `AGENT_HOME`,
/// and then the workspace's. Of two servers with one name, the first is used, so a workspace can't
/// replace one of the user's servers.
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
        // We run the programs in this file without asking, so no tool may write to it.
        protect_file(file);
        // The usual file may be missing, but a missing file that `--mcp` names is an error.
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

    // Disabled entries are dropped only now, so that the workspace can't reuse their names.
    own.retain(|entry| !entry.is_disabled());
    let own = own.into_iter().map(|entry| Listed {
        read_only: entry.read_only(),
        entry,
    });
    // The user has agreed only that these servers may start, and not that their tools may run with
    // no question. So `readOnly` is ignored in the workspace's file.
    let theirs = theirs.into_iter().map(|entry| Listed {
        read_only: Vec::new(),
        entry,
    });
    Ok(own.chain(theirs).collect())
}

/// Returns the workspace's servers, except those with a name that is in `own`. A person is asked
/// first, unless they have already agreed to exactly this list. A refusal is an error.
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

    // The file is read only once. So the servers that are run are exactly those that the user is
    // shown, even if the file changes meanwhile.
    let shown: String = entries.iter().map(|entry| format!("{entry}\n")).collect();
    let servers = shown.clone();
    if entries.is_empty()
        || store
            .run(move |store| store.has_agreed_to(&servers))
            .await?
    {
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
    store.run(move |store| store.agree_to(&shown)).await?;
    Ok(entries)
}

/// Returns the `entries` whose names are not in `known`.
fn not_among(known: &[Entry], mut entries: Vec<Entry>) -> Vec<Entry> {
    entries.retain(|entry| !known.iter().any(|other| other.name == entry.name));
    entries
}
