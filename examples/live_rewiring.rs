//! Edits a graph while it plays: `cargo run --features device --example live_rewiring`.

use std::thread::sleep;
use std::time::Duration;

use tonegraph::nodes::{ClipPlayer, Filter, Reverb};
use tonegraph::{Engine, Error, Settings, Tween};

fn main() -> Result<(), Error> {
    let clip = tonegraph::load_clip("cli/demo/machine.ogg")?;
    let mut engine = Engine::live(Settings::new())?;
    let listen = |what: &str| {
        println!("{what}");
        sleep(Duration::from_secs(2));
    };

    engine.edit(|graph| {
        graph.add("machine", ClipPlayer::new(&clip).looping(true).gain_db(-6.0))?;
        graph.connect("machine", "out")
    })?;
    listen("The loop, dry.");

    engine.edit(|graph| {
        graph.add("door", Filter::lowpass(300.0))?;
        graph.add("hall", Reverb::new(3.0))?;
        graph.disconnect("machine", "out")?;
        graph.chain(["machine", "door", "hall", "out"])?;
        graph.connect("door", "out")
    })?;
    listen("Behind a door, in a hall.");

    engine.set("door", "cutoff_hz", 8000.0, Tween::seconds(1.5))?;
    listen("The door opens.");

    engine.edit(|graph| {
        graph.remove("machine")?;
        graph.ring_out("hall", 3.0)
    })?;
    listen("The loop goes, and the hall rings on.");
    Ok(())
}
