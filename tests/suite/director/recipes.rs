//! Each scene of `docs/recipes.md` does what its text says. A tone stands in for each clip.

use super::*;

const PAGE: &str = include_str!("../../../docs/recipes.md");
const AMPLITUDE: f64 = 0.1;

struct Rendered {
    clips: Vec<&'static str>,
    channels: Clip,
}

impl Rendered {
    fn of(heading: &str) -> Self {
        let section = PAGE.split_once(&format!("## {heading}\n")).unwrap().1;
        let text = section.split("```").nth(1).unwrap().strip_prefix("toml").unwrap();
        let names: Vec<&str> = text.split('"').filter(|word| word.ends_with(".wav")).collect();
        let tones: Vec<Clip> = (0..names.len()).map(|index| clip(tone(hz_of(index), 1.0, AMPLITUDE))).collect();
        let scene = scene(text, &names.iter().copied().zip(&tones).collect::<Vec<_>>()).unwrap();
        Self { clips: names, channels: scene.offline().unwrap().render(scene.duration_s().unwrap()).unwrap() }
    }

    /// A clip's gain at a pitch, over both channels, for a quarter of a second.
    fn gain_db(&self, clip: &str, pitch: f64, from_s: f64) -> f64 {
        let hz = pitch * hz_of(self.clips.iter().position(|name| name.strip_suffix(".wav") == Some(clip)).unwrap());
        let power =
            |channel| libm::pow(10.0, level_db(span(self.channels.channel(channel), from_s, from_s + 0.25), hz) / 10.0);
        db((power(0) + power(1)).sqrt() / AMPLITUDE)
    }

    /// The clips that can be heard at their own pitch.
    fn heard(&self, from_s: f64) -> Vec<&str> {
        let clips = self.clips.iter().map(|name| name.strip_suffix(".wav").unwrap());
        clips.filter(|clip| self.gain_db(clip, 1.0, from_s) > -40.0).collect()
    }
}

fn hz_of(index: usize) -> f64 {
    200.0 + 330.0 * index as f64
}

#[test]
fn footsteps_by_surface() {
    let steps = Rendered::of("Footsteps by surface");
    let mut surfaces = [0.1, 1.1, 2.1].map(|from_s| steps.heard(from_s)[0]);
    surfaces[..2].sort();
    assert_eq!(surfaces, ["stone1", "stone2", "wood"]);
}

#[test]
fn a_gun_by_distance() {
    let shots = Rendered::of("A gun by distance");
    assert_eq!(
        [0.1, 0.5, 2.5].map(|from_s| shots.heard(from_s)),
        [vec!["crack"], vec!["shell", "crack"], vec!["boom"]]
    );
}

#[test]
fn a_vehicle() {
    let drive = Rendered::of("A vehicle");
    assert_eq!(drive.heard(0.5), ["idle"]);
    assert_near(drive.gain_db("roar", 1.25, 1.5), 0.0, 0.2);
    assert_below(drive.gain_db("idle", 3.0, 1.5), -60.0);
}

#[test]
fn a_forest() {
    let walk = Rendered::of("A forest");
    let heard: Vec<Vec<&str>> = (2..40).map(|half_seconds| walk.heard(f64::from(half_seconds) / 2.0)).collect();
    assert!(heard.iter().all(|clips| clips.contains(&"wind")));
    for clips in [vec!["wind"], vec!["wren", "wind"], vec!["owl", "wind"]] {
        assert!(heard.contains(&clips), "{heard:?}");
    }
    assert_eq!(walk.heard(23.0), [""; 0]);
}

#[test]
fn layered_combat_music() {
    let music = Rendered::of("Layered combat music");
    let heard = [1.7, 2.5, 3.01, 5.5].map(|from_s| music.heard(from_s));
    assert_eq!(heard, [vec!["stroll"], vec!["fill"], vec!["drums"], vec!["drums", "brass"]]);
}

#[test]
fn a_pause_menu() {
    let game = Rendered::of("A pause menu");
    assert_eq!([1.5, 2.5].map(|from_s| game.heard(from_s)), [["theme", "click"], ["theme", "fire"]]);
    assert_near(game.gain_db("theme", 1.0, 1.5), -12.0, 0.1);
}

#[test]
fn slow_motion() {
    let game = Rendered::of("Slow motion");
    assert_near(game.gain_db("alarm", 0.4, 1.5), 0.0, 0.1);
    assert_eq!([1.5, 2.5].map(|from_s| game.heard(from_s)), [["heart"], ["alarm"]]);
}

#[test]
fn a_radio_voice() {
    let lines = Rendered::of("A radio voice");
    assert_below(lines.gain_db("orders", 3.0, 0.5), -80.0);
    assert!(lines.gain_db("orders", 3.0, 1.5) > -70.0);
    // The highpass takes 16 dB from this tone, which the drive more than gives back.
    assert_near(lines.gain_db("orders", 1.0, 1.5), 2.0, 1.0);
}

#[test]
fn saving() {
    let game = Rendered::of("Saving");
    assert_eq!([2.5, 3.5].map(|from_s| game.heard(from_s)), [vec![], vec!["river", "theme"]]);
}
