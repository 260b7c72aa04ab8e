//! Walks past a machine and into a hall, with no window. Usage: `walk PROJECT`, such as the C example's `walk.toml`.

use std::path::PathBuf;
use std::time::Duration;

use bevy_app::prelude::*;
use bevy_app::{ScheduleRunnerPlugin, TaskPoolPlugin};
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::TimePlugin;
use bevy_time::prelude::*;
use bevy_tonegraph::prelude::*;
use bevy_tonegraph::tonegraph::EventKind;
use bevy_transform::prelude::*;

fn main() -> AppExit {
    let Some(project) = std::env::args_os().nth(1).and_then(|path| PathBuf::from(path).canonicalize().ok()) else {
        eprintln!("Name a project that has a sound `machine` and a zone `hall`.");
        return AppExit::error();
    };
    let folder = project.parent().unwrap_or(&project).display().to_string();
    let name = PathBuf::from(project.file_name().unwrap_or_default());

    // A game with a window has these four from `DefaultPlugins`.
    let assets = AssetPlugin { file_path: folder, ..Default::default() };
    App::new()
        .add_plugins((TaskPoolPlugin::default(), TimePlugin, TransformPlugin, assets))
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)))
        .add_plugins(TonegraphPlugin::default())
        .add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(LoadProject(assets.load(name.clone())));
            commands.spawn(AudioListener::default());
            commands.spawn((SoundPlayer::new("machine"), AudioEmitter::default(), Transform::from_xyz(2.0, 0.0, -4.0)));
        })
        .add_systems(Update, (walk, report))
        .run()
}

fn walk(mut listener: Single<&mut Transform, With<AudioListener>>, time: Res<Time>, mut exit: MessageWriter<AppExit>) {
    listener.translation.x += 2.0 * time.delta_secs();
    if listener.translation.x > 6.0 {
        exit.write(AppExit::Success);
    }
}

fn report(mut events: MessageReader<AudioEvent>, mut errors: MessageReader<AudioError>) {
    for event in events.read() {
        if let EventKind::ZoneEntered { zone, .. } = &event.kind {
            println!("Entered the zone {zone}.");
        }
    }
    for AudioError { error, .. } in errors.read() {
        eprintln!("{error}");
    }
}
