//! The provider's own checks can fail.

use std::io::{Read, Write};
use std::net::TcpStream;
use testkit::{Provider, say};

#[test]
#[should_panic(expected = "1 of the scripted replies were never asked for")]
fn an_unused_reply_fails_the_test() {
    Provider::start().script([say("unused")]);
}

#[test]
#[should_panic(expected = "the provider refused")]
fn a_refused_request_fails_the_test() {
    let provider = Provider::start();
    let url = provider.url();
    let address = url.trim_start_matches("http://").trim_end_matches("/v1");
    let mut socket = TcpStream::connect(address).unwrap();
    socket
        .write_all(b"POST /v1/chat/completions HTTP/1.1\r\ncontent-length: 2\r\n\r\n{}")
        .unwrap();
    socket.read_exact(&mut [0]).unwrap();
}
