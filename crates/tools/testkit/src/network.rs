//! What can stand between an agent and its server. All of it is on loopback.

use crate::server::serve;
use crate::{HttpRequest, Response, Server};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

/// An HTTPS server for `localhost`, and the certificate of the authority that vouches for it.
pub fn tls_server(
    handler: impl Fn(HttpRequest) -> Response + Send + Sync + 'static,
) -> (Server, String) {
    let mut authority = rcgen::CertificateParams::default();
    authority.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    authority
        .distinguished_name
        .push(rcgen::DnType::CommonName, "Test authority");
    let authority =
        rcgen::CertifiedIssuer::self_signed(authority, rcgen::KeyPair::generate().unwrap())
            .unwrap();
    let key = rcgen::KeyPair::generate().unwrap();
    let names = rcgen::CertificateParams::new(["localhost".into(), "127.0.0.1".into()]).unwrap();
    let chain = vec![names.signed_by(&key, &authority).unwrap().into()];
    let key = PrivateKeyDer::Pkcs8(key.serialize_der().into());
    #[expect(deprecated, reason = "the agents use ring too")]
    let ciphers = rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(ciphers.into());
    let config = config.with_safe_default_protocol_versions().unwrap();
    let config = config.with_no_client_auth().with_single_cert(chain, key);
    let config = Arc::new(config.unwrap());
    let server = Server::listen(move |stream| {
        let connection = ServerConnection::new(config.clone()).map_err(io::Error::other)?;
        serve(StreamOwned::new(connection, stream), &handler)
    });
    (server, authority.pem())
}

/// A SOCKS5 proxy that plays the server called `host` itself, and hangs up when asked for another.
pub fn socks_proxy(
    host: &'static str,
    handler: impl Fn(HttpRequest) -> Response + Send + Sync + 'static,
) -> Server {
    Server::listen(move |mut stream| {
        let methods = take(&stream, 2)?[1];
        take(&stream, methods)?;
        stream.write_all(&[5, 0])?; // no password
        let [5, 1, 0, 3, length] = take(&stream, 5)?[..] else {
            return Ok(());
        }; // connect, by name
        if take(&stream, length)? != host.as_bytes() {
            return Ok(());
        }
        take(&stream, 2)?; // the port
        stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?; // connected
        serve(stream, &handler)
    })
}

/// `response`, compressed whether or not the client asked for that.
pub fn gzipped(response: Response) -> Response {
    let mut body = Vec::new();
    flate2::read::GzEncoder::new(&response.body[..], flate2::Compression::fast())
        .read_to_end(&mut body)
        .unwrap();
    Response { body, ..response }.header("content-encoding", "gzip")
}

fn take(mut stream: &TcpStream, length: u8) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length.into()];
    stream.read_exact(&mut bytes).map(|()| bytes)
}
