use tonegraph::error::MixerError;
use tonegraph::mixer::{Bus, BusSend, Change, Effect, Mixer, MixerConfig, Profile, Stealing};
use tonegraph::nodes::{Delay, Gain, Reverb};
use tonegraph::sounds::Sound;
use tonegraph::{Engine, EventKind, RefuseReason, StopReason};

use super::*;

/// Checks that `change` takes a steady 1 from one gain to another, in a ramp that never leaves the range between.
#[track_caller]
fn assert_glides(engine: &mut Offline, change: impl FnOnce(&mut Offline), from_db: f64, to_db: f64) {
    let before = settle(engine, 0.08);
    change(engine);
    let after = [vec![before; 2], hear(engine, 0.08)].concat();
    let last = after[after.len() - 1];
    assert_near(db(before), from_db, 1e-3);
    assert_near(db(last), to_db, 1e-3);
    assert_below(sharpest_bend(&after), 0.005);
    assert!(after.iter().all(|sample| (before.min(last) - 1e-5..=before.max(last) + 1e-5).contains(sample)));
}

#[test]
fn voices_and_buses_move_without_a_click_or_a_dip() {
    let mut engine = offline(mono());
    run(&mut engine, "bus add room parent=sfx gain_db=-2; bus add guns parent=room gain_db=-4; gain ui gain_db=-1");
    let voice = drone(&mut engine, "guns", 1.0);
    assert_glides(&mut engine, |engine| run(engine, "bus remove room"), -6.0, -4.0);
    assert_glides(&mut engine, |engine| run(engine, "bus move guns ui"), -4.0, -5.0);
    assert_glides(&mut engine, |engine| run(engine, "bus remove guns"), -5.0, -1.0);
    assert_glides(&mut engine, |engine| engine.route(voice, "music").unwrap(), -1.0, 0.0);
    let padded = Bus::new("music").effect(Effect::new(Gain::new(-9.0)).unwrap());
    assert_glides(&mut engine, |engine| engine.mix(padded).unwrap(), 0.0, -9.0);
    assert_glides(&mut engine, |engine| run(engine, "gain music layer=user override_db=-3"), -9.0, -12.0);
    assert!(engine.is_playing(voice));
}

#[test]
fn a_removed_bus_that_was_muted_stays_silent_as_it_rings_out() {
    let mut engine = offline(mono());
    engine.mix(Bus::new("cave").effect(Effect::new(Reverb::new(30.0)).unwrap())).unwrap();
    run(&mut engine, "mute cave");
    engine.play(Play::new(&clip(noise(999, 1))).bus("cave")).unwrap();
    hear(&mut engine, 0.1);
    run(&mut engine, "bus remove cave");
    assert_eq!(peak(&hear(&mut engine, 2.5)), 0.0);
}

#[test]
fn a_scoped_bus_goes_with_its_handle_and_takes_no_namesake_with_it() {
    let mut engine = offline(mono());
    let handle = engine.add_scoped_bus(Bus::new("orc").gain_db(-6.0)).unwrap();
    drone(&mut engine, handle.name(), 1.0);
    assert_glides(&mut engine, |_| drop(handle), -6.0, 0.0);
    let stale = engine.add_scoped_bus(Bus::new("orc")).unwrap();
    engine.mix(Change::remove_bus("orc")).unwrap();
    engine.mix(Bus::new("orc")).unwrap();
    drop(stale);
    hear(&mut engine, 0.01);
    assert!(engine.mixer().has_bus("orc"));
}

#[test]
fn the_default_bus_and_the_default_buses_can_be_changed() {
    let mut engine = offline(mono());
    engine
        .mix_all(&[
            MixerConfig::new().default_buses(false).default_bus("all").into(),
            Bus::new("all").gain_db(-20.0).into(),
        ])
        .unwrap();
    engine.play(&clip(vec![1.0; 999])).unwrap();
    assert_near(settle(&mut engine, 0.01), 0.1, 1e-6);
    assert_eq!(engine.mixer().buses().count(), 2);
}

