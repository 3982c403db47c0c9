//! Skills by hand.

use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::response::Response;
use crate::skills::activation::{self, active, is_active};
use anyhow::{Result, ensure};
use common::{ATTACHED, Message};
use text::one_line;

impl Conversation {
    pub fn list_skills(&self) -> Response {
        let all = self.skills.all();
        if all.is_empty() {
            return Response::text("No skills yet. Write one in .agents/skills/NAME/SKILL.md.");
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
        Response::table(rows)
    }

    /// `/skill NAME` loads it for the messages to come. With arguments, it also sets to work.
    pub async fn use_skill(&mut self, line: &str) -> Result<Response> {
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let arguments = arguments.trim();
        let loaded = self.load_skill(name, Message::user(arguments).as_typed())?;
        if arguments.is_empty() {
            return Ok(Response::text(loaded));
        }
        self.state.frontend.show(Event::Info(&loaded));
        // An active skill is not sent again, so it may hold earlier arguments.
        self.message(&format!("Use the skill {name}. Its arguments now are: {arguments}")).await
    }

    /// Returns what to tell the user.
    pub fn load_skill(&mut self, name: &str, arguments: &str) -> Result<String> {
        ensure!(!name.is_empty(), "give a skill's name; /skills lists them");
        let skill = self.skills.get(name)?;
        ensure!(skill.for_user, "only the model may load {name}: it has `user-invocable: false`");
        if !is_active(name, &self.state.history) {
            let text = activation::message(&skill, arguments, self.skills.room, &self.state)?;
            self.state.history.push(Message::user(format!("{ATTACHED}{text}")))?;
            self.state.save_plan()?; // the session may be new, and plan mode must outlast a resume
        }
        Ok(format!("The skill {name} is active until /unskill {name}."))
    }

    /// With no name, it ends them all.
    pub fn end_skill(&mut self, name: &str) -> Result<Response> {
        let names = if name.is_empty() { active(&self.state.history) } else { vec![name.into()] };
        ensure!(!names.is_empty(), "no skill is active");
        let mut lines = Vec::new();
        for name in names {
            activation::end(&name, &mut self.state.history)?;
            lines.push(format!("The model no longer sees the skill {name}."));
        }
        Ok(Response::text(lines.join("\n")))
    }

    pub fn skill_completions(&self) -> Vec<String> {
        let skills = self.skills.all().into_iter().filter(|skill| skill.for_user);
        let ends = active(&self.state.history).into_iter().map(|name| format!("/unskill {name}"));
        skills.map(|skill| format!("/skill {}", skill.name)).chain(ends).collect()
    }
}
