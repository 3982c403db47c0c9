//! An HTTP server on loopback. It is hand-made because tests need it to misbehave.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct HttpRequest {
    pub method: String,
    pub path: String,
    /// Names in lower case.
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

/// One field of a form that uploads a file.
pub struct FormPart {
    /// It is empty unless the field is a file.
    pub file_name: String,
    pub bytes: Vec<u8>,
}

impl HttpRequest {
    /// `None` unless the body is a well-formed `multipart/form-data` that has this field.
    pub fn form_part(&self, field: &str) -> Option<FormPart> {
        let boundary = self
            .header("content-type")?
            .strip_prefix("multipart/form-data; boundary=")?;
        let pattern = format!(
            r#"--{boundary}\r\nContent-Disposition: form-data; name="{}"(?:; filename="([^"\r\n]+)"\r\nContent-Type: \S+)?\r\n\r\n((?s-u:.*?))\r\n--{boundary}"#,
            regex::escape(field)
        );
        let found = regex::bytes::Regex::new(&pattern)
            .ok()?
            .captures(&self.body)?;
        let file_name = found
            .get(1)
            .map_or("".into(), |name| String::from_utf8_lossy(name.as_bytes()));
        let is_whole = self
            .body
            .ends_with(format!("--{boundary}--\r\n").as_bytes());
        is_whole.then(|| FormPart {
            file_name: file_name.into(),
            bytes: found[2].into(),
        })
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(it, _)| it == name)
            .map(|(_, value)| value.as_str())
    }
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    /// Sends the body but never ends it.
    pub stalls: bool,
}

impl Response {
    pub fn new(status: u16, content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let response = Self {
            status,
            headers: Vec::new(),
            body: body.into(),
            stalls: false,
        };
        response.header("content-type", content_type)
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn stalling(self) -> Self {
        Self {
            stalls: true,
            ..self
        }
    }
}

pub struct Server {
    pub address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(handler: impl Fn(HttpRequest) -> Response + Send + Sync + 'static) -> Self {
        Self::listen(move |stream| serve(stream, &handler))
    }

    /// Gives each connection to `handler`, on a thread of its own.
    pub fn listen(handler: impl Fn(TcpStream) -> io::Result<()> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
        let server = Self {
            address: listener.local_addr().unwrap(),
            stopped: Arc::default(),
        };
        let handler = Arc::new(handler);
        let stopped = server.stopped.clone();
        std::thread::spawn(move || {
            for stream in listener
                .incoming()
                .flatten()
                .take_while(|_| !stopped.load(Ordering::SeqCst))
            {
                let handler = handler.clone();
                std::thread::spawn(move || stream.set_nodelay(true).and_then(|()| handler(stream)));
            }
        });
        server
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        _ = TcpStream::connect(self.address); // wakes the listener
    }
}

pub(crate) fn serve(
    stream: impl Read + Write,
    handler: &dyn Fn(HttpRequest) -> Response,
) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    while let Some(request) = read_request(&mut reader)? {
        let Response {
            status,
            headers,
            body,
            stalls,
        } = handler(request);
        let mut head = format!("HTTP/1.1 {status} Status\r\n");
        head.extend(
            headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n")),
        );
        if !stalls {
            head += &format!("content-length: {}\r\n", body.len());
        }
        reader
            .get_mut()
            .write_all(&[head.as_bytes(), b"\r\n", &body].concat())?;
    }
    Ok(())
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Option<HttpRequest>> {
    let head = reader
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty());
    let head: Vec<String> = head.collect();
    let mut words = head
        .iter()
        .take(1)
        .flat_map(|line| line.split(' ').map(str::to_owned));
    let (Some(method), Some(path)) = (words.next(), words.next()) else {
        return Ok(None);
    };
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let headers = headers
        .map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        .collect();
    let mut request = HttpRequest {
        method,
        path,
        headers,
        body: Vec::new(),
    };
    let length = request
        .header("content-length")
        .and_then(|it| it.parse().ok())
        .unwrap_or(0);
    reader.take(length).read_to_end(&mut request.body)?;
    Ok(Some(request))
}
