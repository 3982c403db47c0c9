//! The user's side of a replay. It types the recorded lines, and says where a result differs from
//! the recorded one. The tools are real, so a real person answers the questions.

use crate::script::Script;
use common::{Message, Outcome, ToolCall};
use repl::{Input, Person, Picked, Prompt, User};
use term::Style;
use text::{clip, one_line};
use trace::Record;

pub struct Replay {
    person: Person,
    script: Script,
}

impl Replay {
    pub fn new(input: Input, script: Script) -> Self {
        Self {
            person: Person { input },
            script,
        }
    }
}

#[async_trait::async_trait(?Send)]
impl User for Replay {
    fn input(&self) -> &Input {
        &self.person.input
    }

    fn next_line(&self, _: &dyn Fn() -> Prompt) -> Option<Message> {
        if !self.input().finish_line() {
            return None;
        }
        term::line(Style::Plain, "");
        let line = self.script.next_input()?;
        repl::show_sent(&line.text());
        Some(line.reworded(line.typed().trim())).filter(|line| !line.text().is_empty())
    }

    fn take_messages(&self) -> Vec<Message> {
        std::iter::from_fn(|| self.script.next_joined()).collect()
    }

    async fn approve(
        &self,
        question: &str,
        preview: &str,
        choices: &[&'static str],
        wants_a_reason: bool,
    ) -> Picked {
        let answer = self
            .person
            .approve(question, preview, choices, wants_a_reason)
            .await;
        if answer != Picked::Nobody {
            self.script.subagents().wait_for_the_answer().await;
        }
        answer
    }

    async fn skip_question(&self, question: &str, preview: &str, is_yes: bool, by: &str) {
        self.person
            .skip_question(question, preview, is_yes, by)
            .await;
        self.script.subagents().wait_for_the_answer().await;
    }

    async fn choose(&self, question: &str, choices: &[&'static str]) -> Picked {
        self.person.choose(question, choices).await
    }

    async fn ask_text(&self, question: &str) -> Option<String> {
        self.person.ask_text(question).await
    }

    fn after_call(&self, call: &ToolCall, outcome: &Outcome) {
        show_difference(&call.name, self.script.result_of(call), &outcome.text());
    }

    fn after_subagents_call(&self, subagent: &str, call: &ToolCall, outcome: &Outcome) {
        let recorded = self.script.subagents().next_result_of(subagent);
        show_difference(
            &format!("{subagent}'s {}", call.name),
            recorded,
            &outcome.text(),
        );
    }
}

/// Shows nothing unless `recorded` is a result, and another than `now`.
fn show_difference(tool: &str, recorded: Option<Record>, now: &str) {
    let Some(Record::Tool { result: then, .. }) = recorded else {
        return;
    };
    if then != now {
        let name = one_line(tool, 200);
        term::line(
            Style::Warn,
            &format!("  The result of {name} differs from the recording (- then, + now):"),
        );
        let diff = similar::TextDiff::from_lines(then.as_str(), now);
        let hunks = diff
            .unified_diff()
            .context_radius(0)
            .missing_newline_hint(false)
            .to_string();
        term::diff(&clip(&hunks, 1000));
    }
}