#[test]
fn a_paused_bus_freezes_playheads_and_scheduled_starts_and_new_sounds_wait() {
    let mut engine = offline(mono());
    run(&mut engine, "bus add guns parent=sfx");
    engine.play(Play::new(&clip(vec![1.0])).bus("guns").at_frame(9000)).unwrap();
    hear(&mut engine, 0.08);
    run(&mut engine, "pause bus/sfx");
    engine.play(Play::new(&clip(vec![2.0])).bus("guns")).unwrap();
    assert_eq!(peak(&hear(&mut engine, 0.8)), 0.0);
    run(&mut engine, "resume bus/sfx");
    let out = hear(&mut engine, 0.2);
    assert_eq!([out[0], out[9000 - 3840]], [2.0, 1.0]);
}

#[test]
fn a_voice_that_was_paused_itself_stays_so_when_its_bus_resumes() {
    let mut engine = offline(mono());
    let voice = drone(&mut engine, "sfx", 1.0);
    engine.pause(voice, Default::default()).unwrap();
    for line in ["pause bus/master", "resume bus/master"] {
        run(&mut engine, line);
        assert_eq!(peak(&hear(&mut engine, 0.05)), 0.0);
    }
}

#[test]
fn solo_keeps_the_bus_its_children_and_its_sends() {
    let mut engine = offline(mono());
    let send = |bus: Bus| bus.send(BusSend::to("echo").pre_fader(true)).into();
    let buses = [
        Bus::new("echo").into(),
        send(Bus::new("guns").parent("sfx")),
        Bus::new("rifle").parent("guns").into(),
        send(Bus::new("ui")),
    ];
    engine.mix_all(&buses).unwrap();
    for (bus, level) in [("rifle", 1.0), ("sfx", 4.0), ("echo", 8.0), ("ui", 16.0), ("master", 64.0)] {
        drone(&mut engine, bus, level);
    }
    for (line, sum) in [("solo guns", 2.0), ("solo ui", 34.0), ("unsolo ui; unsolo guns", 110.0)] {
        run(&mut engine, line);
        assert_eq!(settle(&mut engine, 0.05), sum);
    }
}

#[test]
fn a_flush_drops_the_tails_below_a_bus_and_keeps_its_effects() {
    let mut engine = offline(mono());
    engine.mix(Bus::new("cave").parent("sfx").effect(Effect::new(Delay::new(200.0)).unwrap())).unwrap();
    let blip = Play::new(&clip(vec![1.0])).bus("cave");
    engine.play(blip.clone()).unwrap();
    hear(&mut engine, 0.08);
    run(&mut engine, "flush sfx");
    assert_eq!(peak(&hear(&mut engine, 0.4)), 0.0);
    engine.play(blip).unwrap();
    assert_eq!(hear(&mut engine, 0.3)[9600], 1.0);
}

#[test]
fn a_flush_fades_out_the_tails_of_ended_sounds_on_that_bus_alone() {
    let mut engine = offline(mono());
    let echo = Effect::new(Delay::new(200.0)).unwrap();
    for (name, bus, samples) in
        [("shot", "sfx", vec![0.5]), ("click", "ui", vec![0.25]), ("hum", "sfx", vec![0.125; 9000])]
    {
        engine.add_clip(name, &clip(samples));
        engine.define(Sound::new(name).clips([name]).bus(bus).effect(echo.clone())).unwrap();
        engine.play(name).unwrap();
    }
    hear(&mut engine, 0.08);
    run(&mut engine, "flush sfx");
    // The click's echo, and that of the hum, which had yet to end.
    assert_eq!(hear(&mut engine, 0.2)[5760], 0.25 + 0.125);
}

#[test]
fn a_bus_meter_reads_after_the_gain() {
    let mut engine = offline(mono());
    engine.mix(Bus::new("sfx").gain_db(-20.0).meter(true)).unwrap();
    drone(&mut engine, "sfx", 1.0);
    hear(&mut engine, 0.4);
    assert_near(engine.reading("bus/sfx/meter").unwrap().rms, 0.1, 1e-6);
}

