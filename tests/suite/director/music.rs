use std::time::Duration;

use proptest::prelude::*;
use tonegraph::Engine;
use tonegraph::sounds::{MusicState, Playlist, Sound};

use super::*;

const SOUNDS: &str = "sound = [{ name = 'a', clips = ['1@30001'] }, { name = 'b', clips = ['2@20003'] }, { name = 'c', clips = ['4@96000'] }, { name = 'hit', clips = ['8@1'] }]";

fn playlists(lists: &str, script: &str) -> Offline {
    steady_project(&format!(
        "{SOUNDS}\nplaylist = [{lists}]\nscene = {{ script = '''{}''' }}",
        script.replace(';', "\n")
    ))
}

fn starts(engine: &mut Offline) -> Vec<(u64, String)> {
    let start = |event: tonegraph::Event| {
        if let EventKind::Started { sound, .. } = event.kind { Some((event.frame, sound.to_string())) } else { None }
    };
    events(engine).into_iter().filter_map(start).collect()
}

fn assert_starts(engine: &mut Offline, expected: &[(u64, &str)]) {
    assert_eq!(starts(engine), expected.iter().map(|&(frame, sound)| (frame, sound.into())).collect::<Vec<_>>());
}

#[test]
fn tracks_join_on_the_frame_even_across_pauses_and_a_list_can_end() {
    for pause in ["pause bus/master;0.9 resume bus/master", "music pause;0.9 music resume"] {
        let mut engine = playlists(
            "{ name = 'p', tracks = ['a', 'b', 'a'], crossfade_ms = 0, loop = false }",
            &format!("0 music play p;0.6 {pause}"),
        );
        let heard = runs(&hear(&mut engine, 2.5));
        let last = &heard[heard.len() - 4..];
        assert_eq!((last[0].0, last[1], last[2], last[3].0), (1.0, (2.0, 20_003), (1.0, 30_001), 0.0));
        let states = said(&engine.history(), "music_state")
            .into_iter()
            .map(|line| line.split([':', ',']).nth(3).unwrap().to_owned());
        assert_eq!(states.collect::<Vec<_>>(), ["playing", "paused", "playing", "idle"]);
    }
}

#[test]
fn each_track_has_its_own_crossfade() {
    let mut engine = playlists(
        "{ name = 'p', tracks = ['a', { sound = 'b', crossfade_ms = 200 }], crossfade_ms = 100 }",
        "0 music play p",
    );
    let out = hear(&mut engine, 1.0);
    assert_starts(&mut engine, &[(0, "a"), (20_401, "b"), (35_604, "a")]);
    assert_near(out[20_401 + 4800], 3.0 * 0.5f32.sqrt(), 0.03);
}

#[test]
fn a_change_waits_for_the_switch_and_the_minimum_unless_it_cuts_in() {
    for (old, new, frame) in [
        ("switch = 'beat'", "", Some(24_000)),
        ("switch = 'bar', beats_per_bar = 3", "", Some(72_000)),
        ("switch = 'end'", "", Some(96_000)),
        ("switch = 'beat', min_play_s = 2.1", "", Some(120_000)),
        ("min_play_s = 1.25", "", Some(60_000)),
        ("switch = 'end', min_play_s = 9", ", interrupt = 'now'", Some(4800)),
        ("switch = 'now'", ", interrupt = 'never'", None),
    ] {
        let lists = format!(
            "{{ name = 'p', state = 'x', tracks = ['c'], crossfade_ms = 0, bpm = 120, {old} }}, {{ name = 'q', state = 'y', tracks = ['a'], crossfade_ms = 0{new} }}"
        );
        let mut engine = playlists(&lists, "0 state x;0.1 state y.boss");
        hear(&mut engine, 3.0);
        assert_eq!(
            starts(&mut engine).into_iter().find(|(_, sound)| sound == "a").map(|(frame, _)| frame),
            frame,
            "{old}{new}"
        );
    }
}

#[test]
fn a_playlist_that_is_entered_again_restarts_or_resumes() {
    for (reentry, expected) in
        [("restart", [(48_000, "a"), (78_001, "b")]), ("resume", [(48_000, "b"), (48_000 + 50_004 - 38_400, "a")])]
    {
        let list =
            format!("{{ name = 'p', state = 'x', tracks = ['a', 'b'], crossfade_ms = 0, reentry = '{reentry}' }}");
        let mut engine = playlists(&list, "0 state x;0.8 state none;1 state x");
        hear(&mut engine, 1.7);
        assert_starts(&mut engine, &[(0, "a"), (30_001, "b"), expected[0], expected[1]]);
    }
}

