//! A request in, a reply out, with retries in between.

use super::config::Config;
use super::http::{Failure, Http};
use super::script::Script;
use super::switches::{Kind, Refusal, Switches};
use super::trace::Trace;
use super::wire::{self, Payload};
use super::{Body, Error, Protocol, Reply, Request, json_protocol, reply};
use backon::{BackoffBuilder, ExponentialBuilder};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

const RETRIES: usize = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// A clone is cheap. It shares the connections and the trace, and has settings of its own.
#[derive(Clone)]
pub struct Client {
    config: Rc<Config>,
    replies: Rc<Replies>,
    trace: Trace,
    window: usize,
    switches: RefCell<Switches>,
    warned_of_truncation: Cell<bool>,
    /// Whether the model is no longer the one that the settings name.
    pub(crate) has_switched: bool,
}

enum Replies {
    Live(Http),
    Scripted(Script),
}

impl Client {
    /// A client for this server alone: it reads no settings, prints nothing and keeps no trace.
    pub fn new(base_url: &str, model: &str, key: Option<&str>) -> anyhow::Result<Self> {
        Self::live(Config::given(base_url, model, key)?, Trace::off())
    }

    pub(crate) fn live(config: Config, trace: Trace) -> anyhow::Result<Self> {
        config.key.iter().for_each(|key| crate::secret::register(key));
        let replies = Replies::Live(Http::new(&config)?);
        Ok(Self::with(config.preset.window, config, replies, trace))
    }

    pub(crate) fn scripted(script: Script, trace: Trace) -> Self {
        let config = Config::offline(script.header());
        Self::with(script.header().window, config, Replies::Scripted(script), trace)
    }

    fn with(window: usize, config: Config, replies: Replies, trace: Trace) -> Self {
        trace.describe_model(&config, window);
        let (config, replies) = (config.into(), replies.into());
        let (switches, warned_of_truncation, has_switched) = Default::default();
        Self { config, replies, trace, window, switches, warned_of_truncation, has_switched }
    }

    /// The client records requests and replies there. The rest is for the agent to record.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Has the trace put this name on all that is recorded through this client.
    pub fn name_conversation(&mut self, name: &str) {
        self.trace.conversation = Some(name.into());
    }

    /// A client for a piece of work that runs beside others, and has a lane of its own in the trace.
    /// A replay tells children apart by the order in which they are made.
    pub fn for_child(&self, name: &str) -> Self {
        let script = match &*self.replies {
            Replies::Scripted(script) => Some(script.next_child()),
            Replies::Live(_) => None,
        };
        let mut child = Self { trace: self.trace.start_child(name, script), ..self.clone() };
        child.require_calls(false);
        child
    }

    pub fn model(&self) -> &str {
        &self.config.model
    }

    /// Goes over to another of this provider's models. An empty `name` changes nothing. Returns
    /// what to tell the user.
    pub fn switch_model(&mut self, name: &str) -> anyhow::Result<String> {
        if name.is_empty() {
            return Ok(format!("The model is {}. To switch: /model NAME", self.model()));
        }
        let is_a_name = name.len() <= 256 && !name.contains(char::is_whitespace);
        anyhow::ensure!(
            is_a_name && !name.starts_with('-'),
            "give one model's name, as the server calls it"
        );
        Rc::make_mut(&mut self.config).model = name.to_owned();
        self.has_switched = true;
        self.switches.replace_with(|old| old.for_another_model());
        Ok(format!("The model is now {name}."))
    }

    pub fn protocol(&self) -> Protocol {
        self.config.protocol
    }

    /// How many tokens the model can hold, request and reply together.
    pub fn window(&self) -> usize {
        self.window
    }

    pub fn set_window(&mut self, tokens: usize) {
        self.window = tokens;
        self.trace.describe_model(&self.config, tokens);
    }

    /// `None` leaves it to the provider.
    pub fn think(&self) -> Option<bool> {
        self.switches.borrow().think
    }

