//! A clip that is cut in two and joined equals the whole.

use fastrand::Rng;
use proptest::prelude::*;

use super::sounds::{CLIP_RATES, Project, chord, pitch};
use super::*;

/// Has the sounds `whole`, `head` and `tail`, `led_in` with the head as its start clip, and playlists of them.
fn cut_project(random: &mut Rng) -> Project {
    let mut project = Project::new(random, "");
    let rate = random.choice(CLIP_RATES).unwrap();
    let frames = rate as usize / 2;
    let channels: Vec<_> = (0..random.usize(1..=2)).map(|_| chord(rate, frames, random)).collect();
    let cut = random.usize(frames / 10..9 * frames / 10);
    let [whole, head, tail] = [0..frames, 0..cut, cut..frames].map(|part| {
        let channels = channels.iter().map(|channel| channel[part.clone()].to_vec()).collect();
        project.add_clip(clip_with(rate, channels, cut.is_multiple_of(2)))
    });

    let keys = format!("bus = 'sfx'\nstream = STREAM\npitch = {}", pitch(random));
    for (name, clip) in [("whole", &whole), ("head", &head), ("tail", &tail)] {
        project.text += &format!("[[sound]]\nname = '{name}'\nclips = [{clip}]\n{keys}\n");
    }
    project.text += &format!("[[sound]]\nname = 'led_in'\nstart = [{head}]\nclips = [{tail}]\n{keys}\n");
    project.text += "[[playlist]]\nname = 'parts'\ntracks = ['head', 'tail']\ncrossfade_ms = 0\nloop = false\n";
    project
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_clip_cut_in_two_and_joined_equals_the_whole(seed: u64, is_streamed: bool) {
        let scene = cut_project(&mut Rng::with_seed(seed)).scene(is_streamed);
        let render = |commands: &str| {
            let mut engine = scene.offline().unwrap();
            run(&mut engine, commands);
            hear(&mut engine, 1.0)
        };
        let whole = render("play whole");
        // A part that is followed by nothing may ring for a little longer than a clip that was never to be joined.
        let end = whole.iter().rposition(|&sample| sample != 0.0).unwrap() - 64;
        for commands in ["play led_in", "music play parts", "say head; say tail"] {
            let difference = largest_difference(&render(commands)[..end], &whole[..end]);
            prop_assert!(f64::from(difference) < TOLERANCE, "`{commands}` differs by {difference}");
        }
    }
}