#[test]
fn a_shuffled_list_plays_every_track_each_round() {
    let mut engine =
        playlists("{ name = 'p', tracks = ['a', 'b', 'c'], crossfade_ms = 0, shuffle = true }", "0 music play p");
    hear(&mut engine, 30.0);
    let order: String = starts(&mut engine).into_iter().map(|(_, sound)| sound).collect();
    assert!(order.as_bytes().as_chunks::<3>().0.iter().all(|round| b"abc".iter().all(|track| round.contains(track))));
    assert!(!order.starts_with(&order[..3].repeat(5)), "{order}");
}

#[test]
fn a_level_picks_its_playlist_and_the_most_exact_state_wins() {
    let lists = "playlist = [{ name = 'l', level = 'cave', tracks = ['a'] }, { name = 's', state = 'war', tracks = ['b'] }, { name = 't', state = 'war.boss', tracks = ['c'] }]";
    let mut engine = steady_project(&format!(
        "{SOUNDS}\n{}\nlevel = [{{ name = 'cave' }}, {{ name = 'field' }}]",
        lists.replace("] }", "], crossfade_ms = 0 }")
    ));
    for (line, level) in [
        ("level cave", 1.0),
        ("state war.boss.orc", 4.0),
        ("state war", 2.0),
        ("level field", 2.0),
        ("music play l", 1.0),
        ("music auto", 2.0),
        ("state peace", 0.0),
    ] {
        run(&mut engine, line);
        assert_eq!(settle(&mut engine, 0.08), level, "{line}");
    }
}

#[test]
fn beats_bars_and_stingers_are_on_their_frames() {
    let mut engine = playlists(
        "{ name = 'p', tracks = ['c'], crossfade_ms = 0, bpm = 130, beats_per_bar = 2 }",
        "0 music play p;0.1 stinger hit on=bar",
    );
    let out = hear(&mut engine, 1.0);
    assert_eq!(out.iter().position(|&sample| sample == 12.0), Some(44_308));
    assert_eq!(
        said(&engine.history(), "beat"),
        ["{frame:0,bar:1,beat:1}", "{frame:22154,bar:1,beat:2}", "{frame:44308,bar:2,beat:1}"]
    );
    assert_eq!(said(&engine.history(), "bar"), ["{frame:0,bar:1}", "{frame:44308,bar:2}"]);
}

#[test]
fn stems_fade_by_parameter_and_stay_in_step() {
    let mut engine = offline(mono());
    let stem = noise(30_000, 1);
    engine.add_clip("up", &clip(stem.clone()));
    engine.add_clip("down", &clip(stem.iter().map(|sample| -sample).collect()));
    engine.define(tonegraph::sounds::Parameter::new("heat")).unwrap();
    let curve = tonegraph::sounds::Curve::new("heat", tonegraph::sounds::CurveTarget::Blend, [[0.0, 0.0], [1.0, 1.0]]);
    engine
        .define(Sound::new("song").clips(["up"]).layer(tonegraph::sounds::SoundLayer::new(["down"]).curve(curve)))
        .unwrap();
    engine.define(Playlist::new("p", ["song"]).crossfade_ms(0.0)).unwrap();
    run(&mut engine, "music play p");
    assert_eq!(hear(&mut engine, 0.5), stem[..24_000]);
    run(&mut engine, "param heat 1");
    assert_eq!(peak(&hear(&mut engine, 2.0)[4800..]), 0.0);
}

