//! `/diff` and `/undo`. They are commands and not tools, so no order in a file can use them.

use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::store::session::Session;
use anyhow::{Context, Result, ensure};
use common::host::undo::{Checkpoint, Fate};
use common::llm::{ATTACHED, Message};
use common::run::Response;

const NOTHING: &str = "no turn's changes to files are on record here";
const ONLY_FILES: &str = "Only the workspace's files come back. What is ignored, what is in .git, \
                          notes, jobs, plans, messages and anything outside stay as they are.";
const MAX_LISTED: usize = 40;

impl Conversation {
    pub async fn show_diff(&self) -> Result<Response> {
        let Some(checkpoint) = self.latest_checkpoint().await? else {
            return Ok(Response::text(format!("There is nothing to show: {NOTHING}.")));
        };
        let diffs = self.state.journal.diffs(&checkpoint).await?;
        Ok(Response::diffs(diffs).with_text(format!("Changed by {}", self.name_of(&checkpoint))))
    }

    pub async fn undo(&mut self) -> Result<Response> {
        let checkpoint = self.latest_checkpoint().await?;
        let checkpoint =
            checkpoint.with_context(|| format!("there is nothing to undo: {NOTHING}"))?;
        let (name, files) = (self.name_of(&checkpoint), list(&checkpoint.files));
        self.state
            .frontend
            .show(Event::Info(&format!("About to undo {name}\n{files}{ONLY_FILES}")));
        ensure!(self.is_sure("Undo it?").await, "nothing was undone");

        let fates = self.state.journal.undo(&checkpoint).await?;
        self.tell_the_model(&checkpoint, &list(&fates))?;
        if fates.iter().any(|(_, fate)| matches!(fate, Fate::Failed(_))) {
            let text = format!("{}Mend that, then /undo again for the rest.", list(&fates));
            return Ok(Response::status(1).with_text(text));
        }
        // The user has read the list already, unless it has changed while they did.
        let mut text = if fates == checkpoint.files { String::new() } else { list(&fates) };
        let has_acted =
            fates.iter().any(|(_, fate)| matches!(fate, Fate::Restored | Fate::Deleted));
        text += if has_acted { "Undone." } else { "Nothing could be put back." };
        Ok(Response::text(text + " Another /undo takes the turn before."))
    }

    async fn latest_checkpoint(&self) -> Result<Option<Checkpoint>> {
        self.state.journal.latest(&self.state.workspace, &self.state.history.id).await
    }

    fn name_of(&self, Checkpoint { title, when, session, gap, .. }: &Checkpoint) -> String {
        let is_ours = *session == self.state.history.id;
        let place = if is_ours { String::new() } else { format!(" ({when}, session {session})") };
        format!("the turn \"{title}\"{place}. {gap}").trim_end().to_owned()
    }

    /// Its history still says that it made those changes, and it would build on them.
    fn tell_the_model(&mut self, checkpoint: &Checkpoint, files: &str) -> Result<()> {
        let (history, title) = (&mut self.state.history, &checkpoint.title);
        let news = Message::user(format!(
            "{ATTACHED}The user has undone the turn \"{title}\". Redo it only if they ask.\n{files}"
        ));
        // That session may have been deleted, or be open in another process.
        if checkpoint.session != history.id
            && let Ok(mut other) = Session::resume(history.store.clone(), &checkpoint.session)
        {
            other.push(news.clone())?;
        }
        if history.is_stored() { history.push(news) } else { Ok(()) }
    }
}

/// What does not come back is listed first, since the end of a long list is cut.
fn list(files: &[(String, Fate)]) -> String {
    let mut files = files.to_vec();
    files.sort_by_key(|(_, fate)| matches!(fate, Fate::Restored | Fate::Deleted | Fate::AsItWas));
    let mut text = String::new();
    for (path, fate) in files.iter().take(MAX_LISTED) {
        text += &match fate {
            Fate::Restored => format!("  {path}: put back\n"),
            Fate::Deleted => format!("  {path}: removed\n"),
            Fate::AsItWas => format!("  {path}: already as it was\n"),
            Fate::ChangedSince => format!("  {path}: left, because it has changed since\n"),
            Fate::LeftOut(why) => format!("  {path}: can't be undone, because {why}\n"),
            Fate::Failed(error) => format!("  {path}: failed: {error}\n"),
        };
    }
    if files.len() > MAX_LISTED {
        text += &format!("  and {} more\n", files.len() - MAX_LISTED);
    }
    text
}
