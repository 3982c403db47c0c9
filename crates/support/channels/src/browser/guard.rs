//! Who gets in. Whoever does can run commands as the user, and loopback alone keeps out neither the
//! machine's other users nor the other sites that are open in the user's browser.

use axum::http::{HeaderMap, StatusCode, Uri, header};
use subtle::ConstantTimeEq;

/// A status, and a sentence for whoever gets it.
pub type Refusal = (StatusCode, String);

pub fn check(uri: &Uri, headers: &HeaderMap, token: &str) -> Result<(), Refusal> {
    // A site can point its own name at 127.0.0.1, but the browser still sends that name here.
    let host = headers
        .get(header::HOST)
        .and_then(|it| it.to_str().ok())
        .unwrap_or_default();
    if !is_loopback(host) {
        let why = "This chat answers only as 127.0.0.1 or localhost.";
        return Err((StatusCode::FORBIDDEN, why.into()));
    }
    // A browser names the site whose script is asking. Other programs name none.
    if headers
        .get(header::ORIGIN)
        .is_some_and(|origin| *origin != format!("http://{host}"))
    {
        return Err((
            StatusCode::FORBIDDEN,
            "This chat answers only its own page.".into(),
        ));
    }
    // Not a cookie, which the browser would also send to every other port of this machine.
    let given = parameter(uri, "token").unwrap_or_default();
    if bool::from(given.as_bytes().ct_ne(token.as_bytes())) {
        let why = "Open the whole link that the gateway printed when it started. It is new at \
            each start.";
        return Err((StatusCode::UNAUTHORIZED, why.into()));
    }
    Ok(())
}

pub fn parameter(uri: &Uri, name: &str) -> Option<String> {
    let mut pairs = url::form_urlencoded::parse(uri.query()?.as_bytes());
    pairs
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into())
}

/// Any port will do: through `ssh -L`, the browser knows us by another.
fn is_loopback(host: &str) -> bool {
    let (name, port) = host.split_once(':').unwrap_or((host, "80"));
    (name == "127.0.0.1" || name.eq_ignore_ascii_case("localhost")) && port.parse::<u16>().is_ok()
}
