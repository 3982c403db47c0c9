//! rmcp's errors are written for programmers, and may quote an address with a key in it.

use anyhow::{Error, anyhow};
use network::{cause, certificate_cure};
use rmcp::model::{ErrorData, ProtocolVersion};
use rmcp::service::{ClientInitializeError as AtStart, ServiceError as Later};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError as Http;
use text::one_line;

pub const TOO_LARGE: &str = "it sent a message over the maximum size: 16 MiB, or 250,000 values";
const NOT_MCP: &str = "its answer is not what MCP prescribes. --verbose shows it";
const WANTS_A_TOKEN: &str = "it wants a token, or has refused the one that it got. Signing in \
    with OAuth is not supported. If it takes a token, set \
    \"headers\": {\"Authorization\": \"Bearer ${ITS_TOKEN}\"}";
const CHECK_THE_URL: &str =
    "Check that `url` is its Streamable HTTP address, which often ends in /mcp";

#[derive(Debug, thiserror::Error)]
#[error("it closed the connection")]
pub struct Closed;

pub fn at_start(error: AtStart) -> Error {
    match error {
        AtStart::LegacyFallbackFailed { fallback, .. } => at_start(*fallback),
        AtStart::TransportError { error, .. } => of_transport(&error),
        AtStart::JsonRpcError(error) => refusal(&error),
        AtStart::ConnectionClosed(_) => Closed.into(),
        AtStart::NoCompatibleProtocolVersion {
            server_supported, ..
        } => {
            let list = |all: &[ProtocolVersion]| {
                one_line(
                    &Vec::from_iter(all.iter().map(ProtocolVersion::as_str)).join(", "),
                    100,
                )
            };
            let theirs = list(&server_supported);
            let ours = list(ProtocolVersion::KNOWN_VERSIONS);
            anyhow!("it speaks MCP {theirs}, and we speak {ours}. Use another release of it")
        }
        _ => anyhow!(NOT_MCP),
    }
}

pub fn later(error: Later) -> Error {
    match error {
        // This one is rmcp's own refusal, and not the server's.
        Later::McpError(error) if error.message.contains("support elicitation") => {
            anyhow!("it wants to put a question to the user, which is not supported")
        }
        Later::McpError(error) => refusal(&error),
        Later::TransportSend(error) => of_transport(&error),
        Later::TransportClosed => Closed.into(),
        Later::UnexpectedResponse | Later::ResponseDecode { .. } => anyhow!(NOT_MCP),
        Later::InputRequiredRoundsExceeded { .. } => {
            anyhow!("it keeps asking us to call again")
        }
        other => anyhow!(one_line(&other.to_string(), 300)),
    }
}

fn refusal(error: &ErrorData) -> Error {
    if error.message == TOO_LARGE {
        return anyhow!(TOO_LARGE); // this one is ours
    }
    let mut data = error.data.clone();
    data.iter_mut().for_each(crate::hiding::redact_all);
    let data = data
        .filter(|data| data != "")
        .map(|data| format!(" {data}"));
    let text = format!("{}{}", error.message, data.unwrap_or_default());
    anyhow!(
        "it answered with error {}: {}",
        error.code.0,
        one_line(&text, 2000)
    )
}

fn of_transport(error: &DynamicTransportError) -> Error {
    let Some(error) = error.error.downcast_ref::<Http<reqwest::Error>>() else {
        return Closed.into(); // a pipe
    };
    match error {
        Http::SessionExpired => anyhow!("it has ended our session, and then a new one too"),
        Http::Io(error) => anyhow!("{error}"),
        Http::UnexpectedServerResponse(text) => {
            match text.starts_with("HTTP 401") || text.starts_with("HTTP 403") {
                true => anyhow!(WANTS_A_TOKEN),
                false => anyhow!("it answered: {}. {CHECK_THE_URL}", one_line(text, 200)),
            }
        }
        Http::UnexpectedContentType(_) => anyhow!("it answered with no MCP. {CHECK_THE_URL}"),
        Http::Client(error) => {
            let cause = cause(error);
            let cure =
                certificate_cure(&cause).unwrap_or("Check that it is running, and its `url`");
            anyhow!("it can't be reached: {}. {cure}", one_line(&cause, 200))
        }
        other => anyhow!(one_line(&other.to_string(), 300)),
    }
}
