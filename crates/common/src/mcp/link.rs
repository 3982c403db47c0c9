//! One run of a server: agreeing on a version, listing its tools, calling them, and taking leave.

use super::connection::Recipe;
use super::entry::Address;
use super::process::Process;
use super::tap::Tap;
use super::{background, failure, http};
use anyhow::{Context, Error, Result, anyhow};
use rmcp::model::{CallToolRequestParams, ClientConfig, ClientRequest, ErrorCode, Implementation};
use rmcp::model::{ListToolsRequest, PaginatedRequestParams, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode as Opening, RunningService};
use rmcp::service::{RoleClient, ServiceError, serve_client_with_lifecycle};
use rmcp::transport::Transport;
use serde_json::Value;
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

const MAX_PAGES: usize = 100;
const MAX_TOOLS: usize = 1000;
/// How long a server has to act on our goodbye.
const GOODBYE: Duration = Duration::from_secs(1);

type Service = RunningService<RoleClient, ClientConfig>;
type Opened = Result<Service, ClientInitializeError>;

pub struct Link {
    service: Service,
    process: Option<Process>,
    has_new_tools: Arc<AtomicBool>,
    has_failed: Cell<bool>,
}

impl Link {
    pub async fn open(recipe: &Recipe, warn: &dyn Fn(&str)) -> Result<(Self, Vec<Value>)> {
        let time = recipe.settings.start_time;
        let (deadline, has_new_tools) = (Instant::now() + time, Arc::default());
        let slow = || {
            let seconds = time.as_secs();
            anyhow!("it was not ready after {seconds} s. If it needs longer, raise `startSeconds`")
        };
        let preferred_versions = vec![ProtocolVersion::LATEST];
        let mut opening = Opening::Auto { preferred_versions, legacy_version: None };
        let link = loop {
            let (opened, process) = begin(recipe, opening.clone(), &has_new_tools)?;
            let error = match timeout_at(deadline, watched(opened, process.as_ref())).await {
                Ok(Some(opened)) => match opened? {
                    Ok(service) => {
                        break Self { service, process, has_new_tools, has_failed: false.into() };
                    }
                    Err(error) => error,
                },
                Ok(None) => ClientInitializeError::ConnectionClosed(String::new()),
                Err(_) => return Err(explain(slow(), process.as_ref()).await),
            };
            match second_try(&opening, &error) {
                Some(next) => opening = next,
                None => return Err(explain(failure::at_start(error), process.as_ref()).await),
            }
        };
        let listing = timeout_at(deadline, link.list_tools(warn)).await;
        let tools = match listing.unwrap_or_else(|_| Err(slow())) {
            Ok(tools) => tools,
            Err(error) => return Err(explain(error, link.process.as_ref()).await),
        };
        link.has_new_tools.store(false, Ordering::Relaxed); // some announce their very first list
        link.process.iter().filter_map(Process::noise).for_each(|noise| warn(&noise));
        Ok((link, tools))
    }

    pub async fn call(&self, tool: &str, arguments: Value, time: Duration) -> Result<Value> {
        let mut call = CallToolRequestParams::new(tool.to_owned());
        call.arguments = serde_json::from_value(arguments).ok();
        let error = match tokio::time::timeout(time, self.ask(self.service.call_tool(call))).await {
            Ok(Ok(result)) => return Ok(serde_json::to_value(result)?),
            Ok(Err(refusal @ ServiceError::McpError(_))) => return Err(failure::later(refusal)),
            Ok(Err(error)) => failure::later(error),
            Err(_) => anyhow!(
                "the call was cancelled after {} s, and may have partly run. The user can raise \
                 `callSeconds`",
                time.as_secs()
            ),
        };
        Err(explain(error, self.process.as_ref()).await)
    }

    pub fn version(&self) -> String {
        self.service.peer_info().map(|it| it.protocol_version.to_string()).unwrap_or_default()
    }

    pub fn has_new_tools(&self) -> bool {
        self.has_new_tools.load(Ordering::Relaxed)
    }

    pub fn is_broken(&self) -> bool {
        self.has_failed.get() || self.service.is_transport_closed()
    }

    /// Closes the server's stdin or ends its HTTP session, and gives it a moment to save its work.
    pub fn close(self) {
        let (closing, closed) = std::sync::mpsc::channel::<()>();
        let goodbye = async move {
            _ = self.service.cancel().await;
            drop(closing);
        };
        if background().map(|runtime| runtime.spawn(goodbye)).is_ok() {
            _ = closed.recv_timeout(GOODBYE);
        }
        self.process.into_iter().for_each(|process| process.stop(GOODBYE));
    }

