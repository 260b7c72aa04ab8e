//! Times the plug-in's share of a frame, by how many emitters there are and how many of them move. Run it with `--release`.

use std::time::{Duration, Instant};

use bevy_app::TaskPoolPlugin;
use bevy_app::prelude::*;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_tonegraph::prelude::*;
use bevy_tonegraph::tonegraph::Clip;
use bevy_tonegraph::{AudioSystems, Output};
use bevy_transform::TransformSystems;
use bevy_transform::prelude::*;

const FRAMES: usize = 300;

#[derive(Component)]
struct Moving;

#[derive(Default, Resource)]
struct Times {
    start: Option<Instant>,
    frames: Vec<Duration>,
}

fn main() {
    let baseline = median_frame(100, 100);
    for (emitters, moving) in [(100, 100), (10_000, 100), (10_000, 10_000)] {
        let time = median_frame(emitters, moving);
        println!(
            "{emitters:6} emitters, {moving:6} moving: {time:9.1?}, {:5.1} times",
            time.div_duration_f32(baseline)
        );
    }
}

fn median_frame(emitters: usize, moving: usize) -> Duration {
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TransformPlugin, AssetPlugin::default()));
    app.add_plugins(TonegraphPlugin { output: Output::Offline, ..Default::default() });
    app.init_resource::<Times>().add_systems(Update, wander);
    app.add_systems(PostUpdate, start_timer.after(TransformSystems::Propagate).before(AudioSystems::Projects));
    app.add_systems(PostUpdate, stop_timer.after(AudioSystems::CleanUp));

    let hum = Clip::new(48_000, vec![vec![0.01; 4800]]).expect("it is a valid clip");
    let hum = app.world_mut().resource_mut::<Assets<AudioClip>>().add(AudioClip(hum));
    for number in 0..emitters {
        let place = Transform::from_xyz((number % 100) as f32 * 20.0, 0.0, (number / 100) as f32 * 20.0);
        let mut entity =
            app.world_mut().spawn((AudioEmitter::default(), SoundPlayer::new(hum.clone()).looping(), place));
        if number < moving {
            entity.insert(Moving);
        }
    }
    for _ in 0..FRAMES {
        app.update();
        let mut audio = app.world_mut().resource_mut::<Audio>();
        audio.offline().expect("it is offline").render(1.0 / 60.0).expect("that is a valid time");
    }
    let frames = &mut app.world_mut().resource_mut::<Times>().frames;
    frames.sort();
    frames[FRAMES / 2]
}

fn wander(mut movers: Query<&mut Transform, With<Moving>>) {
    for mut transform in &mut movers {
        transform.translation.x += 0.05;
    }
}

fn start_timer(mut times: ResMut<Times>) {
    times.start = Some(Instant::now());
}

fn stop_timer(mut times: ResMut<Times>) {
    if let Some(start) = times.start {
        times.frames.push(start.elapsed());
    }
}
