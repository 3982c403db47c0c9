//! A fake `/chat/completions` server that plays a script and keeps what it was sent.

use crate::{HttpRequest, Server, Step};
use provider_rules::Sent;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    /// By the text with which a request's first user message begins.
    side_scripts: Vec<(String, VecDeque<Step>)>,
    fallback: Option<Step>,
    sent: Vec<Sent>,
    rejections: Vec<String>,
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
            let (sent, step) = shared.lock().unwrap().receive(&request);
            step.respond(&sent)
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
    fn receive(&mut self, request: &HttpRequest) -> (Sent, Step) {
        let body = serde_json::from_slice(&request.body).unwrap_or_default();
        let body = if self.accepts_variants {
            provider_rules::without_variants(body)
        } else {
            body
        };
        let sent = Sent {
            body,
            authorization: request.header("authorization").map(str::to_owned),
        };
        self.sent.push(sent.clone());
        let tools = if self.lenient {
            Ok(())
        } else {
            provider_rules::check_tools(&sent.body["tools"])
        };
        let step = provider_rules::check_request(&sent.body)
            .and(tools)
            .and_then(|()| match request.path.as_str() {
                "/v1/chat/completions" => {
                    let side = self
                        .side_scripts
                        .iter_mut()
                        .find(|(task, _)| sent.began_with(task));
                    let script = side.map_or(&mut self.script, |(_, script)| script);
                    let next = script.pop_front().or_else(|| self.fallback.clone());
                    next.ok_or(
                        "the agent sent more requests than the script has replies".to_owned(),
                    )
                }
                other => Err(format!("there is nothing at {other}")),
            });
        let step = step.unwrap_or_else(|problem| {
            self.rejections
                .push(format!("request {}: {problem}", self.sent.len()));
            Step::error(400, &problem)
        });
        (sent, step)
    }
}
