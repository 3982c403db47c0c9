//! Asks the user a question in a chat. The question is sent as a message with a code, and the
//! answer is a message that repeats the code.

use super::coded_answer::CodedAnswer;
use super::queue::{OpenQuestion, Queue};
use super::shared::log;
use channels::{Activity, Question};
use repl::ask::choice_in_words;
use std::time::Duration;
use tokio::sync::oneshot;
use tokio::time::timeout;

/// How many minutes a question waits for its answer.
const MINUTES: u64 = 5;

impl Queue {
    /// Sends a question to the chat, and waits for the answer. An error says why there is no
    /// answer.
    pub async fn ask_in_chat(
        &self,
        text: &str,
        preview: &str,
        choices: Vec<&'static str>,
        takes_any_message: bool,
    ) -> Result<CodedAnswer, String> {
        // A lock that lasts is reported below, where the question is stored.
        _ = self.shared.store.db.until_writable().await;
        self.flush();
        let code = CodedAnswer::new_code();
        let text = self.signed(&self.hide_paths(text));
        let preview = &self.hide_paths(preview);
        let question = Question {
            text: &text,
            preview,
            code: &code,
            choices: &choices,
            minutes: MINUTES,
        };
        if let Err(error) = self.shared.channels.ask(&self.chat, question) {
            log(&format!(
                "{}: cannot store a question: {error:#}",
                self.name
            ));
            return Err("the question could not be sent".into());
        }
        // The dispatcher receives the answer, and passes it to us through this channel.
        let (answer, answered) = oneshot::channel();
        self.question.replace(Some(OpenQuestion {
            code,
            choices,
            takes_any_message,
            answer,
        }));

        // A person may take minutes to answer, so another turn gets our slot meanwhile.
        self.slot.take();
        let answer = timeout(Duration::from_secs(MINUTES * 60), answered).await;
        self.close_question("no answer");
        if answer.is_err() {
            self.say(&format!(
                "No answer came in {MINUTES} minutes, so I take it as no."
            ));
        }
        self.take_slot(self.account().is_none()).await;
        // The outer `Result` comes from the timeout, and the inner one from the channel.
        match answer {
            Ok(Ok(answer)) => Ok(answer),
            _ => Err(format!("nobody answered in {MINUTES} minutes")),
        }
    }

    /// Whether this queue has an open question with that `code`.
    pub fn has_asked(&self, code: &str) -> bool {
        self.question
            .borrow()
            .as_ref()
            .is_some_and(|question| question.code == code)
    }

    /// Passes `answer` to the waiting turn, if it is valid. Returns what to tell the sender, which
    /// is empty if the answer was accepted.
    pub fn take_answer(&self, answer: CodedAnswer, sender: &str) -> String {
        // In a group, everyone can read the code, so we also check who is answering.
        if sender != self.sender() {
            return "Only the person who asked for this can answer.".into();
        }
        let choices = self
            .question
            .borrow()
            .as_ref()
            .map(|it| it.choices.clone())
            .unwrap_or_default();
        let is_offered = choices.contains(&answer.choice);
        // "Yes, but call it b.txt" is not a yes to what was shown.
        let has_extra_words = answer.choice != "no" && !answer.reason.is_empty();
        if !is_offered || has_extra_words {
            let choices = choices.join(", ");
            return format!("Give one of {choices}, and the code. Only no can take more words.");
        }
        if let Some(question) = self.close_question(answer.choice) {
            _ = question.answer.send(answer);
        }
        String::new()
    }

    /// Takes an ordinary message as a no with a reason, if the open question allows that. Returns
    /// whether it did.
    pub fn take_as_reason(&self, text: &str, sender: &str) -> bool {
        let is_welcome = self
            .question
            .borrow()
            .as_ref()
            .is_some_and(|it| it.takes_any_message);
        // A bare "yes" lacks the code, but it is certainly not a request for changes.
        let word = text
            .trim_matches(|c: char| !c.is_alphanumeric())
            .to_lowercase();
        if !is_welcome || sender != self.sender() || choice_in_words(&word).is_some() {
            return false;
        }
        if let Some(OpenQuestion { code, answer, .. }) =
            self.close_question("sent back for changes")
        {
            _ = answer.send(CodedAnswer {
                choice: "no",
                code,
                reason: text.into(),
            });
        }
        true
    }

    /// Tells the chat that a question is still open, if one is. Call it for a message that is not
    /// an answer, because that message could otherwise wait five minutes with no explanation.
    pub fn remind_of_question(&self) {
        if let Some(OpenQuestion { code, .. }) = &*self.question.borrow() {
            self.say(&format!(
                "I will read that once question {code} is answered. /stop ends it."
            ));
        }
    }

    /// Removes the open question and returns it, so that its code is no longer accepted. `outcome`
    /// tells the chat how the question ended.
    pub fn close_question(&self, outcome: &str) -> Option<OpenQuestion> {
        let question = self.question.take()?;
        self.shared.channels.show(
            &self.chat,
            Activity::Settled {
                code: &question.code,
                outcome,
            },
        );
        Some(question)
    }
}
