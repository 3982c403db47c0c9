//! `/permissions`, with which the user lists the rules, and removes those that were remembered.

use crate::conversation::Conversation;
use crate::permission_rules::rule::Origin;
use crate::response::Response;
use crate::store::Person;
use anyhow::{Context, Result, bail, ensure};

const NO_RULES: &str = "No rules hold here. Answer a question with \"remember\", or write \
                        [permissions] in settings.toml.";
const HOW_TO_REMOVE: &str = "/permissions remove N removes one that has a number. To remove any other, \
                             edit its file and start again.";

impl Conversation {
    pub async fn permissions(&self, words: &str) -> Result<Response> {
        // The rules name the owner's files.
        ensure!(
            self.state.grants.person == Person::Owner,
            "only the owner can use /permissions"
        );
        match words.split_whitespace().collect::<Vec<_>>()[..] {
            [] => Ok(self.list_rules()),
            ["remove", number] => self.remove_rule(number).await,
            _ => bail!("say /permissions, or /permissions remove N"),
        }
    }

    fn list_rules(&self) -> Response {
        let mut rows = Vec::new();
        for rule in self.state.grants.rules.list().iter() {
            let number = match rule.origin {
                Origin::Remembered { id, .. } => id.to_string(),
                _ => "-".into(),
            };
            rows.push((
                number,
                format!("{:5}  {}  ({})", rule.effect, rule.text, rule.origin),
            ));
        }
        let text = if rows.is_empty() {
            NO_RULES
        } else {
            HOW_TO_REMOVE
        };
        Response {
            text: text.into(),
            ..Response::table(rows)
        }
    }

    async fn remove_rule(&self, number: &str) -> Result<Response> {
        let store = &self.state.history.store;
        let id: i64 = number.parse().ok().context(HOW_TO_REMOVE)?;
        let was_there = store.run(move |store| store.forget_rule(id)).await?;
        ensure!(
            was_there,
            "this folder has no rule {id}; /permissions lists them"
        );
        self.state.grants.rules.refresh(store).await?;
        Ok(Response::text(format!("Removed rule {id}.")))
    }
}
