//! A game server with no audio owns the mixer, and its clients follow.

use tonegraph::mixer::{Bus, Change, Duck, Mixer};
use tonegraph::{Offline, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut server = Mixer::new();
    server.apply(Bus::new("crowd").parent("ambient").gain_db(-3.0))?;
    server.apply(Duck::new("referee", "voice", "crowd"))?;

    // A client that joins is sent the whole state. Its player's sliders stay its own.
    let welcome = serde_json::to_string(&server)?;
    let mut client = Offline::new(Settings::new())?;
    client.change_preferences(|preferences| preferences.set_volume_db("crowd", -10.0))?;
    client.set_mixer(serde_json::from_str(&welcome)?)?;

    // From then on it is sent each change.
    let goal = Change::gain_db("crowd", 6.0).over_s(0.5);
    let message = serde_json::to_string(&goal)?;
    server.apply(goal)?;
    client.mix(serde_json::from_str::<Change>(&message)?)?;

    println!("{message}");
    for layer in client.layers("crowd")? {
        println!("{:8} {:6.1} dB  {:?}", layer.layer.name(), layer.gain_db, layer.entries);
    }
    assert_eq!(client.mixer(), server);
    Ok(())
}
