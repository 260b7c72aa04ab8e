//! `tonegraph demo`. Its files are in the binary, so it works wherever that is installed.

use std::path::{Path, PathBuf};

use tonegraph::{Error, Loader};

use crate::arguments::RenderFlags;
use crate::play::play;
use crate::render::render;
use crate::terminal;

macro_rules! embedded {
    ($($name:literal),*) => { Loader::new()$(.embed($name, include_bytes!(concat!("../demo/", $name))))* };
}

pub fn demo(output: Option<&Path>) -> Result<(), Error> {
    let loader = embedded!(
        "demo.toml",
        "bell.flac",
        "building.obj",
        "choir.ogg",
        "crow.ogg",
        "door.ogg",
        "harmonics.ogg",
        "kick.flac",
        "machine.ogg",
        "quiet.ogg",
        "run.ogg",
        "wind.fuma.flac"
    );
    let scene = loader.load("demo.toml")?;
    if let Some(output) = output {
        return render(scene, output, &RenderFlags::default());
    }
    match play(&scene, &Default::default()) {
        Err(Error::Device(cause)) => {
            terminal::print(format_args!("There is no sound card to play on ({cause}), so the demo goes to a file."));
            render(scene, &unused_name(), &RenderFlags::default())
        }
        outcome => outcome,
    }
}

fn unused_name() -> PathBuf {
    let numbered = (2..).map(|number| format!("tonegraph-demo-{number}.wav"));
    let mut names = std::iter::once("tonegraph-demo.wav".into()).chain(numbered).map(PathBuf::from);
    names.find(|name| !name.exists()).unwrap_or_default()
}
