//! The commands `/skills`, `/skill` and `/unskill`, with which the user lists, loads and ends
//! skills.

use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::response::Response;
use crate::skills::activation::{self, active, is_active};
use anyhow::{Result, ensure};
use common::{Kind, Message};
use text::one_line;

impl Conversation {
    /// Lists the skills that are active, or that the user may load.
    pub async fn list_skills(&self) -> Result<Response> {
        let all = self.skills.search().await?.skills;
        if all.is_empty() {
            return Ok(Response::text(
                "No skills yet. Write one in .agents/skills/NAME/SKILL.md.",
            ));
        }
        let mut rows = Vec::new();
        for skill in &all {
            let description = one_line(&skill.description, 100);
            if is_active(&skill.name, &self.state.history) {
                rows.push((&skill.name, format!("(active) {description}")));
            } else if skill.for_user {
                rows.push((&skill.name, description));
            }
        }
        Ok(Response::table(rows))
    }

    /// Handles `/skill NAME`, which loads the skill for later messages. If there are arguments or
    /// piped input, it also starts a turn. `words` is the text after `/skill`, and `line` is the
    /// user's whole message.
    pub async fn use_skill(&mut self, words: &str, line: &Message) -> Result<Response> {
        let (name, arguments) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        let arguments = arguments.trim();
        let loaded = self.load_skill(name, arguments).await?;
        let has_piped_input = line.parts.len() > 1;
        if arguments.is_empty() && !has_piped_input {
            return Ok(Response::text(loaded));
        }
        self.state.show(Event::Info(&loaded));
        // A skill that was already active is not sent again, so its text may hold earlier
        // arguments. The request therefore states the current ones.
        let request = format!("Use the skill {name}. Its arguments now are: {arguments}");
        self.send(line.reworded(request)).await
    }

    /// Adds a skill's instructions to the history, unless the skill is already active. Returns the
    /// text to show to the user.
    pub async fn load_skill(&mut self, name: &str, arguments: &str) -> Result<String> {
        ensure!(!name.is_empty(), "give a skill's name; /skills lists them");
        let skill = self.skills.get(name).await?;
        ensure!(
            skill.for_user,
            "only the model may load {name}: it has `user-invocable: false`"
        );
        let state = &mut self.state;
        if !is_active(name, &state.history) {
            let room = self.skills.room;
            let text =
                activation::instructions(&skill, arguments, room, &state.history, &state.workspace)
                    .await?;
            state
                .history
                .push_and_save(Message::of_kind(Kind::Skill { name: name.into() }, text))
                .await?;
        }
        Ok(format!("The skill {name} is active until /unskill {name}."))
    }

    /// Ends the skill called `name`, or every active skill if `name` is empty.
    pub async fn end_skill(&mut self, name: &str) -> Result<Response> {
        let names = if name.is_empty() {
            active(&self.state.history)
        } else {
            vec![name.into()]
        };
        ensure!(!names.is_empty(), "no skill is active");
        let mut lines = Vec::new();
        for name in names {
            activation::end(&name, &mut self.state.history).await?;
            lines.push(format!("The model no longer sees the skill {name}."));
        }
        Ok(Response::text(lines.join("\n")))
    }

    /// Returns the `/skill` and `/unskill` lines that the terminal's prompt can complete.
    pub fn skill_completions(&self) -> Vec<String> {
        let skills = self
            .skills
            .search_now()
            .skills
            .into_iter()
            .filter(|skill| skill.for_user);
        let ends = active(&self.state.history)
            .into_iter()
            .map(|name| format!("/unskill {name}"));
        skills
            .map(|skill| format!("/skill {}", skill.name))
            .chain(ends)
            .collect()
    }
}
