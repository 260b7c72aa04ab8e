//! Headless Chromium, by way of WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base64::Engine as _;
use serde_json::{Value, json};

use crate::tools::inspector::request;

pub const ENTER: &str = "\u{e007}";
pub const TAB: &str = "\u{e004}";
pub const UP: &str = "\u{e013}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";

pub struct Browser {
    driver: Child,
    url: String,
}

impl Browser {
    pub fn open(page: &str) -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = driver.expect("`scripts/install chromium` installs it");
        let port = BufReader::new(driver.stdout.as_mut().unwrap())
            .lines()
            .find_map(|line| Some(line.ok()?.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()));
        let mut browser = Self { driver, url: format!("http://127.0.0.1:{}/session", port.unwrap()) };
        let flags = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --window-size=1400,1500 --disable-quic \
            --disable-background-networking --disable-component-update --no-proxy-server";
        let offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
        let flags: Vec<_> = flags.split(' ').chain([offline]).collect();
        let session =
            browser.post("", json!({ "capabilities": { "alwaysMatch": { "goog:chromeOptions": { "args": flags } } } }));
        browser.url += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.go_to(page);
        browser
    }

    pub fn go_to(&self, page: &str) {
        self.post("/url", json!({ "url": page }));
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
        self.wait_until(selector, "!it.disabled");
        let element = self.post("/element", json!({ "using": "css selector", "value": selector }));
        let id = element.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{id}/{action}"), body);
    }

    /// The pointer stays there.
    pub fn click(&self, selector: &str) {
        self.act(selector, "click", json!({}));
    }

    pub fn press(&self, selector: &str, keys: &str) {
        self.act(selector, "value", json!({ "text": keys }));
    }

    /// Takes the place of what a field has.
    pub fn fill(&self, selector: &str, text: &str) {
        self.press(selector, &format!("\u{e009}a\u{e000}\u{e003}{text}"));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    /// In `expression`, `it` is the first element that fits `selector`.
    pub fn read(&self, selector: &str, expression: &str) -> Value {
        self.evaluate(&format!("((it) => it && ({expression}))(document.querySelector({}))", json!(selector)))
    }

    pub fn text(&self, selector: &str) -> String {
        self.read(selector, "it.textContent").as_str().unwrap_or_default().into()
    }

    #[track_caller]
    pub fn wait_until(&self, selector: &str, condition: &str) {
        let has_held = happens(|| self.read(selector, condition) == true);
        assert!(
            has_held,
            "`{condition}` never held for `{selector}`: {}\n{}",
            self.text(selector),
            self.text("#notices")
        );
    }

    #[track_caller]
    pub fn wait_for_text(&self, selector: &str, text: &str) {
        self.wait_until(selector, &format!("it.textContent.includes({})", json!(text)));
    }

    pub fn screenshot(&self) -> Vec<u8> {
        base64::prelude::BASE64_STANDARD.decode(self.call("GET", "/screenshot", "").as_str().unwrap()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        request("DELETE", &self.url, "", "");
        self.driver.kill().and_then(|()| self.driver.wait()).unwrap();
    }
}

fn happens(mut is_done: impl FnMut() -> bool) -> bool {
    (0..400).any(|_| {
        is_done() || {
            std::thread::sleep(Duration::from_millis(50));
            false
        }
    })
}

#[track_caller]
pub fn until(is_done: impl FnMut() -> bool) {
    assert!(happens(is_done), "it never happened");
}
