//! Faders, switches, layers and rules.

use super::*;

const FADER: &str = "[data-bus=sfx] [type=range]";

#[test]
fn a_mix_is_marked_undone_saved_and_there_at_the_next_start() {
    let (bench, browser) = open("");
    browser.press("[data-bus=ui] [type=range]", RIGHT);
    browser.wait_until("[data-bus=ui] [type=range]", "it.classList.contains('changed')");
    browser.click("#undo");
    browser.wait_until("[data-bus=ui] [type=range]", "it.value === '0' && !it.classList.contains('changed')");

    browser.press(FADER, &DOWN.repeat(12));
    browser.wait_for_text("#changes", "gain_db: 0 → -6");
    browser.click("#save");
    browser.wait_until("#changes", "it.textContent === ''");

    let mut next = Bench::new(&bench.read("scene.toml"));
    next.engine.play("hum").unwrap();
    assert_near(next.level_db(), -6.0, 0.01);
}

#[test]
fn a_fader_with_the_focus_steps_from_the_value_that_the_console_has_set() {
    let (mut bench, browser) = open("");
    browser.click(FADER);
    browser.wait_for_text("#changes", "sfx");
    run(&mut bench.engine, "gain sfx gain_db=-10");
    browser.wait_until(FADER, "it.value === '-10' && it === document.activeElement");
    browser.press(FADER, RIGHT);
    browser.wait_for_text("[data-bus=sfx] .base", "−9.5");
}

#[test]
fn a_fader_steps_from_a_gain_beyond_its_usual_range() {
    let (_bench, browser) = open("bus = [{ name = 'sfx', gain_db = 18 }, { name = 'ui', gain_db = -70 }]");
    browser.press(FADER, DOWN);
    browser.wait_for_text("[data-bus=sfx] .base", "17.5");
    browser.press("[data-bus=ui] [type=range]", UP);
    browser.wait_for_text("[data-bus=ui] .base", "−69.5");
}

#[test]
fn a_whole_number_steps_by_one_and_a_range_has_two_fields() {
    let (_bench, browser) = open("duck = [{ name = 'speech', trigger = 'ui', target = 'music' }]");
    browser.click("[data-rule=speech] button");
    browser.press("[data-knob=priority] input", UP);
    browser.wait_for_text("#changes", "priority: 0 → 1");
    browser.click("[data-sound=hum] button");
    browser.fill("[data-knob=random_pitch] input + input", &format!("1.25{ENTER}"));
    browser.wait_for_text("#changes", "random_pitch: [1, 1] → [1, 1.25]");
}

#[test]
fn each_mute_solo_and_pause_is_shown_and_can_be_undone() {
    let (mut bench, browser) = open("bus = [{ name = 'sfx', mute = true }]");
    bench.engine.play("hum").unwrap();
    run(&mut bench.engine, "mute all; solo ui; pause bus/sfx; mute sfx");
    let switches = [
        "#mute-all",
        "[data-bus=ui] .solo",
        "[data-bus=sfx] .pause",
        "[data-bus=sfx] .players-mute",
        "[data-bus=sfx] .mute",
    ];
    for switch in switches {
        assert_below(bench.level_db(), -100.0);
        browser.wait_until(switch, "it.checked");
        browser.click(switch);
    }
    until(|| bench.level_db().abs() < 0.01);
    browser.wait_for_text("#changes", "mute: true → false");
    assert!(switches.iter().all(|switch| browser.read(switch, "it.checked") == false));
}

#[test]
fn layers_and_rules_show_their_own_values() {
    let (mut bench, browser) = open(
        "bus = [{ name = 'music', gain_db = -9 }]
         duck = [{ name = 'mild', trigger = 'ui', target = 'music', gain_db = -5 },
                 { name = 'deep', trigger = 'sfx', target = 'music', gain_db = -20 }]",
    );
    let layers = || [".base", ".duck", ".total"].map(|layer| browser.text(&format!("[data-bus=music] {layer}")));
    assert_eq!(layers(), ["−9.0", "0.0", "−9.0"]);

    run(&mut bench.engine, "play hum; play hum bus=ui");
    hear(&mut bench.engine, 3.0);
    browser.wait_for_text("[data-rule=mild]", "−5.0 dB, but is overridden");
    browser.wait_for_text("[data-rule=deep]", "−20.0 dB, and wins");
    assert_eq!(layers(), ["−9.0", "−20.0", "−29.0"]);
}

#[test]
fn sounds_states_and_snapshots_are_auditioned() {
    let (mut bench, browser) = open(
        "snapshot = [{ name = 'quiet', gain_db = { sfx = -12 } }]
         playlist = [{ name = 'calm', state = 'explore', tracks = ['hum'] }]",
    );
    browser.click("[data-sound=hum] [name=Play]");
    until(|| bench.level_db().abs() < 0.01);
    browser.click("[data-snapshot=quiet] [name=On]");
    until(|| (bench.level_db() + 12.0).abs() < 0.01);
    browser.click("[data-sound=hum] [name=Stop]");
    until(|| bench.level_db() < -100.0);
    browser.click("[data-state=explore] button");
    until(|| bench.level_db() > -20.0);
}
