//! `/diff`, `/undo` and `/redo`. They are commands and not tools, so no order in a file can use them.

use crate::conversation::Conversation;
use crate::ending::Ending;
use crate::frontend::Event;
use crate::response::Response;
use crate::store::session::Session;
use anyhow::{Context, Result, ensure};
use checkpoints::{Checkpoint, Direction, Fate};
use common::{Kind, Message};
use text::name_some;

const NOTHING: &str = "no turn's changes to files are on record here";
const ONLY_FILES: &str = "Only the workspace's files come back. What is in .git or in a folder that \
                          a build remakes, notes, jobs, plans, messages and anything outside stay \
                          as they are.";
const MAX_LISTED: usize = 40;
const MAX_NAMED: usize = 5;

impl Conversation {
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

    pub async fn undo(&mut self) -> Result<Response> {
        self.state.journal().check_alone(&self.state.workspace)?;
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
        ensure!(self.is_sure("Undo it?").await, "nothing was undone");
        let next = "Another /undo takes the turn before, and /redo brings back what this one took.";
        self.restore(&checkpoint, next).await
    }

    pub async fn redo(&mut self) -> Result<Response> {
        self.state.journal().check_alone(&self.state.workspace)?;
        let checkpoint = self.next_checkpoint(Direction::Redo).await?;
        let checkpoint =
            checkpoint.context("there is nothing to redo: no undo is on record here")?;
        let name = self.name_of(&checkpoint);
        let terms = format!("About to redo {name}\n{}", list(&checkpoint.files));
        self.state.show(Event::Info(terms.trim_end()));
        ensure!(self.is_sure("Redo it?").await, "nothing was redone");
        self.restore(&checkpoint, "/undo takes it back again.")
            .await
    }

    /// Puts the files back. `next` says what the user may do afterwards.
    async fn restore(&mut self, checkpoint: &Checkpoint, next: &str) -> Result<Response> {
        let fates = self
            .state
            .journal()
            .restore(checkpoint, &self.state.history.id)
            .await?;
        self.tell_the_model(checkpoint, &list(&fates)).await?;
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
        // The user has read the list already, unless it has changed while they did.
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
    /// copies such versions to a folder, and says where.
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
        let text = format!("The versions of files that came and went within the turn {text}.");
        self.state.show(Event::Info(&text));
    }

    async fn next_checkpoint(&self, direction: Direction) -> Result<Option<Checkpoint>> {
        self.state
            .journal()
            .next(&self.state.workspace, &self.state.history.id, direction)
            .await
    }

    /// How the user is told which turn is meant.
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

    /// The model's history still tells of the files as they were, and it would build on that.
    async fn tell_the_model(&mut self, checkpoint: &Checkpoint, files: &str) -> Result<()> {
        let history = &mut self.state.history;
        let title = &checkpoint.title;
        let what = match checkpoint.direction {
            Direction::Undo => format!("undone the turn \"{title}\". Redo it only if they ask"),
            Direction::Redo => format!("brought back the turn \"{title}\""),
        };
        let news = Message::of_kind(Kind::Remark, format!("The user has {what}.\n{files}"));
        // That session may have been deleted, or be open in another process.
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

/// The last line is the one that people read, so it must not claim more than was done.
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

fn is_not_restored(fate: &Fate) -> bool {
    matches!(
        fate,
        Fate::ChangedSince | Fate::SavedAsCopy(_) | Fate::LeftOut(_) | Fate::Failed(_)
    )
}

/// What does not come back is listed first, since the end of a long list is cut.
fn list(files: &[(String, Fate)]) -> String {
    let mut files = files.to_vec();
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
