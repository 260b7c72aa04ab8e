//! Takes requests, from the page alone.
//!
//! It listens on the loopback address, and every path starts with a random token. Checking `Host` defeats DNS
//! rebinding, and checking `Origin` keeps other pages out.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tiny_http::{Method, StatusCode};

use super::page;
use crate::Error;
use crate::threads::{ThreadRole, Threads};

const LONGEST_BODY: u64 = 4096;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; frame-ancestors 'none'";
/// All that a GET can ask for, besides the page's files. None of it changes anything.
const VIEWS: [&str; 2] = ["state", "graph.svg"];

/// One that has been admitted.
pub(super) struct Request {
    /// It starts below the token.
    pub path: String,
    pub body: String,
}

impl Request {
    /// An empty body counts as `null`.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let body = if self.body.is_empty() { "null" } else { &self.body };
        serde_json::from_str(body).map_err(|error| Error::Invalid(error.to_string()))
    }
}

pub(super) struct Reply {
    status: u16,
    media_type: &'static str,
    body: String,
}

impl Reply {
    pub fn new(media_type: &'static str, body: impl Into<String>) -> Self {
        Self { status: 200, media_type, body: body.into() }
    }

    pub fn text(body: impl Into<String>) -> Self {
        Self::new("text/plain", body)
    }

    pub fn json(value: &impl Serialize) -> Self {
        Self::new("application/json", serde_json::to_string(value).unwrap_or_default())
    }

    pub fn refusal(status: u16, cause: impl Into<String>) -> Self {
        Self { status, ..Self::text(cause) }
    }

    /// When a browser opens several connections at once, `tiny_http` may leave one unread until another closes.
    /// So none is kept alive, which its own responses can't say.
    fn send(self, mut client: impl Write) -> io::Result<()> {
        let Self { status, media_type, body } = self;
        let reason = StatusCode(status).default_reason_phrase();
        let length = body.len();
        write!(
            client,
            "HTTP/1.1 {status} {reason}\r\n\
             Connection: close\r\n\
             Content-Length: {length}\r\n\
             Content-Type: {media_type}; charset=utf-8\r\n\
             Content-Security-Policy: {POLICY}\r\n\
             X-Content-Type-Options: nosniff\r\n\
             Referrer-Policy: same-origin\r\n\
             Cache-Control: no-store\r\n\r\n{body}"
        )?;
        client.flush()
    }
}

/// It stops listening when it is dropped.
pub(super) struct Server {
    listener: Arc<tiny_http::Server>,
    gate: Arc<Gate>,
}

struct Gate {
    address: SocketAddr,
    token: String,
}

impl Server {
    pub fn start(
        port: u16,
        threads: &Threads,
        answer: impl Fn(&Request) -> Result<Reply, Error> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let fault = |cause: &dyn std::fmt::Display| {
            Error::Invalid(format!("the inspector can't start on port {port}: {cause}"))
        };
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| fault(&error))?;
        let listener = Arc::new(tiny_http::Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| fault(&error))?);
        let address = listener.server_addr().to_ip().ok_or_else(|| fault(&"it has no address"))?;
        let gate = Arc::new(Gate { address, token: format!("{:032x}", u128::from_le_bytes(secret)) });
        let server = Self { listener: listener.clone(), gate: gate.clone() };

        let site = Arc::new(move |request| gate.serve(request, &answer));
        let own_threads = threads.clone();
        let listen = move || {
            // A thread for each request, so that a client that stalls holds up no other.
            for request in listener.incoming_requests() {
                let site = site.clone();
                let _ = own_threads.spawn(ThreadRole::Inspector, move || site(request));
            }
        };
        threads.spawn(ThreadRole::Inspector, listen).map_err(|error| fault(&error))?;
        Ok(server)
    }

    pub fn address(&self) -> SocketAddr {
        self.gate.address
    }

    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.gate.address, self.gate.token)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.listener.unblock();
    }
}

impl Gate {
    fn serve(&self, mut request: tiny_http::Request, answer: &dyn Fn(&Request) -> Result<Reply, Error>) {
        let reply = self.reply(&mut request, answer);
        // The page may have been closed.
        let _ = reply.send(request.into_writer());
    }

    fn reply(&self, request: &mut tiny_http::Request, answer: &dyn Fn(&Request) -> Result<Reply, Error>) -> Reply {
        let Some(path) = self.admit(request) else {
            return Reply::refusal(403, "open the address that the inspector gave");
        };
        if *request.method() != Method::Post && !VIEWS.contains(&&*path) {
            return page::file(&path).unwrap_or_else(|| Reply::refusal(404, "there is no such page"));
        }
        let mut body = String::new();
        let is_text = request.as_reader().take(LONGEST_BODY + 1).read_to_string(&mut body).is_ok();
        if !is_text || body.len() as u64 > LONGEST_BODY {
            return Reply::refusal(400, format!("a command is UTF-8 text of up to {LONGEST_BODY} bytes"));
        }
        answer(&Request { path, body }).unwrap_or_else(|error| match error {
            Error::EngineDropped => Reply::refusal(410, "the engine has gone"),
            _ => Reply::refusal(400, error.to_string()),
        })
    }

    /// The path below the token, if the request may have it.
    fn admit(&self, request: &tiny_http::Request) -> Option<String> {
        let header = |name: &'static str| {
            request.headers().iter().find(|header| header.field.equiv(name)).map(|header| header.value.as_str())
        };
        let hosts = [self.address.to_string(), format!("localhost:{}", self.address.port())];
        let host = header("Host").filter(|host| hosts.iter().any(|own| own == host))?;
        let is_own = header("Origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
        let (token, path) = request.url().strip_prefix('/')?.split_once('/')?;
        // Without stopping at the first difference, so that the time gives nothing away.
        let difference = token
            .bytes()
            .zip(self.token.bytes())
            .fold(token.len() ^ self.token.len(), |sum, (a, b)| sum | usize::from(a ^ b));
        (is_own && difference == 0).then(|| path.into())
    }
}
