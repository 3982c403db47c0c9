//! A real user, at the keyboard or behind a pipe.

use crate::ask::{ask_choice, ask_with_reason};
use crate::{Input, Picked, Prompt, User, parse_command};
use common::{Kind, Message};
use term::{Keyboard, Style};

pub struct Person {
    pub input: Input,
}

#[async_trait::async_trait(?Send)]
impl User for Person {
    fn input(&self) -> &Input {
        &self.input
    }

    fn next_line(&self, prompt: &dyn Fn() -> Prompt) -> Option<Message> {
        if self.input.finish_line() {
            self.input.read_line(prompt)
        } else {
            None
        }
    }

    fn take_messages(&self) -> Vec<Message> {
        let next = || {
            self.input
                .take_entered(|line| parse_command(line).is_none())
        };
        std::iter::from_fn(next)
            .map(|line| Message::of_kind(Kind::Typed, line))
            .collect()
    }

    async fn approve(
        &self,
        question: &str,
        preview: &str,
        choices: &[&'static str],
        wants_a_reason: bool,
    ) -> Picked {
        let question = question.to_owned();
        let preview = preview.to_owned();
        let choices = choices.to_vec();
        let ask = move |keyboard: &Keyboard| {
            term::preview(&preview);
            if wants_a_reason {
                ask_with_reason(keyboard, &question, &choices)
            } else {
                ask_choice(keyboard, &question, &choices)
            }
        };
        at_the_keyboard(ask).await
    }

    async fn skip_question(&self, question: &str, preview: &str, is_yes: bool, by: &str) {
        let answer = if is_yes { "yes" } else { "no" };
        term::diff(preview);
        term::line(Style::Dim, &format!("  {question} {answer} ({by})"));
    }

    async fn choose(&self, question: &str, choices: &[&'static str]) -> Picked {
        let question = question.to_owned();
        let choices = choices.to_vec();
        at_the_keyboard(move |keyboard| ask_choice(keyboard, &question, &choices)).await
    }

    async fn ask_text(&self, question: &str) -> Option<String> {
        if !term::can_ask() {
            return None;
        }
        let prompt = format!("  {question} ");
        let answer = Keyboard::lend(move |keyboard| keyboard.read_line(&prompt)).await?;
        Some(answer.trim().to_owned())
    }

    fn allow_steering(&self) {
        term::let_enter_send();
    }
}

async fn at_the_keyboard(
    ask: impl FnOnce(&Keyboard) -> Option<(&'static str, String)> + Send + 'static,
) -> Picked {
    if !term::can_ask() {
        return Picked::Nobody;
    }
    match Keyboard::lend(ask).await {
        Some((choice, reason)) => Picked::Chosen(choice, reason),
        None => Picked::Interrupted,
    }
}
