//! When the view no longer fits the window, the model's own summary takes the place of its middle.

use super::cut::{Cut, SUMMARY, cut, shrink, tokens};
use crate::agent::{Agent, Event, Frontend};
use crate::limits::{Budget, Stop};
use crate::skills::activation;
use anyhow::anyhow;
use common::llm::{Error, Message, Reply, Request};

const INSTRUCTIONS: &str = include_str!("summary.md");
const MAX_OVERFLOW_RETRIES: usize = 3;
const MAX_SUMMARY_TOKENS: usize = 2000;

/// The size at which a request is compacted: 95% of the window less room for the reply.
pub fn limit(window: usize) -> usize {
    (window - (window / 8).min(8192)) / 20 * 19
}

/// The last request's size by our estimate, and by the server's count.
#[derive(Clone, Copy, Default)]
pub struct Gauge {
    pub estimated: usize,
    pub counted: usize,
}

impl Gauge {
    /// Only what is new since then needs estimating. A count far under the estimate is not
    /// believed: a server that truncates reports what was left.
    fn correct(self, estimate: usize) -> usize {
        (estimate + self.counted).saturating_sub(self.estimated).max(estimate * 7 / 10)
    }
}

impl Agent {
    /// Asks the model, compacting first if the window is full, and again if the provider says so.
    pub async fn ask_within_window(
        &mut self,
        request: &Message,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<Reply, Stop> {
        let window = self.client.window();
        if self.context_tokens() >= limit(window) {
            self.compact(limit(window), Some(request), budget, ui).await?;
        }
        let size = self.context_tokens();
        if size > window {
            return Err(Stop::Failed(format!(
                "the request needs about {size} tokens and the window holds {window}. Raise \
                 --context-window if the model allows, send less, or offer fewer --tools"
            )));
        }
        let mut retries = 0..MAX_OVERFLOW_RETRIES;
        loop {
            let error = match self.ask(budget, ui).await? {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            // The real window is smaller than we thought. All we know is that this was too much.
            let cured = matches!(error, Error::Overflow(_))
                && retries.next().is_some()
                && self.compact(self.context_tokens(), Some(request), budget, ui).await?;
            if !cured {
                return Err(anyhow!(error).into());
            }
        }
    }

    /// The size of the next request.
    pub fn context_tokens(&self) -> usize {
        self.gauge.correct(self.estimate(&self.history.view()))
    }

    fn estimate(&self, messages: &[Message]) -> usize {
        Request { messages, tools: &self.registry.specs() }.estimate_tokens()
    }

    /// Makes the next request smaller than `limit`, keeping the current `request` whole.
    /// Returns whether anything changed. On any failure, nothing has.
    pub async fn compact(
        &mut self,
        limit: usize,
        request: Option<&Message>,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<bool, Stop> {
        let (view, before) = (self.history.view(), self.context_tokens());
        let (view, pinned) = activation::pin(&view); // a summary of instructions is not instructions
        let (fixed, rest) = view.split_at(pinned);

        // The cut works in estimates, so it gets less room where the server counts more than we do.
        let limit = limit * (self.estimate(&view) * 100 / before).clamp(50, 100) / 100;
        let needed = self.estimate(fixed) + request.map_or(0, Message::estimate_tokens);
        let room = limit.saturating_sub(needed);
        if room == 0 {
            return Ok(false);
        }
        // Part of the room stays free, or the next step would have to compact again.
        let Cut { head, middle, tail } = cut(rest, request, room / 2);
        let summary = match &middle[..] {
            [] => None,
            [only] if only.content.starts_with(SUMMARY) => Some(only.clone()),
            _ => Some(self.summarise(middle, limit, room / 4, budget, ui).await?),
        };
        let shorter = [fixed, &head, summary.as_slice(), &tail].concat();
        if shorter[fixed.len()..] == *rest {
            return Ok(false);
        }
        self.history.replace_view(shorter)?;
        self.gauge = Gauge::default();
        let summary = summary.as_ref().map(|it| it.content.trim_start_matches(SUMMARY));
        ui.show(Event::Compacted { before, after: self.context_tokens(), summary });
        Ok(true)
    }

    /// The middle goes as a text to read and with no tools, or the model would carry on working.
    async fn summarise(
        &self,
        mut middle: Vec<Message>,
        limit: usize,
        room: usize,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<Message, Stop> {
        ui.show(Event::Notice("Summarising the middle of the conversation to make room."));
        middle.iter_mut().for_each(|message| *message = Message::user(transcribe(message)));
        shrink(&mut middle, limit * 3 / 4);
        let text: String = middle.iter().map(|message| message.content.as_str()).collect();
        let question = format!("<conversation>\n{text}</conversation>\nWrite the summary.");
        let mut messages = [Message::system(INSTRUCTIONS), Message::user(question)];
        shrink(&mut messages[1..], limit.saturating_sub(tokens(&[Message::system(INSTRUCTIONS)])));

        let request = Request { messages: &messages, tools: &[] };
        let notify = |notice: &str| ui.show(Event::Notice(notice));
        let failed = |why: &str| {
            anyhow!("could not compact: {why}. The history is intact; try again, or /new")
        };
        let reply = budget.watch(self.client.complete(request, notify)).await?;
        let reply = reply.map_err(|error| failed(&error.to_string()))?;
        budget.usage += reply.usage;
        let mut summary = [Message::user(reply.message.content.trim())];
        if summary[0].content.is_empty() {
            return Err(failed("the model wrote no summary").into());
        }
        shrink(&mut summary, room.clamp(50, MAX_SUMMARY_TOKENS));
        Ok(Message::user(SUMMARY.to_owned() + &summary[0].content))
    }
}

fn transcribe(message: &Message) -> String {
    let calls = message.calls.iter().map(|call| format!(" [{} {}]", call.name, call.arguments));
    format!("{:?}: {}{}\n", message.role, message.content, calls.collect::<String>())
}
