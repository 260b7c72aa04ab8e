//! The table of plays, and the timeline.

use tonegraph::{Offline, Replay};

use super::*;

#[test]
fn a_thousand_plays_on_two_hundred_buses_are_counted_searched_sorted_and_stepped_through() {
    let buses: String = (0..200).map(|number| format!("[[bus]]\nname = 'bus{number}'\n")).collect();
    let (mut bench, browser) = open(&buses);
    for number in 0..1000 {
        run(&mut bench.engine, &format!("play hum bus=bus{} gain_db=-60", number % 200));
    }
    hear(&mut bench.engine, 0.1);
    browser.wait_for_text("#play-count", "1000 in all, 1 to 100 shown");
    browser.click("#play-heads [name=bus]");
    browser.click("#play-heads [name=bus]");
    assert_eq!(browser.text("#plays td:nth-child(3)"), "bus199");

    browser.fill("#play-search", "bus137");
    browser.wait_for_text("#play-count", "5 found");
    browser.press("#plays tr", DOWN);
    let second = browser.text("#plays tr:nth-child(2) td");
    browser.wait_for_text("#explanation", &format!("#{second} "));
}

#[test]
fn a_platforms_budget_is_shown_beside_the_plays_that_count_against_it() {
    let (mut bench, browser) = open(
        "bus = [{ name = 'guns', parent = 'sfx' }]
         profile = [{ name = 'phone', max_voices = 24, bus_voices = { sfx = 8 } }]",
    );
    run(&mut bench.engine, "profile phone; play hum bus=sfx; play hum bus=guns; play hum bus=ui");
    hear(&mut bench.engine, 0.1);
    let cells = "[...it.querySelectorAll('td')].map((cell) => cell.textContent).join()";
    browser.wait_until("#status", &format!("/phone,its voices,24,3,.*its voices on sfx,8,2 playing/.test({cells})"));
}

#[test]
fn rows_hold_still_under_the_pointer_and_while_paused() {
    let (mut bench, browser) = open("");
    let mut play = |line| {
        run(&mut bench.engine, line);
        hear(&mut bench.engine, 1.0);
    };
    play("play hum as=first");
    browser.click("#plays tr");
    play("stop first");
    browser.wait_for_text("#plays", "ended");

    browser.click("#events [data-event=stopped]");
    let held = browser.text("#events");
    play("mute ui");
    browser.wait_until("#timeline-end", "it.max >= 2.9");
    assert_eq!(browser.text("#events"), held);

    browser.press("#timeline-pause", " ");
    browser.click("h1");
    play("solo ui");
    browser.wait_until("#timeline-end", "it.max >= 3.9");
    assert_eq!(browser.text("#events"), held);
    browser.click("#timeline-pause");
    browser.wait_for_text("#events", "bus: ui, muted: true");
}

#[test]
fn a_faders_move_is_one_row_and_the_timeline_is_searched_and_filtered() {
    let (mut bench, browser) = open("");
    run(&mut bench.engine, "play hum");
    for step in 1..=100 {
        run(&mut bench.engine, &format!("volume ui gain_db=-{}", f64::from(step) / 4.0));
        hear(&mut bench.engine, 0.01);
    }
    browser.wait_for_text("#events", "from dB: 0, to dB: -25");
    let count = |event| browser.read("#events", &format!("it.querySelectorAll('[data-event={event}]').length"));
    assert_eq!(["volume_changed", "started"].map(count), [1, 1]);
    browser.click("#timeline-kinds [name=mixer]");
    assert_eq!(["volume_changed", "started"].map(count), [0, 1]);
    browser.fill("#timeline-search", "nothing");
    assert_eq!(count("started"), 0);
}

#[test]
fn a_play_that_has_ended_is_explained_as_it_was() {
    let (mut bench, browser) = open("");
    assert!(bench.edit(&HUM.replace("loop = true", "loop = false")));
    run(&mut bench.engine, "mute sfx; play hum");
    hear(&mut bench.engine, 1.0);
    run(&mut bench.engine, "unmute sfx");
    assert!(bench.engine.console("explain hum").unwrap().contains("silenced by bus `sfx`"));
    browser.wait_for_text("#events", "finished");
    browser.click("#events [data-event=started]");
    browser.wait_for_text("#explanation", "silenced by bus `sfx`");
}

#[test]
fn each_play_of_a_burst_is_explained_with_its_gains_as_it_ended() {
    let (mut bench, browser) = open("");
    for _ in 0..600 {
        run(&mut bench.engine, "play hum gain_db=-60");
    }
    hear(&mut bench.engine, 0.1);
    run(&mut bench.engine, "volume sfx gain_db=-50; stop all");
    hear(&mut bench.engine, 0.1);
    browser.fill("#timeline-search", "stopped 599,");
    browser.click("#events [data-event=stopped]");
    browser.wait_until("#explanation", r"/-110\.0 dB  in all.*As it began.*-60\.0 dB  in all/s.test(it.textContent)");
}

#[test]
fn a_capture_opens_in_the_timeline() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.capture");
    let mut engine = Offline::new(mono().capture(&path)).unwrap();
    hear(&mut engine, 1.0);
    run(&mut engine, "mute sfx");
    engine.play(tonegraph::Play::new(&clip(noise(4800, 1))).gain_db(-7.0)).unwrap();
    hear(&mut engine, 1.0);
    engine.finish_capture().unwrap();

    let inspector = Inspector::of_capture(Replay::open(&path).unwrap(), 0).unwrap();
    let browser = Browser::open(&inspector.url());
    browser.wait_for_text("#summary", "A capture of 2.");
    browser.wait_for_text("[data-event=started]", "1.00");
    browser.click("[data-event=started]");
    browser
        .wait_until("#explanation", r"/silenced by bus `sfx`.*As it began.*-7\.0 dB  the play/s.test(it.textContent)");
}
