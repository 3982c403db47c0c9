//! Connections to a server that the user has named, and why a connection to any has failed.

use reqwest::ClientBuilder;
use rustls_platform_verifier::BuilderVerifierExt;
use std::time::Duration;
use url::{Host, Url};

/// Some services, such as Discord, refuse a request that does not say which program sends it.
const USER_AGENT: &str = concat!("agent-course/", env!("CARGO_PKG_VERSION"));
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// For a client that will talk only to the server at `url`, which the user has named.
pub fn client_for(url: &Url) -> Result<ClientBuilder, rustls::Error> {
    let builder = builder_for(url)?
        .user_agent(USER_AGENT)
        .connect_timeout(CONNECT_TIMEOUT);
    Ok(if is_local(url) {
        builder.no_proxy()
    } else {
        builder
    })
}

/// A client that trusts the certificates that this computer does, a company's own included.
pub fn builder_for(url: &Url) -> Result<ClientBuilder, rustls::Error> {
    let builder = reqwest::Client::builder().tls_built_in_root_certs(false);
    if url.scheme() == "http" {
        return Ok(builder); // loading the certificates would only slow the start
    }
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds in seconds"
    )]
    let ciphers = rustls::crypto::ring::default_provider();
    let tls = rustls::ClientConfig::builder_with_provider(ciphers.into());
    let tls = tls
        .with_safe_default_protocol_versions()?
        .with_platform_verifier()?;
    Ok(builder.use_preconfigured_tls(tls.with_no_client_auth()))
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
    // Only on Linux does the verifier read that variable.
    let cure = if cfg!(any(windows, target_os = "macos")) {
        "If your network or this server has its own certificate authority, add it to the \
         certificates that this system trusts"
    } else {
        "If your network or this server has its own certificate authority, set SSL_CERT_FILE to a \
         PEM file that holds it"
    };
    cause.to_lowercase().contains("certificate").then_some(cure)
}
