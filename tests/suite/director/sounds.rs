use tonegraph::nodes::{ClipPlayer, Clock, Selector};
use tonegraph::sounds::{Emitter, Select};
use tonegraph::{Loader, Play, Tween};

use super::*;

/// The first sample of one play.
fn first(engine: &mut Offline, play: impl Into<Play>) -> f32 {
    engine.play(play).unwrap();
    hear(engine, 0.008)[0]
}

#[test]
fn a_name_falls_back_to_its_parents_and_an_id_follows_a_redefinition() {
    let mut engine =
        steady_project("sound = [{ name = 'step', clips = ['1@9'] }, { name = 'Step.Run', clips = ['2@9'] }]");
    assert_eq!(["step.run.fast", "STEP.runner", "step"].map(|name| first(&mut engine, name)), [2.0, 1.0, 1.0]);
    let id = engine.sound("step.run").unwrap();
    engine.define(tonegraph::sounds::Sound::new("step.run").clips(["1@9"]).gain_db(-20.0)).unwrap();
    assert_near(first(&mut engine, id), 0.1, 1e-6);
}

#[test]
fn context_comes_from_the_play_the_emitter_and_the_game_and_the_first_match_wins() {
    let mut engine = steady_project(
        "[[sound]]
        name = 'step'
        clips = ['1@9']
        variant = [{ when = ['wood', 'heavy', 'rain'], clips = ['30@9'], gain_db = -20 }, { when = ['wood'], clips = ['2@9'] }]",
    );
    let ogre = engine.add_emitter(Emitter::new().tag("heavy.ogre")).unwrap();
    let step = Play::new("step").emitter(ogre).context("wood.oak");
    assert_eq!([first(&mut engine, "step"), first(&mut engine, step.clone())], [1.0, 2.0]);
    run(&mut engine, "tag add rain");
    assert_near(first(&mut engine, step.clone()), 3.0, 1e-5);
    engine.tag_emitter(ogre, "heavy.ogre", false).unwrap();
    assert_eq!(first(&mut engine, step), 2.0);
}

#[test]
fn a_shuffle_plays_each_once_a_round_evenly_and_never_twice_running() {
    for choices in 2..7 {
        let selector = Selector::new(Select::Shuffle, choices);
        let picks: Vec<_> = (0..3000 * choices as u64).map(|count| selector.pick(7, count).choice).collect();
        assert!(picks.windows(2).all(|pair| pair[0] != pair[1]));
        assert!(picks.chunks(choices).all(|round| (0..choices).all(|choice| round.contains(&choice))));
        let openings = picks.chunks(choices).filter(|round| round[0] == 0).count();
        assert!(choices == 2 || openings.abs_diff(3000 / choices) < 100, "{openings}");
    }
}

#[test]
fn each_way_of_selecting_gives_its_odds() {
    for (keys, share) in [
        ("select = 'first'", 1.0),
        ("select = 'sequence'", 0.5),
        ("select = 'random'", 0.5),
        ("select = 'weighted', weights = [3, 1]", 0.75),
    ] {
        let mut engine = steady_project(&format!("sound = [{{ name = 'a', clips = ['1@9', '2@9'], {keys} }}]"));
        let firsts = (0..1000).filter(|_| first(&mut engine, "a") == 1.0).count();
        assert_near(firsts as f64 / 1000.0, share, 0.05);
    }
}

#[test]
fn a_cooldown_refuses_until_it_has_passed() {
    let mut engine = steady_project("sound = [{ name = 'a', clips = ['1@9'], cooldown_ms = 20 }]");
    assert_eq!([(); 4].map(|()| first(&mut engine, "a")), [1.0, 0.0, 0.0, 1.0]);
    assert_eq!(ends(&mut engine)[1], End::Refused(RefuseReason::Cooldown));
}

#[test]
fn random_ranges_are_filled_and_all_layers_get_the_same_draw() {
    let mut engine = steady_project(
        "[[sound]]
        name = 'hit'
        random_gain_db = [-12, 0]
        random_pitch = [1, 2]
        layer = [{ clips = ['3@1000'] }, { clips = ['-2@1000'] }]",
    );
    let mut gains = Vec::new();
    let mut lengths = Vec::new();
    for _ in 0..200 {
        engine.play("hit").unwrap();
        let out = hear(&mut engine, 0.024);
        gains.push(db(out[200]) as f32);
        lengths.push(out.iter().filter(|sample| **sample != 0.0).count() as f32);
    }
    for (values, least, most) in [(gains, -12.0, 0.0), (lengths, 500.0, 1000.0)] {
        assert_near(values.iter().copied().fold(f32::MAX, f32::min), least, 0.03 * (most - least));
        assert_near(values.iter().copied().fold(f32::MIN, f32::max), most, 0.03 * (most - least));
    }
}

