//! One run of a server: agreeing on a version, listing its tools, calling them, and taking leave.

use crate::entry::Address;
use crate::hiding::redact_all;
use crate::process::Process;
use crate::recipe::Recipe;
use crate::tap::{Noticed, Tap};
use crate::threads::background;
use crate::{failure, http};
use anyhow::{Context, Error, Result, anyhow};
use network::json::weight;
use rmcp::model::{CallToolRequestParams, ClientConfig, ClientRequest, ErrorCode, Implementation};
use rmcp::model::{ListToolsRequest, PaginatedRequestParams, ProtocolVersion, ServerResult};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode as Opening, RunningService};
use rmcp::service::{RoleClient, ServiceError, serve_client_with_lifecycle};
use rmcp::transport::Transport;
use serde_json::Value;
use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

const MAX_PAGES: usize = 100;
const MAX_TOOLS: usize = 1000;
/// Of all pages together.
const MAX_LIST_BYTES: usize = 16 << 20;
/// How long a server that has left a call unanswered gets to show that it is alive.
const SIGN_OF_LIFE: Duration = Duration::from_secs(5);
/// How long a server has to act on our goodbye.
const GOODBYE: Duration = Duration::from_secs(1);

type Service = RunningService<RoleClient, ClientConfig>;
type Opened = Result<Service, ClientInitializeError>;

pub struct Link {
    service: Service,
    process: Option<Process>,
    noticed: Arc<Noticed>,
    has_failed: Cell<bool>,
    /// Whether a call has timed out or been interrupted since the server was last known to be well.
    is_in_doubt: Cell<bool>,
    timeouts_in_a_row: Cell<usize>,
}

/// Sets the flag when it is dropped, as it is with an interrupted call.
struct SetOnDrop<'a>(&'a Cell<bool>);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.set(true);
    }
}

impl Link {
    pub async fn open(recipe: &Recipe, warn: &dyn Fn(&str)) -> Result<(Self, Vec<Value>)> {
        let time = recipe.settings.start_time;
        let deadline = Instant::now() + time;
        let noticed = Arc::<Noticed>::default();
        let slow = || {
            let seconds = time.as_secs();
            anyhow!("it was not ready after {seconds} s. If it needs longer, raise `startSeconds`")
        };
        let preferred_versions = vec![ProtocolVersion::LATEST];
        let mut opening = Opening::Auto {
            preferred_versions,
            legacy_version: None,
        };
        let link = loop {
            let (opened, process) = begin(recipe, opening.clone(), &noticed)?;
            let error = match timeout_at(deadline, watched(opened, process.as_ref())).await {
                Ok(Some(opened)) => match opened? {
                    Ok(service) => {
                        break Self {
                            service,
                            process,
                            noticed,
                            has_failed: Cell::new(false),
                            is_in_doubt: Cell::new(false),
                            timeouts_in_a_row: Cell::new(0),
                        };
                    }
                    Err(error) => error,
                },
                Ok(None) => ClientInitializeError::ConnectionClosed(String::new()),
                Err(_) => return Err(explain(slow(), process.as_ref(), &noticed).await),
            };
            match second_try(&opening, &error) {
                Some(next) => opening = next,
                None => {
                    return Err(
                        explain(failure::at_start(error), process.as_ref(), &noticed).await,
                    );
                }
            }
        };
        let listing = timeout_at(deadline, link.list_tools(warn)).await;
        let tools = match listing.unwrap_or_else(|_| Err(slow())) {
            Ok(tools) => tools,
            Err(error) => return Err(explain(error, link.process.as_ref(), &link.noticed).await),
        };
        // Some servers announce their very first list.
        link.noticed.has_new_tools.store(false, Ordering::Relaxed);
        link.process
            .iter()
            .filter_map(Process::noise)
            .for_each(|noise| warn(&noise));
        Ok((link, tools))
    }

    pub async fn call(&self, tool: &str, arguments: Value, time: Duration) -> Result<Value> {
        let mut call = CallToolRequestParams::new(tool.to_owned());
        call.arguments = serde_json::from_value(arguments).ok();
        let doubt = SetOnDrop(&self.is_in_doubt);
        let answer = tokio::time::timeout(time, self.ask(self.service.call_tool(call))).await;
        if answer.is_ok() {
            std::mem::forget(doubt);
            self.timeouts_in_a_row.set(0);
        } else {
            self.timeouts_in_a_row.update(|count| count + 1);
        }
        let error = match answer {
            Ok(Ok(result)) => {
                let mut result = serde_json::to_value(result)?;
                redact_all(&mut result);
                return Ok(result);
            }
            Ok(Err(refusal @ ServiceError::McpError(_))) => return Err(failure::later(refusal)),
            Ok(Err(error)) => failure::later(error),
            Err(_) => anyhow!(
                "the call was cancelled after {} s, and may have partly run. If the server has hung, \
                 the next call starts it afresh. The user can raise `callSeconds`",
                time.as_secs()
            ),
        };
        Err(explain(error, self.process.as_ref(), &self.noticed).await)
    }

