//! A request in, a reply out, with retries in between.

use crate::http::Http;
use crate::retry::retry;
use crate::switches::{Kind, Refusal, Switches};
use crate::wire::{self, Payload};
use crate::{Body, Config, Error, Failure, Protocol, Reply, Request, reply};
use crate::{Observer, Translator, Transport};
use serde_json::Value;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::Instant;

/// A clone is cheap. It shares the connections, and has settings of its own.
#[derive(Clone)]
pub struct Client {
    config: Rc<Config>,
    transport: Rc<dyn Transport>,
    observer: Option<Rc<dyn Observer>>,
    translator: Option<Rc<dyn Translator>>,
    window: usize,
    switches: RefCell<Switches>,
    must_call: bool,
    warned_of_truncation: Cell<bool>,
    has_switched: bool,
}

impl Client {
    /// A client that talks to the server over HTTP. It reads no settings and prints nothing.
    pub fn new(config: Config) -> anyhow::Result<Self> {
        if let Some(key) = &config.key {
            text::redaction::register(key);
        }
        let http = Http::new(&config)?;
        Ok(Self::with_transport(config, Rc::new(http)))
    }

    pub fn with_transport(config: Config, transport: Rc<dyn Transport>) -> Self {
        Self {
            window: config.preset.window,
            config: config.into(),
            transport,
            observer: None,
            translator: None,
            switches: RefCell::default(),
            must_call: false,
            warned_of_truncation: Cell::new(false),
            has_switched: false,
        }
    }

    /// From now on `observer` hears of each request and reply, in place of any other.
    pub fn report_to(&mut self, observer: impl Observer + 'static) {
        observer.model(&self.config, self.window);
        self.observer = Some(Rc::new(observer));
    }

    /// `translator` is used if the protocol is [`Protocol::Json`].
    pub fn set_translator(&mut self, translator: impl Translator + 'static) {
        if self.protocol() == Protocol::Json {
            self.translator = Some(Rc::new(translator));
        }
    }

    /// A client for a subagent, which runs beside others.
    pub fn for_subagent(&self, name: &str) -> Self {
        let transport = self.transport.clone().for_subagent(name);
        Self {
            transport,
            must_call: false,
            ..self.clone()
        }
    }

    /// Whether the model is no longer the one that the settings name.
    pub fn has_switched(&self) -> bool {
        self.has_switched
    }

    pub fn model(&self) -> &str {
        &self.config.model
    }

    /// Goes over to another of this provider's models. An empty `name` changes nothing. Returns
    /// what to tell the user.
    pub fn switch_model(&mut self, name: &str) -> anyhow::Result<String> {
        if name.is_empty() {
            return Ok(format!(
                "The model is {}. To switch: /model NAME",
                self.model()
            ));
        }
        let is_a_name = name.len() <= 256 && !name.contains(char::is_whitespace);
        anyhow::ensure!(
            is_a_name && !name.starts_with('-'),
            "give one model's name, as the server calls it"
        );
        Rc::make_mut(&mut self.config).model = name.to_owned();
        self.has_switched = true;
        self.must_call = false;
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
        if let Some(observer) = &self.observer {
            observer.model(&self.config, tokens);
        }
    }

    /// `None` leaves it to the provider.
    pub fn think(&self) -> Option<bool> {
        self.switches.borrow().think
    }

    /// Fails for a provider whose switch we don't know: a wrong guess is refused by some servers.
    pub fn set_think(&mut self, on: bool) -> anyhow::Result<()> {
        anyhow::ensure!(
            self.config.preset.think.is_some(),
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
        self.must_call = on;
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
        let kind = Kind {
            has_tools,
            is_streamed,
            is_strict,
        };
        // Each mend can be made only once, so this ends.
        loop {
            let error = match self.send(request, kind, &read, &notify).await {
                Err(Error::Fatal(error)) => error,
                other => return other,
            };
            let refusal = self
                .switches
                .borrow_mut()
                .consider(&error, &self.config, kind);
            match refusal {
                Refusal::Mended(notice) => notify(&notice),
                Refusal::Explained(advice) => {
                    return Err(Error::Fatal(format!("{error}. {advice}")));
                }
                Refusal::Unrelated => return Err(Error::Fatal(error)),
            }
        }
    }

    async fn send(
        &self,
        request: Request<'_>,
        kind: Kind,
        read: impl AsyncFn(Body) -> Result<Value, Error>,
        notify: impl Fn(&str),
    ) -> Result<Reply, Error> {
        let translator = self.translator.as_deref();
        let translated = translator.map(|translator| translator.translate(request));
        let sent = translated.as_ref().map_or(request, |messages| Request {
            messages,
            tools: &[],
        });
        let schema = || {
            translator
                .map(|it| it.schema(request, self.must_call))
                .unwrap_or_default()
        };
        let switches = self.switches.borrow().fields(&self.config, kind, schema);
        let payload = Payload {
            settings: wire::settings(&self.config, sent.tools, kind.is_streamed, switches),
            messages: wire::messages(&self.config, sent.messages),
        };
        if let Some(observer) = &self.observer {
            observer.request(self.transport.url(), &payload);
        }
        let started = Instant::now();
        let attempt = async || -> Result<(Value, Reply), Failure> {
            let mut body = self.transport.send(&payload, kind.is_streamed).await?;
            if let Some(observer) = &self.observer {
                observer.body(&mut body);
            }
            let completion = read(body).await?;
            let reply = reply::parse(&completion, request, translator)?;
            Ok((completion, reply))
        };
        let outcome = retry(attempt, &notify).await;
        if let Some(observer) = &self.observer {
            observer.reply(&outcome, started.elapsed());
        }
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
