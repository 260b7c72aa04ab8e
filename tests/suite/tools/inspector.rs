//! The inspector's server, and its guards.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use tonegraph::inspect::Inspector;

use crate::support::*;

/// The status and the body. `headers` ends with a line break, and `Host` defaults to the address.
pub fn request(method: &str, url: &str, headers: &str, body: &str) -> (u16, String) {
    let (address, path) = url.strip_prefix("http://").unwrap().split_once('/').unwrap();
    let host = if headers.contains("Host:") { String::new() } else { format!("Host: {address}\r\n") };
    let mut socket = TcpStream::connect(address).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(120))).unwrap();
    let head = format!("{method} /{path} HTTP/1.1\r\n{host}{headers}TE: identity\r\nContent-Length: {}", body.len());
    socket.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).unwrap();
    let mut reader = BufReader::new(socket);
    let head: Vec<_> =
        reader.by_ref().lines().map(|line| line.unwrap().to_lowercase()).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = String::new();
    reader.take(length.unwrap()).read_to_string(&mut body).unwrap();
    (head[0][9..12].parse().unwrap(), body)
}

#[test]
fn it_needs_its_token_and_its_own_host_and_origin() {
    let engine = offline(stereo());
    let inspectors = [(); 2].map(|()| Inspector::start(&engine, 0).unwrap());
    let [url, other] = inspectors.each_ref().map(Inspector::url);
    let (origin, token) = url.trim_end_matches('/').rsplit_once('/').unwrap();
    assert!(origin.starts_with("http://127.0.0.1:") && token.len() == 32 && !other.contains(token));
    let mute = |url: &str, headers: &str| request("POST", &format!("{url}console"), headers, "mute sfx").0;
    for path in ["/", "//", &format!("/{}/", &token[..31]), &format!("/{token}0/")] {
        assert_eq!(mute(&format!("{origin}{path}"), ""), 403, "{path}");
    }
    for header in ["Host: example.invalid\r\n", "Origin: http://example.invalid\r\n", "Origin: null\r\n"] {
        assert_eq!(mute(&url, header), 403, "{header}");
    }
    let is_muted = || engine.inspect().buses.iter().any(|bus| bus.is_muted);
    assert!(!is_muted());
    assert_eq!(mute(&url, &format!("Origin: {origin}\r\n")), 200);
    assert!(is_muted());
}

#[test]
fn it_reads_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let mut engine = offline(stereo());
    let path = folder.path().join("private.wav");
    std::fs::write(&path, wav_bytes(&clip(noise(100, 1)))).unwrap();
    let inspector = Inspector::start(&engine, 0).unwrap();
    let line = format!("add leak clip clip={}", path.display());
    let (status, answer) = request("POST", &format!("{}console", inspector.url()), "", &line);
    assert!(status == 400 && !engine.graph().contains("leak"), "{answer}");
    assert_eq!(request("GET", &format!("{}../Cargo.toml", inspector.url()), "", "").0, 404);
    engine.console(&line).expect("the game's own console may");
}

#[test]
fn a_stalled_client_holds_up_neither_the_engine_nor_other_clients() {
    let mut engine = offline(stereo());
    let inspector = Inspector::start(&engine, 0).unwrap();
    let url = inspector.url();
    let (address, path) = url["http://".len()..].split_once('/').unwrap();
    let mut stalled = TcpStream::connect(address).unwrap();
    write!(stalled, "POST /{path}console HTTP/1.1\r\nHost: {address}\r\nContent-Length: 4000\r\n\r\nmu").unwrap();
    run(&mut engine, "add hum sine; connect hum bus/ui");
    hear(&mut engine, 1.0);
    let state: serde_json::Value = serde_json::from_str(&request("GET", &format!("{url}state"), "", "").1).unwrap();
    let hum = state["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "hum").unwrap();
    assert!(hum["cpu"].as_f64().unwrap() > 0.0);
    drop(engine);
    assert_eq!(request("GET", &format!("{url}state"), "", "").0, 410);
}
