//! Renders a scene through an app, to raw floats, and captures it.
//!
//! Usage: `render ASSETS SCENE SAMPLES CAPTURE`, with whole paths. The scene and its clips lie in the folder `ASSETS`.

use std::error::Error;
use std::path::Path;

use bevy_app::TaskPoolPlugin;
use bevy_app::prelude::*;
use bevy_asset::prelude::*;
use bevy_tonegraph::Output;
use bevy_tonegraph::prelude::*;
use bevy_tonegraph::tonegraph::Scene;

const FRAME_SAMPLES: usize = 1600;

fn main() -> Result<(), Box<dyn Error>> {
    let [folder, path, samples_path, capture] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err("usage: render ASSETS SCENE SAMPLES CAPTURE".into());
    };
    let scene = Scene::load(path)?;
    let settings = scene.settings().capture(capture);
    let assets =
        AssetPlugin { file_path: folder.clone(), watch_for_changes_override: Some(false), ..Default::default() };
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), assets));
    app.add_plugins(TonegraphPlugin { settings, output: Output::Offline, ..Default::default() });

    let project = app.world().resource::<AssetServer>().load(Path::new(path).strip_prefix(folder)?.to_owned());
    let project = app.world_mut().spawn(LoadProject(project)).id();
    while !app.world().entity(project).contains::<ProjectReady>() {
        app.update();
    }

    let audio = app.world().resource::<Audio>();
    let frames = audio.frames(scene.duration_s().ok_or("the scene has no `duration_s`")?);
    let channels = audio.layout().channels();
    let mut samples = vec![0.0f32; frames as usize * channels];
    for piece in samples.chunks_mut(FRAME_SAMPLES * channels) {
        app.update();
        app.world_mut().resource_mut::<Audio>().offline().ok_or("it is not offline")?.render_into(piece)?;
    }
    app.world_mut().resource_mut::<Audio>().finish_capture()?;
    Ok(std::fs::write(samples_path, samples.iter().flat_map(|sample| sample.to_le_bytes()).collect::<Vec<_>>())?)
}
