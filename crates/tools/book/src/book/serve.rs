//! Serves the built book on loopback. Its files are read once, so no address can reach any other.

use anyhow::{Context, Result};
use axum::Router;
use axum::body::Bytes;
use axum::http::{StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use checkout::repo;
use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;

pub fn listen(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).with_context(|| {
        format!("cannot listen on port {port}. Stop the server that is there, or give --port")
    })
}

#[tokio::main(flavor = "current_thread")]
pub async fn run(listener: TcpListener, site: &Path) -> Result<()> {
    let mut files = HashMap::new();
    for name in repo::files(site) {
        files.insert(
            format!("/{name}"),
            Bytes::from(std::fs::read(site.join(name))?),
        );
    }
    let files = Arc::new(files);
    let routes = Router::new().fallback(get(async move |uri: Uri| respond(&files, uri.path())));
    repo::print(&format!(
        "Or open http://{}/. Ctrl-C stops it.",
        listener.local_addr()?
    ));
    listener.set_nonblocking(true)?;
    Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await?)
}

fn respond(files: &HashMap<String, Bytes>, path: &str) -> Response {
    let path = if path.ends_with('/') {
        format!("{path}index.html")
    } else {
        path.to_owned()
    };
    if let Some(content) = files.get(&path) {
        let kind = mime_guess::from_path(&path).first_or_octet_stream();
        return ([(header::CONTENT_TYPE, kind.to_string())], content.clone()).into_response();
    }
    if files.contains_key(&format!("{path}/index.html")) {
        return axum::response::Redirect::to(&format!("{path}/")).into_response();
    }
    (
        StatusCode::NOT_FOUND,
        "The book has no such page. It starts at /",
    )
        .into_response()
}
