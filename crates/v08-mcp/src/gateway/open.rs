//! Opens a chat's conversation: picks its workspace and its grants, and goes back to its session.

use super::grants;
use super::queue::Queue;
use crate::app::App;
use crate::conversation::Conversation;
use crate::store::inbox::InboxItem;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::rc::Rc;
use workspace_files::Workspace;

/// `item` is the message that the conversation is opened for.
pub async fn open(app: &Rc<App>, queue: &Rc<Queue>, item: &InboxItem) -> Result<Conversation> {
    let mut grants = app.grants();
    if !queue.is_owner_chat() {
        grants = grants::for_guest(grants);
    }
    if queue.job.is_some() {
        grants = grants::for_job(grants);
    }
    grants.quota = Some(queue.clone());

    let mut conversation = app
        .open(workspace(app, queue, item)?, grants, queue.clone())
        .await?;
    // All chats write to one trace, so each record says whose it is.
    let state = &mut conversation.state;
    state.trace = state.trace.for_conversation(&queue.name);
    state.client.report_to(state.trace.clone());

    // A message must not run in a new session unasked: the old one may be in plan mode.
    let resumed = resume(&mut conversation, queue).await;
    if item.message.text.as_deref() != Some("/new") {
        resumed.context("cannot go on with this chat's session. /new starts another")?;
    }
    Ok(conversation)
}

/// The owner works where the message was sent or the job was made. Any other chat has its own folder.
fn workspace(app: &App, queue: &Queue, item: &InboxItem) -> Result<Workspace> {
    if queue.is_owner_chat() {
        let job_folder = queue.job.as_ref().map(|job| &job.workspace);
        let folder = job_folder
            .or(item.workspace.as_ref())
            .unwrap_or(&app.store.workspace);
        return Workspace::open(Path::new(folder));
    }
    let folder = app.home.join("chats").join(queue.chat.folder_name());
    std::fs::create_dir_all(&folder).context("cannot make this chat's folder")?;
    Workspace::open(&folder)
}

/// Goes back to the session that this chat was in. Each run of a job starts afresh.
async fn resume(conversation: &mut Conversation, queue: &Queue) -> Result<()> {
    if queue.job.is_some() {
        return Ok(());
    }
    let chat = queue.chat.clone();
    let store = &conversation.state.history.store;
    if let Some(id) = store.run(move |store| store.session_of(&chat)).await? {
        conversation.resume(Some(&id)).await?;
        conversation.load_plan().await?;
    }
    Ok(())
}

/// Call once, before any chat is opened.
pub fn prepare_folders(app: &App) -> Result<()> {
    // Rules are gathered up to the nearest `.git`. This empty one stops that search, so guests get
    // no rules from the folders above.
    let chats = app.home.join("chats");
    std::fs::create_dir_all(chats.join(".git")).context("cannot make the chats' folder")?;
    let home = Workspace::open(&app.home)?;
    let is_in_home = Path::new(&app.store.workspace).starts_with(home.root());
    ensure!(
        !is_in_home,
        "the workspace is in AGENT_HOME: pick one with -C"
    );
    Ok(())
}

/// The owner's folders that a guest's errors could name. Each is listed as it was given, and with its
/// links resolved. The longest come first.
pub fn private_paths(app: &App) -> Vec<String> {
    let mut folders = app.named_folders();
    folders.push(app.home.clone());
    let mut paths = Vec::new();
    for folder in &folders {
        if let Ok(real) = Workspace::open(folder) {
            paths.push(real.root().display().to_string());
        }
        if folder.is_absolute() {
            paths.push(folder.display().to_string());
        }
    }
    paths.sort_by_key(|path| std::cmp::Reverse(path.len()));
    paths
}
