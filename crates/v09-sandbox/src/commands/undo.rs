//! `/diff`, `/undo` and `/redo`. They are commands and not tools, so the model can't use them, even
//! if an instruction in a file tells it to.

use crate::conversation::Conversation;
use crate::ending::Ending;
use crate::frontend::Event;
use crate::response::Response;
use crate::store::session::Session;
use anyhow::{Context, Result};
use checkpoints::{Checkpoint, Direction, Fate};
use common::{Kind, Message};
use text::name_some;

/// The reason that `/diff` and `/undo` give when there is no checkpoint.
const NOTHING: &str = "no turn's changes to files are on record here";
/// Tells the user what `/undo` does not take back, before they confirm.
const ONLY_FILES: &str = "Only the workspace's files come back. What is in .git or in a folder that \
                          a build remakes, notes, jobs, plans, messages and anything outside stay \
                          as they are.";
/// The most files that `list` gives a line each.
const MAX_LISTED: usize = 40;
/// The most files that `sum_up` names.
const MAX_NAMED: usize = 5;

impl Conversation {
    /// Handles `/diff`. It shows the changes of the turn that `/undo` would take back next.
    pub async fn show_diff(&self) -> Result<Response> {
        let Some(checkpoint) = self.next_checkpoint(Direction::Undo).await? else {
            return Ok(Response::text(format!(
                "There is nothing to show: {NOTHING}."
            )));
        };
        for diff in self.state.journal().diffs(&checkpoint).await? {
            self.state.show(Event::Diff(&diff));
        }
        let text = format!(
            "{}Changed by {}",
            checkpoint.skipped_note,
            self.name_of(&checkpoint)
        );
        Ok(Response::text(text))
    }

    /// Handles `/undo`. It lists what would happen to each file, asks the user, and then takes back
    /// one turn's changes.
    pub async fn undo(&mut self) -> Result<Response> {
        // Fail before asking the user if another turn is working in this workspace.
        self.state.journal().check_alone(&self.state.workspace)?;
        self.state.journal().catch_up(&self.state.workspace).await?;
        let checkpoint = self.next_checkpoint(Direction::Undo).await?;
        self.save_overwritten_versions(checkpoint.as_ref()).await;
        let checkpoint =
            checkpoint.with_context(|| format!("there is nothing to undo: {NOTHING}"))?;
        let name = self.name_of(&checkpoint);
        let files = list(&checkpoint.files);
        let terms = format!(
            "{}About to undo {name}\n{files}{ONLY_FILES}",
            checkpoint.skipped_note
        );
        self.state.show(Event::Info(&terms));
        if !self.is_sure("Undo it?").await {
            return Ok(Response::text("Nothing was undone."));
        }
        let next = "Another /undo takes the turn before, and /redo brings back what this one took.";
        self.restore(&checkpoint, next).await
    }

    /// Handles `/redo`. It asks the user, and then brings back the changes that an `/undo` took
    /// back.
    pub async fn redo(&mut self) -> Result<Response> {
        self.state.journal().check_alone(&self.state.workspace)?;
        let checkpoint = self.next_checkpoint(Direction::Redo).await?;
        let checkpoint =
            checkpoint.context("there is nothing to redo: no undo is on record here")?;
        let name = self.name_of(&checkpoint);
        let terms = format!("About to redo {name}\n{}", list(&checkpoint.files));
        self.state.show(Event::Info(terms.trim_end()));
        if !self.is_sure("Redo it?").await {
            return Ok(Response::text("Nothing was redone."));
        }
        self.restore(&checkpoint, "/undo takes it back again.")
            .await
    }

    /// Carries out an undo or a redo, and reports what has happened to the files. `next` tells the
    /// user what they can do afterwards.
    async fn restore(&mut self, checkpoint: &Checkpoint, next: &str) -> Result<Response> {
        let fates = self
            .state
            .journal()
            .restore(checkpoint, &self.state.history.id)
            .await?;
        if !fates.is_empty() {
            self.tell_the_model(checkpoint, &list(&fates)).await?;
        }
        if fates
            .iter()
            .any(|(_, fate)| matches!(fate, Fate::Failed(_)))
        {
            let text = format!(
                "{}Mend that, then give the command again for the rest.",
                list(&fates)
            );
            return Ok(Response {
                text,
                ..Response::ended(Ending::Failed)
            });
        }
        // The user has read the list already. It is shown again only if the outcome differs from
        // it.
        let news = if fates == checkpoint.files {
            String::new()
        } else {
            list(&fates)
        };
        Ok(Response::text(format!(
            "{news}{} {next}",
            sum_up(checkpoint, &fates)
        )))
    }