    /// Not rmcp's own listing, to which one malformed tool spoils a page and an endless list all.
    async fn list_tools(&self, warn: &dyn Fn(&str)) -> Result<Vec<Value>> {
        let (mut tools, mut cursor, mut cursors) = (Vec::new(), None, HashSet::new());
        while cursors.len() < MAX_PAGES
            && tools.len() <= MAX_TOOLS
            && cursors.insert(cursor.clone())
        {
            let page = PaginatedRequestParams::default().with_cursor(cursor);
            let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(page));
            let page = match self.ask(self.service.send_request(request)).await {
                // A server may have only prompts or resources.
                Err(ServiceError::McpError(it)) if it.code == ErrorCode::METHOD_NOT_FOUND => {
                    return Ok(tools);
                }
                page => serde_json::to_value(page.map_err(failure::later)?)?,
            };
            let listed = page["tools"].as_array();
            for tool in listed.context("its answer to tools/list has no list of `tools`")? {
                if tools.len() <= MAX_TOOLS && !tools.contains(tool) {
                    tools.push(tool.clone());
                }
            }
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            if cursor.is_none() && tools.len() <= MAX_TOOLS {
                return Ok(tools);
            }
        }
        tools.truncate(MAX_TOOLS);
        warn(&format!(
            "its list of tools goes round in a circle, or past {MAX_PAGES} pages or {MAX_TOOLS} \
             tools. The first {} are used.",
            tools.len()
        ));
        Ok(tools)
    }

    async fn ask<T>(
        &self,
        request: impl Future<Output = Result<T, ServiceError>>,
    ) -> Result<T, ServiceError> {
        let answer = watched(request, self.process.as_ref()).await;
        let answer = answer.unwrap_or(Err(ServiceError::TransportClosed));
        if let Err(ServiceError::TransportClosed | ServiceError::TransportSend(_)) = answer {
            self.has_failed.set(true);
        }
        answer
    }
}

/// Starts the program or the first request.
fn begin(
    recipe: &Recipe,
    opening: Opening,
    has_new_tools: &Arc<AtomicBool>,
) -> Result<(AbortOnDropHandle<Opened>, Option<Process>)> {
    let _in_the_background = background()?.enter();
    Ok(match &recipe.settings.address {
        Address::Program(program) => {
            let (process, pipes) = Process::start(program, &recipe.workspace)?;
            (serve(Tap::new(pipes, recipe, has_new_tools), opening), Some(process))
        }
        Address::Url { url, headers } => {
            let transport = http::transport(url, headers)?;
            (serve(Tap::new(transport, recipe, has_new_tools), opening), None)
        }
    })
}

fn serve(
    transport: impl Transport<RoleClient> + 'static,
    opening: Opening,
) -> AbortOnDropHandle<Opened> {
    // No capabilities: a server can't use our model, see our folders or question our user.
    let us = Implementation::new("agent-course", env!("CARGO_PKG_VERSION"));
    let us = ClientConfig::new(Default::default(), us)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    AbortOnDropHandle::new(tokio::spawn(serve_client_with_lifecycle(us, transport, opening)))
}

/// rmcp probes with `server/discover`, and turns to `initialize` after an error or 10 s of silence.
/// That misjudges two kinds of server, which are started again and greeted in their own way.
fn second_try(first: &Opening, error: &ClientInitializeError) -> Option<Opening> {
    let Opening::Auto { preferred_versions, .. } = first else { return None };
    match error {
        // A new server that was slow to start: it has seen the probe, and holds us to it.
        ClientInitializeError::JsonRpcError(error) => {
            let preferred_versions = preferred_versions.clone();
            let is_new = error.code == ErrorCode::UNSUPPORTED_PROTOCOL_VERSION;
            is_new.then_some(Opening::Discover { preferred_versions })
        }
        ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
            let has_ended = matches!(**fallback, ClientInitializeError::ConnectionClosed(_));
            has_ended.then_some(Opening::Initialize)
        }
        ClientInitializeError::NoCompatibleProtocolVersion { server_supported, .. } => {
            let is_old = |it| ProtocolVersion::KNOWN_VERSIONS.contains(it);
            server_supported.iter().any(is_old).then_some(Opening::Initialize)
        }
        // An old server that exits at the probe, or answers it with nonsense.
        _ => Some(Opening::Initialize),
    }
}

/// `None` if the program ends first. Its pipe need not close, since its own child may hold that.
async fn watched<T>(work: impl Future<Output = T>, process: Option<&Process>) -> Option<T> {
    let Some(process) = process else { return Some(work.await) };
    tokio::select! {
        biased;
        done = work => Some(done),
        () = process.ended() => None,
    }
}

async fn explain(error: Error, process: Option<&Process>) -> Error {
    match process {
        Some(process) => process.explain(error).await,
        None => error,
    }
}
