//! A web page on a running engine.
//!
//! It listens on the loopback address alone, and every path starts with a random token. Checking `Host` defeats DNS
//! rebinding, and checking `Origin` keeps other pages out. The engine is locked only to copy its state, never to send it.

use std::io::Read;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Weak};

use tiny_http::{Header, Method, Request, Response, Server};

use crate::engine::{Locked, Shared};
use crate::threads::ThreadRole;
use crate::{Engine, Error};

const LONGEST_COMMAND: u64 = 4096;
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self'; frame-ancestors 'none'";
const TEXT: &str = "text/plain";

/// Serves a page that shows and steers an engine, until it is dropped. The engine is [profiled](Engine::set_profiling) meanwhile.
pub struct Inspector {
    server: Arc<Server>,
    site: Arc<Site>,
}

struct Site {
    address: SocketAddr,
    token: String,
    engine: Weak<Shared>,
}

impl Inspector {
    /// Starts on this port of 127.0.0.1, or with 0 on any that is free.
    pub fn start(engine: &Engine, port: u16) -> Result<Self, Error> {
        let fault = |cause: &dyn std::fmt::Display| {
            Error::Invalid(format!("the inspector can't start on port {port}: {cause}"))
        };
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| fault(&error))?;
        let server = Arc::new(Server::http((Ipv4Addr::LOCALHOST, port)).map_err(|error| fault(&error))?);
        let address = server.server_addr().to_ip().ok_or_else(|| fault(&"it has no address"))?;
        let site = Arc::new(Site {
            address,
            token: format!("{:032x}", u128::from_le_bytes(secret)),
            engine: Arc::downgrade(&engine.shared),
        });
        let listener = server.clone();
        let own = site.clone();
        let threads = engine.settings.threads.clone();
        // A thread for each request, so that a client that stalls holds up no other.
        let serve = move |request| {
            let site = own.clone();
            let _ = threads.spawn(ThreadRole::Inspector, move || site.answer(request));
        };
        engine
            .settings
            .threads
            .spawn(ThreadRole::Inspector, move || listener.incoming_requests().for_each(serve))
            .map_err(|error| fault(&error))?;
        engine.lock().controller().set_profiling(true);
        Ok(Self { server, site })
    }

    /// The page's address. Whoever has it can steer the engine.
    pub fn url(&self) -> String {
        format!("http://{}/{}/", self.site.address, self.site.token)
    }
}

impl std::fmt::Debug for Inspector {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Inspector").field("address", &self.site.address).finish_non_exhaustive()
    }
}

impl Drop for Inspector {
    fn drop(&mut self) {
        self.server.unblock();
        self.site.with_core(|core| core.controller().set_profiling(false));
    }
}

impl Site {
    fn with_core<T>(&self, work: impl FnOnce(&mut Locked<'_>) -> T) -> Option<T> {
        let shared = self.engine.upgrade()?;
        Some(work(&mut shared.lock()))
    }

    fn answer(&self, mut request: Request) {
        let (status, kind, body) = self.route(&mut request).unwrap_or((410, TEXT, "the engine has gone".into()));
        let headers = [
            ("Content-Type", &*format!("{kind}; charset=utf-8")),
            ("Content-Security-Policy", POLICY),
            ("X-Content-Type-Options", "nosniff"),
            ("Referrer-Policy", "same-origin"),
            ("Cache-Control", "no-store"),
        ]
        .map(|(name, value)| Header::from_bytes(name, value).ok());
        let response = headers.into_iter().flatten().fold(Response::from_data(body), Response::with_header);
        let _ = request.respond(response.with_status_code(status));
    }

    /// The path below the token, if the request may have it.
    fn admit(&self, request: &Request) -> Option<String> {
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

    fn route(&self, request: &mut Request) -> Option<(u16, &'static str, String)> {
        let Some(path) = self.admit(request) else {
            return Some((403, TEXT, "open the address that the inspector gave".into()));
        };
        Some(match (request.method(), &*path) {
            (Method::Get, "") => (200, "text/html", include_str!("page.html").into()),
            (Method::Get, "page.js") => (200, "text/javascript", include_str!("page.js").into()),
            (Method::Get, "page.css") => (200, "text/css", include_str!("page.css").into()),
            (Method::Get, "state") => (
                200,
                "application/json",
                serde_json::to_string(&self.with_core(|core| core.inspect())?).unwrap_or_default(),
            ),
            (Method::Get, "graph.svg") => {
                (200, "image/svg+xml", self.with_core(|core| core.graph())?.diagram().to_svg())
            }
            (Method::Post, "console") => {
                let mut line = String::new();
                if request.as_reader().take(LONGEST_COMMAND + 1).read_to_string(&mut line).is_err()
                    || line.len() as u64 > LONGEST_COMMAND
                {
                    return Some((400, TEXT, format!("a command is UTF-8 text of up to {LONGEST_COMMAND} bytes")));
                }
                let answer = self.with_core(|core| {
                    core.denies_files = true;
                    core.console(&line)
                })?;
                answer.map_or_else(|error| (400, TEXT, error.to_string()), |answer| (200, TEXT, answer))
            }
            _ => (404, TEXT, "there is no such page".into()),
        })
    }
}