    /// Fails for a provider whose switch we don't know: a wrong guess is refused by some servers.
    pub fn set_think(&mut self, on: bool) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.config.preset.think.is_some() || matches!(*self.replies, Replies::Scripted(_)),
            "no thinking switch is known for this server: name its kind with --provider, \
             or pass its own field with --extra-body"
        );
        anyhow::ensure!(
            !on || self.config.preset.thinks_with_tools || self.protocol() == Protocol::Json,
            "{} can't think and call tools at once on /chat/completions. Leave thinking off, or \
             use --protocol json",
            self.config.preset.name
        );
        self.switches.get_mut().think = Some(on);
        Ok(())
    }

    /// Under `--strict`, takes answering out of the model's choices, or gives it back.
    pub fn require_calls(&mut self, on: bool) {
        self.switches.get_mut().must_call = on;
    }

    /// Asks for a reply in one piece. `notify` hears of retries.
    pub async fn complete(
        &self,
        request: Request<'_>,
        notify: impl Fn(&str),
    ) -> Result<Reply, Error> {
        self.exchange(request, false, Body::json, notify).await
    }

    /// Asks for a streamed reply. `read` turns the stream into the JSON that the server would have
    /// sent in one piece; each retry calls it afresh.
    pub async fn complete_streamed(
        &self,
        request: Request<'_>,
        read: impl AsyncFn(Body) -> Result<Value, Error>,
        notify: impl Fn(&str),
    ) -> Result<Reply, Error> {
        self.exchange(request, true, read, notify).await
    }

    async fn exchange(
        &self,
        request: Request<'_>,
        is_streamed: bool,
        read: impl AsyncFn(Body) -> Result<Value, Error>,
        notify: impl Fn(&str),
    ) -> Result<Reply, Error> {
        let has_tools = !request.tools.is_empty() && self.protocol() == Protocol::Native;
        let is_strict = !request.tools.is_empty() && self.config.strict;
        let kind = Kind { has_tools, is_streamed, is_strict };
        // Each mend can be made only once, so this ends.
        loop {
            let error = match self.send(request, kind, &read, &notify).await {
                Err(Error::Fatal(error)) => error,
                other => return other,
            };
            let refusal = self.switches.borrow_mut().consider(&error, &self.config, kind);
            match refusal {
                Refusal::Mended(notice) => notify(&notice),
                Refusal::Explained(advice) => {
                    return Err(Error::Fatal(format!("{error}. {advice}")));
                }
                // A replay has no preset to mend by, but its recording shows that it went on.
                Refusal::Unrelated if self.was_asked_again() => {}
                Refusal::Unrelated => return Err(Error::Fatal(error)),
            }
        }
    }

    fn was_asked_again(&self) -> bool {
        match (&*self.replies, self.trace.child_script()) {
            (Replies::Scripted(_), Some(child)) => child.repeats_request(),
            (Replies::Scripted(script), None) => script.repeats_request(),
            (Replies::Live(_), _) => false,
        }
    }

    async fn send(
        &self,
        request: Request<'_>,
        kind: Kind,
        read: impl AsyncFn(Body) -> Result<Value, Error>,
        notify: impl Fn(&str),
    ) -> Result<Reply, Error> {
        let translated =
            (self.protocol() == Protocol::Json).then(|| json_protocol::translate(request));
        let sent = translated.as_ref().map_or(request, |messages| Request { messages, tools: &[] });
        let stream = kind.is_streamed;
        let switches = self.switches.borrow().fields(&self.config, kind, request);
        let payload = Payload {
            settings: wire::settings(&self.config, sent.tools, stream, switches),
            messages: wire::messages(&self.config, sent.messages),
        };
        let url = match &*self.replies {
            Replies::Live(http) => Some(http.url.as_str()),
            Replies::Scripted(_) => None,
        };
        self.trace.request(url, &payload);
        let started = Instant::now();
        let attempt = async || -> Result<(Value, Reply), Failure> {
            let body = match &*self.replies {
                Replies::Live(http) => {
                    let bytes = serde_json::to_vec(&payload).unwrap_or_default();
                    let mut body = http.post(bytes).await?;
                    self.trace.watch(&mut body);
                    body
                }
                Replies::Scripted(script) => match self.trace.child_script() {
                    Some(child) => script.next_reply_of(child, stream).await?,
                    None => script.next_reply(stream)?,
                },
            };
            let completion = read(body).await?;
            let reply = reply::parse(&completion, request, self.protocol())?;
            Ok((completion, reply))
        };
        let outcome = retry(attempt, &notify).await;
        self.trace.reply(&outcome, started.elapsed());
        let (_, mut reply) = outcome?;
        reply.message.author = Some(self.config.author());
        if self.seems_truncated(sent, &reply) && !self.warned_of_truncation.replace(true) {
            reply.warning = Some(format!(
                "The server read only {} of about {} tokens, so it may be dropping the oldest \
                 messages. On Ollama, raise OLLAMA_CONTEXT_LENGTH.",
                reply.usage.input,
                sent.estimate_tokens()
            ));
        }
        Ok(reply)
    }

    /// Ollama cuts a request that is too long and answers as if it hadn't. The estimate is rough,
    /// so only a wide gap in a long request counts. Tools are left out: some servers ignore them.
    fn seems_truncated(&self, sent: Request, reply: &Reply) -> bool {
        let estimate = Request { tools: &[], ..sent }.estimate_tokens();
        estimate > 2048 && reply.usage.input < estimate * 6 / 10
    }
}

async fn retry<T>(
    attempt: impl AsyncFn() -> Result<T, Failure>,
    notify: impl Fn(&str),
) -> Result<T, Error> {
    let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(500));
    let mut delays = backoff.with_max_times(RETRIES).with_jitter().build().zip(1..);
    loop {
        let (problem, asked) = match attempt().await {
            Ok(done) => return Ok(done),
            Err(Failure(Error::Transient(problem), asked)) => (problem, asked),
            Err(Failure(error, _)) => return Err(error),
        };
        let Some((delay, number)) = delays.next() else {
            return Err(Error::Fatal(format!(
                "{problem}. Gave up after {RETRIES} retries; try again later"
            )));
        };
        let wait = asked.unwrap_or(delay);
        if wait > LONGEST_WAIT {
            return Err(Error::Fatal(format!(
                "{problem}. It asks for a wait of {} s; try again then",
                wait.as_secs()
            )));
        }
        notify(&format!("Retry {number} of {RETRIES} in {:.1} s: {problem}", wait.as_secs_f64()));
        tokio::time::sleep(wait).await;
    }
}