    /// A call with no answer may only have been slow, and a restart would lose what the server has in
    /// its memory. So we first ask it for something quick. Some answer that while all calls hang.
    pub async fn has_hung(&self, call_time: Duration) -> bool {
        if self.timeouts_in_a_row.get() >= 2 {
            return true;
        }
        if self.is_in_doubt.get() {
            let answer = tokio::time::timeout(SIGN_OF_LIFE.min(call_time), self.page(None)).await;
            self.is_in_doubt.set(answer.is_err());
        }
        self.is_in_doubt.get()
    }

    pub fn version(&self) -> String {
        self.service
            .peer_info()
            .map(|it| it.protocol_version.to_string())
            .unwrap_or_default()
    }

    pub fn has_new_tools(&self) -> bool {
        self.noticed.has_new_tools.load(Ordering::Relaxed)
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
        self.process
            .into_iter()
            .for_each(|process| process.stop(GOODBYE));
    }

    /// Not rmcp's own listing, to which one malformed tool spoils a page and an endless list all.
    async fn list_tools(&self, warn: &dyn Fn(&str)) -> Result<Vec<Value>> {
        let mut tools = Vec::new();
        let mut cursor = None;
        let mut cursors = HashSet::new();
        let mut bytes = 0;
        while cursors.len() < MAX_PAGES
            && tools.len() <= MAX_TOOLS
            && bytes <= MAX_LIST_BYTES
            && cursors.insert(cursor.clone())
        {
            let mut page = match self.page(cursor).await {
                // A server may have only prompts or resources.
                Err(ServiceError::McpError(it)) if it.code == ErrorCode::METHOD_NOT_FOUND => {
                    return Ok(tools);
                }
                page => serde_json::to_value(page.map_err(failure::later)?)?,
            };
            bytes += weight(&page);
            cursor = page["nextCursor"].as_str().map(str::to_owned);
            redact_all(&mut page);
            let listed = page["tools"].as_array();
            for tool in listed.context("its answer to tools/list has no list of `tools`")? {
                if tools.len() <= MAX_TOOLS && !tools.contains(tool) {
                    tools.push(tool.clone());
                }
            }
            if cursor.is_none() && tools.len() <= MAX_TOOLS {
                return Ok(tools);
            }
        }
        tools.truncate(MAX_TOOLS);
        warn(&format!(
            "its list of tools goes round in a circle, or past {MAX_PAGES} pages, {MAX_TOOLS} tools \
             or 16 MiB. The first {} are used.",
            tools.len()
        ));
        Ok(tools)
    }

    async fn page(&self, cursor: Option<String>) -> Result<ServerResult, ServiceError> {
        let page = PaginatedRequestParams::default().with_cursor(cursor);
        let request = ClientRequest::ListToolsRequest(ListToolsRequest::with_param(page));
        self.ask(self.service.send_request(request)).await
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
    noticed: &Arc<Noticed>,
) -> Result<(AbortOnDropHandle<Opened>, Option<Process>)> {
    let _in_the_background = background()?.enter();
    Ok(match &recipe.settings.address {
        Address::Program(program) => {
            let (process, pipes) = Process::start(program, &recipe.workspace)?;
            (
                serve(Tap::new(pipes, recipe, noticed), opening),
                Some(process),
            )
        }
        Address::Url { url, headers } => {
            let transport = http::transport(url, headers)?;
            (serve(Tap::new(transport, recipe, noticed), opening), None)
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
    AbortOnDropHandle::new(tokio::spawn(serve_client_with_lifecycle(
        us, transport, opening,
    )))
}

/// rmcp probes with `server/discover`, and turns to `initialize` after an error or 10 s of silence.
/// That misjudges two kinds of server, which are started again and greeted in their own way.
fn second_try(first: &Opening, error: &ClientInitializeError) -> Option<Opening> {
    let Opening::Auto {
        preferred_versions, ..
    } = first
    else {
        return None;
    };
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
        ClientInitializeError::NoCompatibleProtocolVersion {
            server_supported, ..
        } => {
            let is_old = |it| ProtocolVersion::KNOWN_VERSIONS.contains(it);
            server_supported
                .iter()
                .any(is_old)
                .then_some(Opening::Initialize)
        }
        // An old server that exits at the probe, or answers it with nonsense.
        _ => Some(Opening::Initialize),
    }
}

/// `None` if the program ends first. Its pipe need not close, since its own child may hold that.
async fn watched<T>(work: impl Future<Output = T>, process: Option<&Process>) -> Option<T> {
    let Some(process) = process else {
        return Some(work.await);
    };
    tokio::select! {
        biased;
        done = work => Some(done),
        () = process.ended() => None,
    }
}

async fn explain(error: Error, process: Option<&Process>, noticed: &Noticed) -> Error {
    let error = noticed.flood.get().map_or(error, |why| anyhow!("{why}"));
    match process {
        Some(process) => process.explain(error).await,
        None => error,
    }
}
