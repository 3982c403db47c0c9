//! The tool that posts to a group. A post reaches other people and can't be taken back, so the
//! tool's risk is `External`. The model picks a name from the user's list, and never sees an
//! address.

use crate::job_grant::Post;
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::{Result, bail};
use channels::{Destination, File};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

pub const NAME: &str = "send_message";

/// The groups that the user has listed, by name. Each is a chat, or a *webhook*: an address that posts
/// whatever is sent to it.
pub type Destinations = BTreeMap<String, Destination>;

pub fn new(destinations: Destinations) -> Tool {
    let names: Vec<String> = destinations.keys().cloned().collect();
    let function = move |args, context| send_message(args, context, destinations.clone());
    let mut tool = Tool::new(NAME, Risk::External, function);
    // The names are known only at run time, so we add them to the derived schema here.
    if !names.is_empty() {
        tool.spec.parameter_mut("to")["enum"] = names.into();
    }
    tool
}

pub fn find<'a>(name: &str, destinations: &'a Destinations) -> Result<&'a Destination> {
    let Some(destination) = destinations.get(name) else {
        let names: Vec<&String> = destinations.keys().collect();
        bail!(
            "there is no group `{name}`. The [webhooks] and [chats] in the user's channels.toml are {names:?}"
        );
    };
    Ok(destination)
}

/// Post a text to a group. Use it when asked to post or send something to one.
#[derive(Deserialize, JsonSchema)]
struct SendMessage {
    to: String,
    text: String,
    /// A file to send after the text
    file: Option<String>,
}

/// Checks the group's name, the text and the file, and prepares the action that posts them.
async fn send_message(
    args: SendMessage,
    context: ToolContext,
    destinations: Destinations,
) -> Result<Action> {
    let destination = find(&args.to, &destinations)?.clone();
    // The file is read now, so what is sent is what was there when the user was asked.
    let file = match args.file.as_deref() {
        None | Some("") => None,
        Some(path) => Some(File::read(&context.workspace, path).await?),
    };
    destination.check(&args.text, file.as_ref())?;

    let with_file = match &file {
        Some(file) => format!(
            ", with the file {} ({})",
            file.path,
            text::size(file.bytes.len())
        ),
        None => String::new(),
    };
    let preview = format!("To {}{with_file}:\n{}", args.to, args.text);
    let post = Post {
        to: args.to.clone(),
        file: file.as_ref().map(|file| file.path.clone()),
    };
    let work = async move {
        destination.post(&args.text, file.as_ref()).await?;
        Ok(format!("Posted to {}{with_file}.", args.to))
    };
    let mut action = Action::new(&preview, work);
    action.post = Some(post);
    Ok(action)
}
