//! When the view no longer fits the window, the model's own summary takes the place of its middle.

use super::cut::{Cut, SUMMARY, cut, shrink, tokens};
use crate::agent::{Agent, Event, Frontend};
use crate::limits::{Budget, Stop};
use crate::skills::activation;
use anyhow::anyhow;
use common::llm::{Error, Message, Reply, Request};

const INSTRUCTIONS: &str = include_str!("summary.md");
const OVERFLOW_ADVICE: &str = ". Give the model's real window with --context-window";
const MAX_OVERFLOW_RETRIES: usize = 4;
/// After a very long request, this much is taken from the room for the reply.
const MIN_ROOM: usize = 200;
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
        let (window, mut size) = (self.client.window(), self.context_tokens());
        if size >= limit(window) {
            self.compact(limit(window), Some(request), budget, ui).await?;
            size = self.context_tokens();
        }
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
                let advice = if matches!(error, Error::Overflow(_)) { OVERFLOW_ADVICE } else { "" };
                return Err(Stop::Failed(format!("{error}{advice}")));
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
        if needed > self.client.window() {
            return Ok(false);
        }
        let room = limit.saturating_sub(needed).max(MIN_ROOM);
        // Part of the room stays free, or the next step would have to compact again.
        let Cut { head, middle, tail } = cut(rest, request, room / 2);
        let summary = match &middle[..] {
            [] => None,
            [only] if only.content.starts_with(SUMMARY) => Some(only.clone()),
            _ => Some(self.summarise(&middle, limit, room / 4, budget, ui).await?),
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

    async fn summarise(
        &self,
        middle: &[Message],
        limit: usize,
        room: usize,
        budget: &mut Budget,
        ui: &dyn Frontend,
    ) -> Result<Message, Stop> {
        let notify = |notice: &str| ui.show(Event::Notice(notice));
        notify("Summarising the middle of the conversation to make room.");
        let failed = |why: &str| {
            anyhow!("could not compact: {why}. The history is intact; try again, or /new")
        };
        let (mut messages, mut retries) = (summary_request(middle, limit), 0..MAX_OVERFLOW_RETRIES);
        let reply = loop {
            // With tools, the model would carry on working.
            let request = Request { messages: &messages, tools: &[] };
            match budget.watch(self.client.complete(request, notify)).await? {
                Err(Error::Overflow(_)) if retries.next().is_some() => {
                    messages = summary_request(middle, tokens(&messages) / 2);
                }
                reply => break reply.map_err(|error| failed(&error.to_string()))?,
            }
        };
        budget.usage += reply.usage;
        let mut summary = [Message::user(reply.message.content.trim())];
        if summary[0].content.is_empty() {
            return Err(failed("the model wrote no summary").into());
        }
        shrink(&mut summary, room.min(MAX_SUMMARY_TOKENS));
        Ok(Message::user(SUMMARY.to_owned() + &summary[0].content))
    }
}

/// The middle as one text to read, in about `limit` tokens. The longest messages lose most.
fn summary_request(middle: &[Message], limit: usize) -> [Message; 2] {
    let transcribe = |message: &Message| {
        let calls = message.calls.iter().map(|call| format!(" [{} {}]", call.name, call.arguments));
        Message::user(format!(
            "{:?}: {}{}\n",
            message.role,
            message.content,
            String::from_iter(calls)
        ))
    };
    let mut lines: Vec<Message> = middle.iter().map(transcribe).collect();
    shrink(&mut lines, limit * 3 / 4);
    let text: String = lines.iter().map(|line| line.content.as_str()).collect();
    let question = format!("<conversation>\n{text}</conversation>\nWrite the summary.");
    let mut messages = [Message::system(INSTRUCTIONS), Message::user(question)];
    shrink(&mut messages[1..], limit);
    messages
}
