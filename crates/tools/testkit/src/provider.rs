//! A fake provider that plays a script and keeps what it was sent. It speaks all three protocols.

use crate::step::{MESSAGES, RESPONSES};
use crate::{HttpRequest, Response, Server, Step};
use provider_rules::{Sent, messages, responses};
use serde_json::Value;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

const CHAT: &str = "/v1/chat/completions";
/// Until a test fills them, these say nothing.
const LOCAL_SERVERS_PAGES: [&str; 6] = [
    "/api/show",
    "/api/generate",
    "/api/ps",
    "/props",
    "/v1/models",
    "/api/v1/models",
];

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    /// By the text with which a request's first user message begins.
    side_scripts: Vec<(String, VecDeque<Step>)>,
    fallback: Option<Step>,
    sent: Vec<Sent>,
    /// Those of each request. What is in `sent` has only its text.
    pictures: Vec<Vec<Vec<u8>>>,
    rejections: Vec<String>,
    /// How many requests were refused for reasoning that is not, or no longer, valid.
    stale_requests: usize,
    cache: messages::Cache,
    /// What a local server says about itself, by path. These requests are not among `sent`.
    pages: Vec<(String, Value)>,
    visits: Vec<String>,
    lenient: bool,
    accepts_variants: bool,
}

/// When dropped, it fails the test if it refused a request or has a scripted reply left. That holds
/// however the agent was run, and whatever the test remembered to look at.
pub struct Provider {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Provider {
    pub fn start() -> Self {
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        let server = Server::start(move |request| {
            let mut state = shared.lock().unwrap();
            if let Some(page) = state.page(&request.path) {
                return Response::new(200, "application/json", page);
            }
            let (sent, step) = state.receive(&request);
            let input = state.cache.usage(&sent.original);
            drop(state); // the step may wait for the test
            step.respond(&sent, input)
        });
        Self { server, state }
    }

    pub fn url(&self) -> String {
        self.server.url("/v1")
    }

    pub fn script(&self, steps: impl IntoIterator<Item = Step>) {
        self.state.lock().unwrap().script.extend(steps);
    }

    /// The replies for the conversations that began with `task`, whenever their requests come.
    pub fn script_for(&self, task: &str, steps: impl IntoIterator<Item = Step>) {
        self.state
            .lock()
            .unwrap()
            .side_scripts
            .push((task.into(), steps.into_iter().collect()));
    }

    /// The requests of those conversations.
    pub fn sent_for(&self, task: &str) -> Vec<Sent> {
        self.sent()
            .into_iter()
            .filter(|sent| sent.began_with(task))
            .collect()
    }

    /// The reply to every request after the script.
    pub fn then_always(&self, step: Step) {
        self.state.lock().unwrap().fallback = Some(step);
    }

    pub fn sent(&self) -> Vec<Sent> {
        self.state.lock().unwrap().sent.clone()
    }

    /// For each request so far, the bytes of each of its pictures.
    pub fn pictures(&self) -> Vec<Vec<Vec<u8>>> {
        self.state.lock().unwrap().pictures.clone()
    }

    pub fn count(&self) -> usize {
        self.state.lock().unwrap().sent.len()
    }

    pub fn last(&self) -> Sent {
        self.state
            .lock()
            .unwrap()
            .sent
            .last()
            .cloned()
            .expect("the agent sent no request")
    }

    /// Answers each request for `path` with `body`.
    pub fn serve_page(&self, path: &str, body: Value) {
        self.state
            .lock()
            .unwrap()
            .pages
            .insert(0, (path.into(), body));
    }

    /// The paths of the pages that have been asked for.
    pub fn visits(&self) -> Vec<String> {
        self.state.lock().unwrap().visits.clone()
    }

    /// How many requests were refused for their signed reasoning. That does not fail a test.
    pub fn stale_requests(&self) -> usize {
        self.state.lock().unwrap().stale_requests
    }

    /// Why requests were refused.
    pub fn rejections(&self) -> Vec<String> {
        self.state.lock().unwrap().rejections.clone()
    }

    /// Refuses only what most providers refuse. The stages must suit the fussiest.
    pub fn accept_variants(&self) {
        self.state.lock().unwrap().accepts_variants = true;
    }

    /// Switches off the check at the end, for a caller that reports on the agent in its own words.
    pub fn be_lenient(&self) {
        self.state.lock().unwrap().lenient = true;
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return; // the test has failed already, and a second panic would abort the rest
        }
        let state = self.state.lock().unwrap();
        if !state.lenient {
            assert!(
                state.rejections.is_empty(),
                "the provider refused {:?}",
                state.rejections
            );
            let sides = state.side_scripts.iter().map(|(_, script)| script.len());
            let unused = state.script.len() + sides.sum::<usize>();
            assert!(
                unused == 0,
                "{unused} of the scripted replies were never asked for"
            );
        }
    }
}

impl State {
    fn page(&mut self, path: &str) -> Option<String> {
        let page = self
            .pages
            .iter()
            .find(|(it, _)| it == path)
            .map(|(_, body)| body.to_string());
        let page = page.or(LOCAL_SERVERS_PAGES.contains(&path).then(|| "{}".into()))?;
        self.visits.push(path.into());
        Some(page)
    }

    fn receive(&mut self, request: &HttpRequest) -> (Sent, Step) {
        let mut body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let pictures = crate::pictures::take(&request.path, &mut body);
        self.pictures.push(pictures.clone().unwrap_or_default());
        let (body, original) = match request.path.as_str() {
            MESSAGES => (messages::as_chat(&body), body),
            RESPONSES => (responses::as_chat(&body), body),
            _ if self.accepts_variants => (provider_rules::without_variants(body), Value::Null),
            _ => (body, Value::Null),
        };
        let sent = Sent {
            body,
            path: request.path.clone(),
            original,
            headers: request.headers.clone(),
        };
        self.sent.push(sent.clone());
        let step = pictures
            .and_then(|_| self.check(&sent))
            .and_then(|()| self.next_step(&sent));
        let step = step.unwrap_or_else(|problem| {
            self.rejections
                .push(format!("request {}: {problem}", self.sent.len()));
            Step::error(400, &problem)
        });
        (sent, step)
    }

    fn check(&self, sent: &Sent) -> Result<(), String> {
        match sent.path.as_str() {
            CHAT => {}
            MESSAGES if sent.header("anthropic-version").is_none() => {
                return Err("anthropic-version: header is required".into());
            }
            MESSAGES => messages::check(&sent.original)?,
            RESPONSES => responses::check(&sent.original)?,
            other => return Err(format!("there is nothing at {other}")),
        }
        provider_rules::check_request(&sent.body)?;
        if self.lenient {
            return Ok(());
        }
        provider_rules::check_tools(&sent.body["tools"])
    }

    fn next_step(&mut self, sent: &Sent) -> Result<Step, String> {
        let signatures = messages::check_signatures(&sent.original)
            .and(responses::check_signatures(&sent.original));
        if let Err(problem) = signatures {
            self.stale_requests += 1;
            return Ok(Step::error(400, &problem));
        }
        let side = self
            .side_scripts
            .iter_mut()
            .find(|(task, _)| sent.began_with(task));
        let script = side.map_or(&mut self.script, |(_, script)| script);
        let next = script.pop_front().or_else(|| self.fallback.clone());
        next.ok_or("the agent sent more requests than the script has replies".to_owned())
    }
}
