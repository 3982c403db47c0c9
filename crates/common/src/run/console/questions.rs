//! The user's answers: from the keyboard, from `--yes`, or from the demo's script. Waiting for one
//! leaves the thread free, and dropping the future takes the question back.

use super::{Console, Mode};
use crate::llm::trace::Record;
use crate::run::Stop;
use crate::run::ask::{ask_approval, ask_choice};
use crate::term::{self, Keyboard, Style};
use anyhow::{Result, bail};

const NO_TERMINAL: &str = "there is no terminal to ask on, and --yes was not given";
const ONLY_A_PERSON: &str = "there is no terminal to ask on, and --yes does not cover this";

#[derive(Clone, Debug, PartialEq)]
pub enum Approval {
    Yes,
    /// Yes, and to this tool from now on.
    Always,
    /// With the user's reason, which may be empty.
    No(String),
    /// Ctrl-C.
    Interrupted,
}

impl Approval {
    /// An error, worded for the model, unless the call may run.
    pub fn permit(&self) -> Result<()> {
        match self {
            Approval::Yes | Approval::Always => Ok(()),
            Approval::No(reason) if reason.is_empty() => bail!("not run. The user declined."),
            Approval::No(reason) => bail!("not run. Declined: {reason}"),
            Approval::Interrupted => bail!("not run. {}", Stop::Interrupted),
        }
    }

    /// As a trace names it.
    pub fn word(&self) -> &'static str {
        match self {
            Approval::Yes => "yes",
            Approval::Always => "always",
            Approval::No(_) => "no",
            Approval::Interrupted => "interrupted",
        }
    }
}

impl Console {
    /// Shows `preview` and asks whether to go ahead.
    pub async fn ask_approval(
        &self,
        question: &str,
        preview: &str,
        offer_always: bool,
    ) -> Approval {
        self.get_approval(question, preview, offer_always, self.args.yes).await
    }

    /// The same, for what a person must have seen: `--yes` does not answer it.
    pub async fn ask_in_person(&self, question: &str, preview: &str) -> Approval {
        self.get_approval(question, preview, false, false).await
    }

    async fn get_approval(
        &self,
        question: &str,
        preview: &str,
        offer_always: bool,
        assume_yes: bool,
    ) -> Approval {
        let approval = if term::can_ask() && !assume_yes {
            let (question, preview) = (question.to_owned(), preview.to_owned());
            let asked = Keyboard::lend(move |keyboard| {
                term::preview(&preview);
                Some(ask_approval(keyboard, &question, offer_always))
            });
            asked.await.unwrap_or(Approval::Interrupted)
        } else {
            let why_not = if self.args.yes { ONLY_A_PERSON } else { NO_TERMINAL };
            let (approval, by) = match (assume_yes, self.demo()) {
                (true, _) => (Approval::Yes, "--yes"),
                (false, Some(_)) => (Approval::Yes, "scripted"),
                (false, None) => (Approval::No(why_not.into()), "no terminal"),
            };
            if approval != Approval::Yes {
                self.has_refused_a_call.set(true);
            }
            term::diff(preview);
            term::line(Style::Dim, &format!("  {question} {} ({by})", approval.word()));
            approval
        };
        if let Mode::Replay(script) = &self.mode {
            script.children().wait_for_the_answer().await;
        }
        self.after_answer(matches!(approval, Approval::Yes | Approval::Always));
        approval
    }

    /// Asks for one of `choices`, by its key or whole. `None` is Ctrl-C, or nobody to ask.
    pub async fn ask_choice(
        &self,
        question: &str,
        choices: &[&'static str],
    ) -> Option<&'static str> {
        self.narrate();
        let scripted = self.demo().and_then(|it| it.take(|it| matches!(it, Record::Choice { .. })));
        let expected = choices.iter().copied().find(
            |choice| matches!(&scripted, Some(Record::Choice { answer, .. }) if answer == choice),
        );
        let choice = if term::can_ask() {
            let (question, choices) = (question.to_owned(), choices.to_vec());
            let asked = Keyboard::lend(move |keyboard| ask_choice(keyboard, &question, &choices));
            asked.await.map(|(choice, _)| choice)
        } else {
            expected.inspect(|it| term::line(Style::Dim, &format!("  {question} {it} (scripted)")))
        };
        self.after_answer(choice == expected);
        choice
    }

    /// Whether [`Console::ask_choice`] can get an answer.
    pub fn can_choose(&self) -> bool {
        term::can_ask() || self.demo().is_some()
    }

    /// Asks for a line of text. `None` is Ctrl-C, or nobody to ask.
    pub async fn ask_text(&self, question: &str) -> Option<String> {
        if !term::can_ask() {
            return None;
        }
        let prompt = format!("  {question} ");
        let answer = Keyboard::lend(move |keyboard| keyboard.read_line(&prompt)).await?;
        self.after_answer(true);
        Some(answer.trim().to_owned())
    }
}
