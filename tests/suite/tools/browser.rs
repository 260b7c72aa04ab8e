//! The inspector's page, in headless Chromium. `INSPECTOR_SCREENSHOT` names a file for a picture of it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base64::Engine as _;
use serde_json::{Value, json};
use tonegraph::inspect::Inspector;
use tonegraph::{Offline, Scene};

use super::inspector::request;
use crate::support::*;

struct Browser {
    driver: Child,
    url: String,
}

impl Browser {
    fn open(page: &str) -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = driver.expect("`scripts/install chromium` installs it");
        let port = BufReader::new(driver.stdout.as_mut().unwrap())
            .lines()
            .find_map(|line| Some(line.ok()?.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
        let mut browser = Self { driver, url: format!("http://127.0.0.1:{}/session", port.unwrap()) };
        let flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --window-size=1400,1250 --disable-quic \
            --disable-background-networking --disable-component-update --no-proxy-server";
        let offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
        let flags: Vec<_> = flags.split(' ').chain([offline]).collect();
        let session =
            browser.post("", json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } }));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.post("/url", json!({ "url": page }));
        browser
    }

    fn call(&self, method: &str, path: &str, body: &str) -> Value {
        let (status, answer) = request(method, &format!("{}{path}", self.url), "", body);
        assert_eq!(status, 200, "{answer}");
        serde_json::from_str::<Value>(&answer).unwrap()["value"].take()
    }

    fn post(&self, path: &str, body: Value) -> Value {
        self.call("POST", path, &body.to_string())
    }

    fn act(&self, selector: &str, action: &str, body: Value) {
        let element = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/{action}"), body);
    }

    fn holds(&self, expression: &str) -> bool {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] })) == true
    }

    #[track_caller]
    fn wait_for_text(&self, id: &str, text: &str) {
        until(|| self.holds(&format!("document.getElementById('{id}').textContent.includes({})", json!(text))));
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request("DELETE", &self.url, "", "");
        self.driver.kill().and_then(|()| self.driver.wait()).unwrap();
    }
}

#[track_caller]
fn until(mut is_done: impl FnMut() -> bool) {
    let mut tries = (0..600).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
    assert!(tries.any(|_| is_done()), "it never happened");
}

#[test]
fn the_page_shows_and_steers_the_demo() {
    let demo = Scene::load(concat!(env!("CARGO_MANIFEST_DIR"), "/cli/demo/demo.toml")).unwrap();
    let mut engine: Offline = demo.offline().unwrap();
    let inspector = Inspector::start(&engine, 0).unwrap();
    hear(&mut engine, 6.0);
    let browser = Browser::open(&inspector.url());
    browser.wait_for_text("voices", "playing");
    browser.act("#voices tr:nth-child(2)", "click", json!({}));
    browser.wait_for_text("explanation", "in all");
    browser.act("#line", "value", json!({ "text": "pool\n" }));
    browser.wait_for_text("log", "voices in use");
    assert!(browser.holds("document.querySelector('meter').value > -60"));
    if let Some(path) = std::env::var_os("INSPECTOR_SCREENSHOT") {
        let picture = browser.call("GET", "/screenshot", "");
        std::fs::write(path, base64::prelude::BASE64_STANDARD.decode(picture.as_str().unwrap()).unwrap()).unwrap();
    }

    browser.act("[data-bus=ui] [type=range]", "value", json!({ "text": "\u{e012}" }));
    until(|| engine.inspect().buses.iter().any(|bus| &*bus.name == "ui" && bus.slider_db.0 == -0.5));
    browser.act("[data-bus=master] [type=checkbox]", "click", json!({}));
    until(|| engine.inspect().buses[0].is_muted);
    assert_eq!(peak(&hear(&mut engine, 0.2)[4800..]), 0.0);

    let markup = "<img src=x id=planted>";
    engine.add_clip("line.wav", &clip(tone(100.0, 1.0, 0.1)));
    let line: tonegraph::sounds::Sound =
        serde_json::from_value(json!({ "name": "line", "clips": ["line.wav"], "text": markup })).unwrap();
    engine.define(line).unwrap();
    run(&mut engine, "stop all; say line");
    hear(&mut engine, 0.5);
    browser.wait_for_text("history", markup);
    assert!(browser.holds("!document.getElementById('planted')"));
    assert!(browser.holds("performance.getEntriesByType('resource').every(({ name }) => name.startsWith(origin))"));
}
