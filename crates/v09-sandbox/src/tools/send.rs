//! The tool that posts to a group. A post reaches other people and can't be taken back, so the
//! tool's risk is `External`. The model picks a name from the user's list, and never sees an
//! address.

use crate::tool::{Action, Risk, Tool};
use anyhow::{Result, bail};
use channels::Webhook;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

pub const NAME: &str = "send_message";

/// Makes the tool. `webhooks` has the groups that the user has listed, by name. A *webhook* is an
/// address that posts whatever is sent to it.
pub fn new(webhooks: BTreeMap<String, Webhook>) -> Tool {
    let names: Vec<String> = webhooks.keys().cloned().collect();
    let function = move |args, _context| send_message(args, webhooks.clone());
    let mut tool = Tool::new(NAME, Risk::External, function);
    // The names are known only at run time, so we add them to the derived schema here.
    if !names.is_empty() {
        tool.spec.parameter_mut("to")["enum"] = names.into();
    }
    tool
}

/// Post a text to a group. Use it when asked to post or send something to one.
#[derive(Deserialize, JsonSchema)]
struct SendMessage {
    to: String,
    text: String,
}

/// Checks the group's name and the text, and prepares the action that posts the text.
async fn send_message(args: SendMessage, webhooks: BTreeMap<String, Webhook>) -> Result<Action> {
    let Some(webhook) = webhooks.get(&args.to).cloned() else {
        let names: Vec<&String> = webhooks.keys().collect();
        bail!(
            "there is no group `{}`. The [webhooks] in the user's channels.toml are {names:?}",
            args.to
        );
    };
    webhook.check(&args.text)?;
    let preview = format!("To {}:\n{}", args.to, args.text);
    let work = async move {
        webhook.post(&args.text).await?;
        Ok(format!("Posted to {}.", args.to))
    };
    Ok(Action::new(&preview, work))
}