#[test]
fn the_selector_is_a_node_that_drives_a_clip_player() {
    let mut engine = offline(mono());
    let edit = engine.edit(|graph| {
        graph.add("clock", Clock::new(6000.0))?;
        graph.add("pick", Selector::new(Select::Sequence, 2))?;
        graph.add("pad", ClipPlayer::new(&clip(vec![1.0])).alternative(&clip(vec![2.0])).autoplay(false))?;
        graph.chain(["clock", "pick", "pad", "out"])
    });
    edit.unwrap();
    assert_eq!(hear(&mut engine, 0.03).into_iter().step_by(480).collect::<Vec<_>>(), [1.0, 2.0, 1.0]);
}

#[test]
fn layers_share_a_timeline_and_are_one_play() {
    let mut engine = steady_project(
        "sound = [{ name = 'boom', clips = ['1@100'], layer = [{ clips = ['2@500'], delay_ms = 10 }] }]",
    );
    engine.play(Play::new("boom").at_frame(7)).unwrap();
    assert_eq!(runs(&hear(&mut engine, 0.025)), [(0.0, 7), (1.0, 100), (0.0, 380), (2.0, 500), (0.0, 213)]);
    let events = events(&mut engine);
    assert_eq!(
        [said(&events, "started"), said(&events, "stopped")].concat(),
        ["{frame:7,voice:0,sound:boom,clip:1@100}", "{frame:987,voice:0,sound:boom,reason:finished}"]
    );
}

#[test]
fn a_start_joins_its_loop_on_the_frame_through_a_pause_and_a_stop_plays_the_end() {
    let mut engine = steady_project(
        "sound = [{ name = 'saw', start = ['1@5001'], clips = ['2@77'], end = ['4@2000'], loop = true }]",
    );
    run(&mut engine, "play saw as=s");
    hear(&mut engine, 0.016);
    run(&mut engine, "pause s");
    hear(&mut engine, 0.2);
    run(&mut engine, "resume s");
    assert_eq!(runs(&hear(&mut engine, 0.2)[512..]), [(1.0, 5001 - 768 - 1024), (2.0, 9600 - 3721)]);
    run(&mut engine, "stop s");
    assert_eq!(runs(&hear(&mut engine, 0.05)[512..]), [(4.0, 1488), (0.0, 400)]);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Explicit)]);
}

#[test]
fn a_playback_profile_supplies_what_a_sound_leaves_out() {
    let mut engine = steady_project(
        "playback = [{ name = 'soft', gain_db = -20, pitch = 9, fade_in_ms = 80, fade_out_ms = 160, bus = 'ui' }]
        sound = [{ name = 'hum', playback = 'soft', pitch = 1, clips = ['10@99'], loop = true }]",
    );
    run(&mut engine, "mute sfx");
    let voice = engine.play("hum").unwrap();
    for level in [0.5, 1.0] {
        assert_near(settle(&mut engine, 0.04), level, 1e-5);
    }
    engine.set_voice(voice, "gain_db", 20.0, Tween::default()).unwrap();
    engine.stop(voice, Tween::default()).unwrap();
    assert_near(settle(&mut engine, 0.08), 5.0, 1e-4);
}

const BROKEN: &str = "[[sound]]\nname = 'a'\nclips = ['gone.wav']\n[[sound]]\nname = 'b'\nclips = ['b.wav']\n[[sound]]\nname = 'c'\nclips = ['lost.wav']\nstream = true";

#[test]
fn in_a_running_game_a_fault_is_an_error_and_an_event_and_the_rest_plays_on() {
    let loader = Loader::new()
        .embed("a.toml", BROKEN)
        .embed("b.wav", wav_bytes(&clip(vec![0.5; 999])))
        .allow_missing_clips(true);
    let mut engine = offline(mono());
    engine.load(&loader.load("a.toml").unwrap()).unwrap();
    engine.play("b").unwrap();
    assert!(engine.play("a").unwrap_err().to_string().contains("gone.wav: no such file"));
    assert!(engine.play("nobody").unwrap_err().to_string().contains("no sound named `nobody`"));
    assert_eq!(settle(&mut engine, 0.01), 0.5);
    assert_eq!(said(&engine.history(), "clip_failed").len(), 2);
    assert_eq!(ends(&mut engine), [End::Refused(RefuseReason::MissingClip), End::Refused(RefuseReason::UnknownSound)]);
}

