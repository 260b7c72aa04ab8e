//! The inspector's page, in a real browser. `INSPECTOR_SCREENSHOT` names a file for a picture of it.

mod browser;
mod connection;
mod mixing;
mod plays;
mod report;

use serde_json::json;
use tonegraph::Scene;
use tonegraph::inspect::Inspector;

use self::browser::*;
use super::tuning::{Bench, HUM};
use crate::support::*;

/// A scene with the loop `hum`, and `more`.
fn open(more: &str) -> (Bench, Browser) {
    let bench = Bench::new(&format!("{HUM}{more}"));
    let browser = Browser::open(&bench.inspector.url());
    browser.wait_for_text("#buses", "master");
    (bench, browser)
}

#[test]
fn the_page_shows_the_demo() {
    let mut engine = Scene::load("cli/demo/demo.toml").unwrap().offline().unwrap();
    let inspector = Inspector::start(&engine, 0).unwrap();
    let browser = Browser::open(&inspector.url());
    // In short steps, for the timeline's meter.
    for _ in 0..48 {
        hear(&mut engine, 0.1);
        std::thread::sleep(std::time::Duration::from_millis(25));
    }
    browser.wait_for_text("#direction", "Guide: It is quiet in here.");
    browser.wait_until("#direction", r"/theme, \d\.\d of 3\.5 s/.test(it.textContent)");
    browser.wait_until("meter", "it.value > -60");
    browser.click("[data-rule=speech] button");
    browser.fill("[data-knob=gain_db] input", &format!("-12{ENTER}"));
    browser.wait_for_text("#changes", "gain_db: -9 → -12");
    browser.evaluate(
        "[...document.querySelectorAll('#plays tr')].find((row) => row.textContent.includes('line.quiet')).click()",
    );
    browser.wait_for_text("#explanation", "in all");
    if let Some(path) = std::env::var_os("INSPECTOR_SCREENSHOT") {
        browser.evaluate("scrollTo(0, 0)");
        std::fs::write(path, browser.screenshot()).unwrap();
    }

    browser.read("#graph", "it.scrollIntoView()");
    browser.wait_for_text("#graph svg", "sound line.quiet");
    let lit_box = "it.querySelector('[fill=moccasin][rx=\"14\"]').getBoundingClientRect()";
    browser.wait_until(
        "#graph",
        &format!("(({{ x, y }}) => it.contains(document.elementFromPoint(x + 9, y + 9)))({lit_box})"),
    );
    let is_own = "performance.getEntriesByType('resource').every(({ name }) => name.startsWith(origin))";
    assert_eq!(browser.evaluate(is_own), true);
}

#[test]
fn users_text_stays_text_and_long_names_wrap() {
    let markup = "<img src=x id=planted>";
    let (mut bench, browser) = open(&format!("bus = [{{ name = '{}' }}]", "long".repeat(50)));
    bench.engine.add_clip("line.wav", &clip(tone(100.0, 1.0, 0.1)));
    let line = json!({ "name": "line", "clips": ["line.wav"], "text": markup });
    bench.engine.define(serde_json::from_value::<tonegraph::sounds::Sound>(line).unwrap()).unwrap();
    run(&mut bench.engine, "say line");
    hear(&mut bench.engine, 0.5);
    browser.wait_for_text("#events", &format!("text: {markup}"));
    browser.wait_for_text("#direction", markup);
    assert!(browser.read("#planted", "true").is_null());
    assert_eq!(browser.read("#buses", "it.offsetWidth <= it.closest('div').clientWidth"), true);
}

#[test]
fn the_console_remembers_and_completes() {
    let (bench, browser) = open("");
    browser.press("#line", &format!("mute{ENTER}"));
    until(|| bench.engine.inspect().status.is_muted);
    browser.press("#line", &format!("{UP}{ENTER}"));
    until(|| !bench.engine.inspect().status.is_muted);
    browser.press("#line", &format!("hrtfs{ENTER}"));
    browser.wait_for_text("#log", "KEMAR");

    browser.wait_for_text("#audition", "hum");
    browser.press("#line", &format!("unsol{TAB}amb{TAB}"));
    assert_eq!(browser.read("#line", "it.value"), "unsolo ambient ");
    browser.fill("#line", &format!("gain ui ga{TAB}"));
    assert_eq!(browser.read("#line", "it.value"), "gain ui gain_db=");
}
