//! Skills by hand.

use crate::memory::sessions::ATTACHED;
use crate::repl::Repl;
use anyhow::{Result, ensure};
use common::llm::Message;
use common::term::{self, Style};
use common::text::one_line;

impl Repl {
    pub fn list_skills(&self) {
        let skills = &self.activator.skills.all;
        term::table(
            skills.iter().filter(|it| it.for_user || self.activator.is_active(&it.name)).map(
                |skill| {
                    let state =
                        if self.activator.is_active(&skill.name) { "(active) " } else { "" };
                    (&skill.name, format!("{state}{}", one_line(&skill.description, 100)))
                },
            ),
        );
        if skills.is_empty() {
            term::line(Style::Dim, "No skills yet. Write one in .agents/skills/NAME/SKILL.md.");
        }
    }

    /// `/skill NAME` loads it for the messages to come. With arguments, it also sets to work.
    pub async fn use_skill(&mut self, line: &str) -> Result<u8> {
        let (name, arguments) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        self.load_skill(name, arguments.trim())?;
        match arguments.trim() {
            "" => Ok(0),
            // An active skill is not sent again, so it may hold earlier arguments.
            now => {
                self.message(&format!("Use the skill {name}. Its arguments now are: {now}")).await
            }
        }
    }

    pub fn load_skill(&self, name: &str, arguments: &str) -> Result<()> {
        ensure!(!name.is_empty(), "give a skill's name; /skills lists them");
        let skill = self.activator.skills.get(name)?;
        ensure!(skill.for_user, "only the model may load {name}: it has `user-invocable: false`");
        if !self.activator.is_active(name) {
            let text = self.activator.message(skill, arguments)?;
            self.agent.history.push(Message::user(format!("{ATTACHED}{text}")))?;
        }
        term::line(Style::Dim, &format!("The skill {name} is active until /unskill {name}."));
        Ok(())
    }

    /// With no name, it ends them all.
    pub fn end_skill(&self, name: &str) -> Result<()> {
        let names = if name.is_empty() { self.activator.active() } else { vec![name.to_owned()] };
        ensure!(!names.is_empty(), "no skill is active");
        for name in names {
            self.activator.end(&name)?;
            term::line(Style::Dim, &format!("The model no longer sees the skill {name}."));
        }
        Ok(())
    }

    pub fn skill_completions(&self) -> Vec<String> {
        let skills = self.activator.skills.all.iter().filter(|skill| skill.for_user);
        let ends = self.activator.active().into_iter().map(|name| format!("/unskill {name}"));
        skills.map(|skill| format!("/skill {}", skill.name)).chain(ends).collect()
    }
}
