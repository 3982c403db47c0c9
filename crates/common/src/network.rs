//! Connections to a server that the user has named, and why a connection to any has failed.

use std::time::Duration;
use url::{Host, Url};

/// Some services, such as Discord, refuse a request that does not say which program sends it.
const USER_AGENT: &str = concat!("agent-course/", env!("CARGO_PKG_VERSION"));

/// For a client that will talk only to the server at `url`.
pub fn client_for(url: &Url) -> reqwest::ClientBuilder {
    let mut builder =
        reqwest::Client::builder().user_agent(USER_AGENT).connect_timeout(Duration::from_secs(15));
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]); // loading the system's would only slow the start
    }
    if is_local(url) {
        builder = builder.no_proxy();
    }
    builder
}

pub fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// The innermost error is the one that says what happened.
pub fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

pub fn certificate_cure(cause: &str) -> Option<&'static str> {
    let cure = "If your network or this server has its own certificate authority, set \
                SSL_CERT_FILE to a PEM file that holds it";
    cause.to_lowercase().contains("certificate").then_some(cure)
}