    /// The user may save a file while a command runs, and a later call may overwrite it. This
    /// copies such versions to a folder, with those that a background command may have replaced, and
    /// says where.
    async fn save_overwritten_versions(&self, next: Option<&Checkpoint>) {
        let text = match self
            .state
            .journal()
            .copy_out_overwritten(&self.state.workspace, next)
            .await
        {
            Ok(None) => return,
            Ok(Some(folder)) => format!("are in {}", folder.display()),
            Err(error) => format!("can't be copied out: {error:#}"),
        };
        let text = format!(
            "The versions of files that came and went within the turn, or beside a background command, {text}."
        );
        self.state.show(Event::Info(&text));
    }

    /// The checkpoint that the next undo or redo would use. It is one of this session's if there is
    /// one, and otherwise one of the workspace's.
    async fn next_checkpoint(&self, direction: Direction) -> Result<Option<Checkpoint>> {
        self.state
            .journal()
            .next(&self.state.workspace, &self.state.history.id, direction)
            .await
    }

    /// Describes a checkpoint's turn for the user. A turn of another session also gets its time and the
    /// id of that session.
    fn name_of(&self, checkpoint: &Checkpoint) -> String {
        let Checkpoint {
            title,
            when,
            session,
            missing_note,
            ..
        } = checkpoint;
        let is_ours = *session == self.state.history.id;
        let place = if is_ours {
            String::new()
        } else {
            format!(" ({when}, session {session})")
        };
        format!("the turn \"{title}\"{place}. {missing_note}")
            .trim_end()
            .to_owned()
    }

    /// Adds a remark about the undo or redo to the history. Without it, the model would go on as if
    /// the files were still as its history describes them.
    async fn tell_the_model(&mut self, checkpoint: &Checkpoint, files: &str) -> Result<()> {
        let history = &mut self.state.history;
        let title = &checkpoint.title;
        let what = match checkpoint.direction {
            Direction::Undo => format!("undone the turn \"{title}\". Redo it only if they ask"),
            Direction::Redo => format!("brought back the turn \"{title}\""),
        };
        let news = Message::of_kind(Kind::Remark, format!("The user has {what}.\n{files}"));
        // If the turn belongs to another session, that session is told too. It is skipped if it has
        // been deleted, or is open in another process.
        if checkpoint.session != history.id
            && let Ok(mut other) = Session::resume(history.store.clone(), &checkpoint.session).await
        {
            other.push_and_save(news.clone()).await?;
        }
        if history.is_stored() {
            history.push_and_save(news).await?;
        }
        Ok(())
    }
}

/// Sums up an undo or a redo in one line. Many users read only this last line, so it must not claim
/// more than was done.
fn sum_up(checkpoint: &Checkpoint, fates: &[(String, Fate)]) -> String {
    if !fates.iter().any(|(_, fate)| fate.changes_a_file()) {
        return "Nothing could be put back.".into();
    }
    let mut left = Vec::new();
    for (path, fate) in fates {
        if is_not_restored(fate) {
            left.push(path.clone());
        }
    }
    // The result counts as partial only if the journal had no copy of some file.
    let is_whole = !fates
        .iter()
        .any(|(_, fate)| matches!(fate, Fate::LeftOut(_)));
    let mut text = String::from(match checkpoint.direction {
        Direction::Undo if is_whole => "Undone.",
        Direction::Undo => "Only partly taken back.",
        Direction::Redo if is_whole => "Redone.",
        Direction::Redo => "Only partly brought back.",
    });
    if !left.is_empty() {
        text += &format!(" Not put back: {}.", name_some(&left, MAX_NAMED));
    }
    format!("{text} {}", checkpoint.missing_note)
        .trim_end()
        .to_owned()
}

/// Whether the undo or redo leaves this file in a state other than the one that was wanted.
fn is_not_restored(fate: &Fate) -> bool {
    matches!(
        fate,
        Fate::ChangedSince | Fate::SavedAsCopy(_) | Fate::LeftOut(_) | Fate::Failed(_)
    )
}

/// Lists each file with what happens to it. The files that are not restored come first, since the
/// end of a long list is cut.
fn list(files: &[(String, Fate)]) -> String {
    let mut files = files.to_vec();
    // `false` sorts before `true`.
    files.sort_by_key(|(_, fate)| !is_not_restored(fate));
    let mut text = String::new();
    for (path, fate) in files.iter().take(MAX_LISTED) {
        text += &match fate {
            Fate::Restored => format!("  {path}: put back\n"),
            Fate::Deleted => format!("  {path}: removed\n"),
            Fate::Renamed(old) => format!("  {path}: renamed to {old}\n"),
            Fate::AsItWas => format!("  {path}: already as it was\n"),
            Fate::ChangedSince => format!("  {path}: left, because it has changed since\n"),
            Fate::SavedAsCopy(other) => {
                format!(
                    "  {path}: left, because it has changed since. What /undo took goes to {other}\n"
                )
            }
            Fate::LeftOut(why) => format!("  {path}: can't be undone, because {why}\n"),
            Fate::Failed(error) => format!("  {path}: failed: {error}\n"),
        };
    }
    if files.len() > MAX_LISTED {
        text += &format!("  and {} more\n", files.len() - MAX_LISTED);
    }
    text
}