#[test]
fn music_runs_on_without_a_gap_while_the_games_thread_stalls_for_ten_seconds() {
    let (mut engine, mut renderer) = Engine::pulled(mono()).unwrap();
    let tracks = [noise(30_001, 1), noise(20_003, 2)];
    for (name, samples) in ["a", "b"].into_iter().zip(&tracks) {
        engine.add_clip(name, &clip(samples.clone()));
        engine.define(Sound::new(name).clips([name])).unwrap();
    }
    engine.define(Playlist::new("p", ["a", "b"]).state("menu").crossfade_ms(0.0)).unwrap();
    engine.set_state("menu");
    // From here on nothing calls the engine. This thread is only the sound card.
    let mut out = vec![0.0; 10 * RATE];
    for callback in out.chunks_mut(480) {
        assert_eq!(render_counting(&mut renderer, callback), 0);
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(out.into_iter().eq(tracks.concat().into_iter().cycle().take(10 * RATE)));
}

#[test]
fn next_fades_a_track_out_for_the_one_after_it() {
    let mut engine =
        playlists("{ name = 'p', tracks = ['c', 'a'], crossfade_ms = 100 }", "0 music play p;0.2 music next");
    assert_eq!(settle(&mut engine, 0.4), 1.0);
    assert_eq!(ends(&mut engine), [End::Stopped(StopReason::Faded)]);
}

#[test]
fn a_crossfade_stands_still_during_a_pause() {
    let lists = "{ name = 'p', state = 'x', tracks = ['c'] }, { name = 'q', state = 'y', tracks = ['a'] }";
    let out = hear(&mut playlists(lists, "0 state x;0.5 state y;0.7 pause bus/music;2.7 resume bus/music"), 3.0);
    let unpaused = hear(&mut playlists(lists, "0 state x;0.5 state y"), 1.0);
    assert_near(span(&out, 2.8, 3.0)[0], span(&unpaused, 0.81, 1.0)[0], 0.02);
}

#[test]
fn a_track_that_loses_its_voice_comes_back() {
    let mut engine = playlists("{ name = 'p', tracks = ['c'] }", "0 voices 1;0 music play p;0.1 say b");
    let out = hear(&mut engine, 1.0);
    assert_eq!([0.05, 0.3, 0.8].map(|seconds| span(&out, seconds, 1.0)[0]), [4.0, 2.0, 4.0]);
}

#[test]
fn a_playlist_starts_once_its_group_has_been_loaded() {
    let text = "sound = [{ name = 'a', clips = ['1@99'], loop = true, group = 'g' }]";
    let mut engine =
        steady_project(&format!("{text}\nplaylist = [{{ name = 'p', tracks = ['a'], crossfade_ms = 0 }}]"));
    for (line, level) in [("music play p", 0.0), ("load g", 1.0)] {
        run(&mut engine, line);
        assert_eq!(settle(&mut engine, 0.08), level);
    }
}

/// What the music should be doing, from the commands alone. Time is in ticks of 80 ms, and a crossfade takes four.
#[derive(Default)]
struct Model {
    state: Option<usize>,
    playing: Option<usize>,
    wanted: Option<Option<usize>>,
    fade_left: u32,
    is_paused: bool,
}

impl Model {
    fn obey(&mut self, command: u8) -> String {
        let (goal, line) = match command {
            0..=2 => (Some(*self.state.insert(command.into())), format!("state s{command}")),
            3 => (Some(1), "music play p1".into()),
            4 => (self.state, "music auto".into()),
            5 if self.is_paused => {
                *self = Self { state: self.state, ..Self::default() };
                return "music stop".into();
            }
            5 => (None, "music stop".into()),
            _ => {
                self.is_paused = !self.is_paused;
                return format!("music {}", if self.is_paused { "pause" } else { "resume" });
            }
        };
        self.wanted = Some(goal).filter(|goal| *goal != self.playing);
        line
    }

    fn tick(&mut self) -> MusicState {
        if !self.is_paused {
            if let Some(goal) = self.wanted.take() {
                self.fade_left = if std::mem::replace(&mut self.playing, goal).is_some() { 4 } else { self.fade_left };
            }
            self.fade_left = self.fade_left.saturating_sub(1);
        }
        match (self.playing.is_some(), self.fade_left > 0) {
            (false, false) => MusicState::Idle,
            _ if self.is_paused => MusicState::Paused,
            (true, false) => MusicState::Playing,
            (true, true) => MusicState::Crossfading,
            (false, true) => MusicState::Stopping,
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_state_machine_follows_its_model_and_every_change_is_smooth(commands in prop::collection::vec(prop::option::of(0..7u8), 1..40)) {
        let mut engine = offline(mono());
let mut model = Model::default();
let mut out = vec![0.0; 2];
        for index in 0..3 {
            engine.add_clip(&format!("c{index}"), &clip(vec![f32::from(1u8 << index); 99]));
            engine.define(Sound::new(&format!("t{index}")).clips([format!("c{index}")]).looping(true)).unwrap();
            engine.define(Playlist::new(&format!("p{index}"), [&*format!("t{index}")]).state(&format!("s{index}")).crossfade_ms(304.0)).unwrap();
        }
        hear(&mut engine, 0.08);
        for command in commands.into_iter().chain([None; 5]) {
            if let Some(command) = command {
run(&mut engine, &model.obey(command));
}
            out.extend(hear(&mut engine, 0.08));
            prop_assert_eq!(engine.music_state(), model.tick());
        }
        let level = model.playing.filter(|_| !model.is_paused).map_or(0.0, |index| f32::from(1u8 << index));
        prop_assert_eq!(out[out.len() - 1], level);
        assert_below(largest_difference(&out[1..], &out[..out.len() - 1]), 7.0 / 500.0);
    }
}
