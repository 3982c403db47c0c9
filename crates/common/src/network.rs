//! Why a connection failed, whether to a model or to a web page.

/// The innermost error is the one that says what happened.
pub fn cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| error.to_string(), cause)
}

pub fn certificate_cure(cause: &str) -> Option<&'static str> {
    let cure = "If your network or this server has its own certificate authority, set \
                SSL_CERT_FILE to a PEM file that holds it";
    cause.to_lowercase().contains("certificate").then_some(cure)
}
