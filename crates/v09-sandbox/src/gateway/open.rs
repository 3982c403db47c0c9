//! Opens a chat's conversation: picks its workspace and its grants, and goes back to its session.

use super::grants;
use super::queue::Queue;
use crate::app::App;
use crate::conversation::Conversation;
use crate::store::inbox::InboxItem;
use crate::tools::office;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use workspace_files::Workspace;

/// Opens the conversation of `queue`, in order to answer `item`. The queue serves as both the
/// frontend and the quota of that conversation.
pub async fn open(app: &Rc<App>, queue: &Rc<Queue>, item: &InboxItem) -> Result<Conversation> {
    let mut grants = app.grants();
    if !queue.is_owner_chat() {
        grants = grants::for_guest(grants);
    }
    let workspace = workspace(app, queue, item)?;
    if let Some(job) = &queue.job {
        let mut grant = job.grant.clone();
        grant.instruction_paths = instruction_paths(app, &workspace).await?;
        grants = grants::for_job(grants, grant);
    }
    grants.quota = Some(queue.clone());

    let mut conversation = app.open(workspace, grants, queue.clone()).await?;
    let state = &mut conversation.state;
    office::explain_handing_over(&mut state.registry.tools);
    // All chats write to one trace, so each record names its conversation.
    state.trace = state.trace.for_conversation(&queue.name);
    state.client.report_to(state.trace.clone());

    // If the chat's session can't be resumed, only `/new` may go on. Any other message must not run
    // in a new session, because the old session may be in plan mode, where nothing is changed.
    let resumed = resume(&mut conversation, queue).await;
    if item.message.text.as_deref() != Some("/new") {
        resumed.context("cannot go on with this chat's session. /new starts another")?;
    }
    Ok(conversation)
}

/// Picks the conversation's workspace. The owner's chat works in the folder where the job was made,
/// or else where the gateway was running when the message arrived. Any other chat has a folder of
/// its own in `AGENT_HOME`.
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

/// The real paths of the files and folders that programs obey although their names don't show it. No
/// job's grant covers them.
async fn instruction_paths(app: &App, workspace: &Workspace) -> Result<Vec<PathBuf>> {
    let mut folders = app.named_folders();
    let mut paths = Vec::new();
    for real in folders.iter().flat_map(|folder| Workspace::open(folder)) {
        paths.push(real.root().to_owned());
    }
    let mut bases = vec![workspace.root()];
    bases.extend(app.user_home.as_deref());
    for base in bases {
        paths.extend(workspace.linked_from_hidden_names(base));
        folders.extend([".agents", ".claude/skills", ".claude/agents"].map(|name| base.join(name)));
    }
    paths.extend(workspace.linked_from(folders).await?);
    Ok(paths)
}

/// Goes back to the session that this chat was in, if it has one. Each run of a job starts a new
/// session.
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

/// Makes the folder that holds the guests' workspaces, and checks that the owner's workspace is
/// outside `AGENT_HOME`. Call it once, before any chat is opened.
pub fn prepare_folders(app: &App) -> Result<()> {
    // Rules are gathered from parent folders, up to the nearest `.git`. An empty `.git` here stops
    // that search, so guests get no rules from the folders above.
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

/// Lists the owner's folders that an error in a guest's chat could name. Each is listed with its
/// links resolved, and also as it was given if that is an absolute path.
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
    // The longest path comes first. If a parent folder were hidden first, the rest of a longer path
    // would stay visible.
    paths.sort_by_key(|path| std::cmp::Reverse(path.len()));
    paths
}