#[test]
fn a_check_reports_every_fault_at_once() {
    let text = format!("{BROKEN}\n[scene]\nscript = '''\n0 play a as=v\n1 stop v\n1 play x\n2 say y'''");
    let message = scene(&text, &[("b.wav", &clip(vec![0.0]))]).unwrap_err().to_string();
    let lines: Vec<_> =
        message.lines().filter_map(|line| line.strip_prefix("scene.toml:")?.split(':').next()).collect();
    assert_eq!(lines, ["3", "9", "15", "16"], "{message}");
}

#[test]
fn faults_in_definitions_give_their_line() {
    let sound = |keys: &str| format!("[[sound]]\nname = 'a'\nclips = ['a.wav']\n{keys}");
    for (text, line, cause) in [
        (sound("weights = [1, 2]"), 4, "2 of them for 1 clips"),
        (sound("random_pitch = [2, 1]"), 4, "the least and then the most"),
        (sound("playback = 'x'"), 4, "no playback named `x`"),
        (sound("curve = [{ parameter = 'rpm', target = 'pitch', points = [[0, 1]] }]"), 4, "no parameter named `rpm`"),
        (sound("[[playlist]]\nname = 'p'\ntracks = ['a']\nswitch = 'bar'"), 7, "need a `bpm`"),
        (sound("[[playlist]]\nname = 'p'\ntracks = [{ sound = 'b' }]"), 6, "no sound named `b`"),
        (
            sound("[[parameter]]\nname = 'p'\ncurve = [{ bus = 'sfx', send = 'ui', points = [[0, 0]] }]"),
            6,
            "bus/sfx/send/ui",
        ),
    ] {
        let message = scene(&text, &[("a.wav", &clip(vec![0.0]))]).unwrap_err().to_string();
        assert!(message.starts_with(&format!("scene.toml:{line}: ")) && message.contains(cause), "{message}");
    }
}

#[test]
fn the_mixer_and_the_engines_life_are_events_and_the_history_is_bounded() {
    let mut engine = steady_project(
        "duck = [{ name = 'd', trigger = 'sfx', target = 'music', release_ms = 80 }]\nsound = [{ name = 'a', clips = ['1@1280'] }]",
    );
    run(&mut engine, "play a; volume ui gain_db=-3; mute all; gain ui gain_db=-1");
    hear(&mut engine, 0.2);
    run(&mut engine, "play a");
    hear(&mut engine, 0.008);
    engine.shut_down();
    let all = events(&mut engine);
    assert!(all.is_sorted_by_key(|event| event.frame));
    assert_eq!(said(&all, "engine_ready"), ["{frame:0}"]);
    assert_eq!(said(&all, "volume_changed"), ["{frame:0,bus:ui,old_db:0.0,new_db:-3.0}"]);
    assert_eq!(said(&all, "mute_changed"), ["{frame:0,bus:null,muted:true}"]);
    assert_eq!(said(&all, "layer_changed")[2], "{frame:0,bus:ui,layer:base,old_db:0.0,new_db:-1.0}");
    assert_eq!(said(&all, "ducking")[..2], ["{frame:128,rule:d,active:true}", "{frame:4992,rule:d,active:false}"]);
    assert!(said(&all, "stopped")[1].contains("shutdown"));
    for _ in 0..300 {
        _ = engine.play("nobody");
    }
    assert_eq!(engine.history().len(), 256);
}

#[test]
fn a_voices_gain_adds_to_its_sounds_however_its_key_is_written() {
    let project = || steady_project("sound = [{ name = 'a', clips = ['1@99'], loop = true, gain_db = -20 }]");
    for key in ["gain_db", "Gain_dB"] {
        let mut set = project();
        let mut given = project();
        let voice = set.play("a").unwrap();
        set.set_voice(voice, key, -6.0, Tween::default()).unwrap();
        given.play(Play::new("a").effect_param(key, -6.0)).unwrap();
        assert_near(db(settle(&mut set, 0.1)), -26.0, 0.001);
        assert_near(db(settle(&mut given, 0.1)), -26.0, 0.001);
    }
}

#[test]
fn no_play_stops_before_it_starts() {
    for (at, ending) in [("", "0.911 unload"), ("", "0.9101 stop v"), ("at=0,0,-999", "0.9101 stop v")] {
        let mut engine = steady_project(&format!(
            "sound = [{{ name = 'a', clips = ['1@999'], start = ['1@9600'], loop = true }}]
            scene.script = \"0.91 play a as=v {at}\\n{ending}\""
        ));
        hear(&mut engine, 1.0);
        let frames = events(&mut engine).into_iter().filter_map(|event| match event.kind {
            EventKind::Started { .. } => Some((event.frame, 0)),
            EventKind::Stopped { .. } => Some((event.frame, 1)),
            _ => None,
        });
        let frames: Vec<_> = frames.collect();
        assert!(frames.len() == 2 && frames.is_sorted() && frames[0].1 == 0, "{ending}: {frames:?}");
    }
}
