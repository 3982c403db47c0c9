//! Posting to a group. It reaches other people and can't be taken back, which is why it is external.
//! The model picks a name from the user's list, and never sees an address.

use crate::registry::{Action, Registry, Risk, Tool};
use anyhow::{Context, Result};
use channels::Webhook;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;

pub const TOOL: &str = "send_message";

pub fn register(registry: &mut Registry, webhooks: BTreeMap<String, Webhook>) -> Result<()> {
    let names: Vec<String> = webhooks.keys().cloned().collect();
    let mut tool =
        Tool::new(TOOL, Risk::External, async move |args, _| send_message(args, &webhooks));
    if !names.is_empty() {
        tool.spec.parameters["properties"]["to"]["enum"] = names.into();
    }
    registry.add(tool)
}

/// Post a text to a group. Use it when asked to post or send something to one.
#[derive(Deserialize, JsonSchema)]
struct SendMessage {
    to: String,
    text: String,
}

fn send_message(args: SendMessage, webhooks: &BTreeMap<String, Webhook>) -> Result<Action> {
    let SendMessage { to, text } = args;
    let webhook = webhooks.get(&to).cloned().with_context(|| {
        let names = Vec::from_iter(webhooks.keys());
        format!(
            "there is no group `{to}`. The [webhooks] in the user's channels.toml are {names:?}"
        )
    })?;
    webhook.check(&text)?;
    Ok(Action::new(&format!("To {to}:\n{text}"), async move |_| {
        webhook.post(&text).await?;
        Ok(format!("Posted to {to}."))
    }))
}
