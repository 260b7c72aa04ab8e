//! The report of a failed regression run.

use tonegraph::testing::{Suite, html_report};

use super::*;

/// Notes when each source starts, its peak, and the latest goal of each gain.
const WATCH_AUDIO: &str = "(() => {
    window.sources = [];
    const { start } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function (time) {
        const peak = this.buffer.getChannelData(0).reduce((most, sample) => Math.max(most, sample));
        sources.push({ time, peak, gain: this.next.gain });
        start.call(this, time);
    };
    const { connect } = AudioNode.prototype;
    AudioNode.prototype.connect = function (next) {
        this.next = next;
        return connect.call(this, next);
    };
    const { setTargetAtTime } = AudioParam.prototype;
    AudioParam.prototype.setTargetAtTime = function (goal, ...rest) {
        this.goal = goal;
        return setTargetAtTime.call(this, goal, ...rest);
    };
})()";

#[test]
fn the_report_switches_between_reference_and_render_in_step() {
    let folder = tempfile::tempdir().unwrap();
    let test = |gain_db: i32, suite: Suite| {
        let scene = format!(
            "node = [{{ name = 'hum', kind = 'sine', gain_db = {gain_db} }}]
             edge = [{{ from = 'hum', to = 'bus/ui' }}]
             scene = {{ duration_s = 0.5 }}"
        );
        std::fs::write(folder.path().join("a.toml"), scene).unwrap();
        suite.run(folder.path()).unwrap()
    };
    test(-6, Suite::new().accept(true));
    let report = folder.path().join("report.html");
    std::fs::write(&report, html_report(&test(-18, Suite::new()))).unwrap();

    let browser = Browser::open(&format!("file://{}", report.display()));
    browser.evaluate(WATCH_AUDIO);
    let heard_peak = |button: usize, goals: &str| {
        let button = format!("details[open] button:nth-of-type({button})");
        browser.click(&button);
        browser
            .wait_until(&button, &format!("it.ariaPressed === 'true' && sources.map((s) => s.gain.goal) == '{goals}'"));
        browser.evaluate("sources.find((source) => source.gain.goal === 1).peak").as_f64().unwrap()
    };
    let reference = heard_peak(1, "1,0");
    let render = heard_peak(2, "0,1");
    assert_near(db(render / reference), -12.0, 0.1);
    assert_eq!(browser.evaluate("sources[0].time === sources[1].time"), true);
}