#[test]
fn cycles_and_other_faults_are_named_and_change_nothing() {
    let mut engine = offline(mono());
    run(&mut engine, "bus add a; bus add b parent=a");
    let before = engine.mixer();
    let cycle = engine.mix(Change::parent("a", "b")).unwrap_err();
    assert!(matches!(cycle, tonegraph::Error::Mixer(MixerError::Cycle { buses, .. }) if buses.len() == 2));
    for (change, words) in [
        (Bus::new("a").send(BusSend::to("b")).into(), "cycle"),
        (Change::remove_bus("master"), "can't be removed"),
        (Change::gain_db("musik", 0.0), "did you mean `music`"),
        (Change::gain_db("a", f32::NAN), "gain_db"),
        (Bus::new("c/d").into(), "slash"),
        (Bus::new("c").effect(Effect::new(Reverb::new(1.0).size(9.0)).unwrap()).into(), "`size` is 9"),
    ] {
        let message = engine.mix(change).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(engine.edit(|graph| graph.remove("bus/sfx")).unwrap_err().to_string().contains("belongs to the mixer"));
    assert_eq!(engine.mixer(), before);
}

fn profile(name: &str, voices: Option<usize>, sfx_voices: Option<usize>) -> Change {
    let mut profile = Profile::new(name);
    profile.max_voices = voices;
    profile.bus_voices.extend(sfx_voices.map(|voices| ("sfx".into(), voices)));
    profile.into()
}

#[test]
fn the_smaller_of_a_setting_and_a_budget_holds_as_profiles_change() {
    let mut engine = offline(mono().max_voices(4));
    let profiles = [profile("phone", Some(2), None), profile("tv", Some(99), Some(1)), profile("pc", None, Some(50))];
    engine.mix_all(&profiles).unwrap();
    engine.mix_all(&[Bus::new("sfx").max_voices(3).into(), Bus::new("guns").parent("sfx").into()]).unwrap();
    for _ in 0..5 {
        _ = drone(&mut engine, "guns", 1.0);
    }
    drone(&mut engine, "music", 16.0);
    for (name, sum) in [("pc", 19.0), ("phone", 17.0), ("tv", 17.0), ("pc", 19.0)] {
        run(&mut engine, &format!("profile {name}"));
        assert_eq!(settle(&mut engine, 0.2), sum, "{name}");
    }
}

#[test]
fn a_bus_limit_follows_its_policy() {
    for (stealing, sum) in [(Stealing::Oldest, 6.0), (Stealing::Quietest, 5.0), (Stealing::Refuse, 3.0)] {
        let mut engine = offline(mono());
        engine.mix(Bus::new("sfx").max_voices(2).stealing(stealing)).unwrap();
        for (level, gain_db) in [(1.0, 0.0), (20.0, -20.0), (4.0, 0.0)] {
            engine.play(Play::new(&clip(vec![level; RATE])).gain_db(gain_db)).unwrap();
        }
        assert_near(settle(&mut engine, 0.1), sum, 1e-5);
        let is_over_budget = |kind: &EventKind| {
            matches!(
                kind,
                EventKind::Stopped { reason: StopReason::Budget, .. }
                    | EventKind::Refused { reason: RefuseReason::Budget, .. }
            )
        };
        assert_eq!(events(&mut engine).iter().filter(|event| is_over_budget(&event.kind)).count(), 1);
    }
}

#[test]
fn a_client_follows_a_servers_mixer_by_state_or_by_changes() {
    let changes: Vec<Change> = vec![
        Bus::new("crowd").parent("ambient").gain_db(-3.0).effect(Effect::new(Gain::new(-1.0)).unwrap()).into(),
        Bus::new("silent").gain_db(f32::NEG_INFINITY).into(),
        Change::layer("ambient", tonegraph::mixer::Layer::Level, tonegraph::mixer::Entry::Scale(-5.0)),
    ];
    let mut server = Mixer::new();
    let mut early = offline(mono());
    let mut late = offline(mono());
    for change in changes {
        early.mix(serde_json::from_str::<Change>(&serde_json::to_string(&change).unwrap()).unwrap()).unwrap();
        server.apply(change).unwrap();
    }
    run(&mut late, "volume ambient gain_db=-10");
    late.set_mixer(serde_json::from_str(&serde_json::to_string(&server).unwrap()).unwrap()).unwrap();
    for (client, gain_db) in [(&mut early, -9.0), (&mut late, -19.0)] {
        drone(client, "crowd", 1.0);
        assert_near(db(settle(client, 0.05)), gain_db, 1e-4);
        assert_eq!(client.mixer(), server);
    }
}

#[test]
fn no_change_to_the_mixer_allocates_on_the_render_thread() {
    let (mut engine, mut renderer) = Engine::pulled(tonegraph::Settings::new()).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut output = vec![0.0; 400];
    let hum = clip(tone(80.0, 0.1, 0.01));
    engine.mix(tonegraph::mixer::Duck::new("d", "ui", "sfx")).unwrap();
    engine.measure_loudness().unwrap();
    let mut voices = vec![engine.play(&hum).unwrap()];
    let mut heard = Vec::new();
    for _ in 0..1500 {
        let [a, b] = [(); 2].map(|()| random.choice(["sfx", "ui", "a", "b", "c"]).unwrap());
        let lines = [
            format!("bus add {} parent={b}", a.replace("sfx", "a").replace("ui", "b")),
            format!("bus remove {}", a.replace("sfx", "a").replace("ui", "b")),
            format!("bus move {a} {b}"),
            format!("pause bus/{a}"),
            format!("resume bus/{a}"),
            format!("resume bus/{b}"),
            format!("volume {a} slider={}", random.f32()),
            format!("mono {}", random.bool()),
            format!("{} {a}", random.choice(["solo", "unsolo", "unsolo", "flush"]).unwrap()),
        ];
        let _ = engine.run(&random.choice(lines).unwrap().parse().unwrap());
        voices.extend(engine.play(Play::new(&hum).bus(a)).ok());
        let _ = engine.route(voices[random.usize(voices.len().saturating_sub(9)..voices.len())], b);
        assert_eq!(render_counting(&mut renderer, &mut output), 0);
        heard.extend(output.iter().step_by(2));
    }
    for stretch in heard.windows(1026).step_by(512) {
        assert_below(sharpest_bend(stretch) / peak(stretch).max(0.02), 0.04);
    }
}

#[test]
fn an_effect_from_rust_needs_no_file_and_no_registered_kind() {
    use tonegraph::nodes::{Convolution, Fundsp};

    let mut engine = offline(mono());
    for response in [0.5, 0.25] {
        let room = Effect::new(Convolution::new(&clip(vec![response]))).unwrap();
        let half = Effect::new(Fundsp::new(tonegraph::fundsp::prelude32::mul(0.5))).unwrap();
        engine.mix(Bus::new("sfx").effect(room).effect(half)).unwrap();
        engine.play(&clip(vec![1.0; 9600])).unwrap();
        assert_near(hear(&mut engine, 0.3)[9000], 0.5 * response, 1e-5);
    }
}

#[test]
fn a_voice_is_explained_by_the_bus_that_took_it_over() {
    let mut engine = offline(mono());
    run(&mut engine, "bus add guns parent=ui; volume ui gain_db=-6; volume guns gain_db=-20");
    let voice = drone(&mut engine, "guns", 1.0);
    run(&mut engine, "bus remove guns; bus add guns parent=music");
    let graph = engine.graph();
    engine.set_graph(&graph).unwrap();
    assert_near(db(settle(&mut engine, 0.5)), -6.0, 0.001);
    assert_near(engine.explain(voice).unwrap().total_db(), -6.0, 0.001);
}
