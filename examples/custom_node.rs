//! A node of your own, used from Rust and from a scene.

use serde::{Deserialize, Serialize};
use tonegraph::custom::{Io, Node, NodeError, Param, Ports, Processor, Setup, Tail};
use tonegraph::nodes::{Meter, Oscillator};
use tonegraph::{Error, Loader, Offline, Settings};

/// The description. Its fields are its keys in files and dumps.
#[derive(Serialize, Deserialize)]
struct Overdrive {
    drive_db: f32,
}

impl Node for Overdrive {
    fn kind(&self) -> &str {
        "overdrive"
    }

    fn ports(&self) -> Ports {
        Ports::effect()
    }

    fn params(&self) -> Vec<Param> {
        vec![Param::gain("drive_db", self.drive_db)]
    }

    fn prepare(&self, _: &Setup) -> Result<Box<dyn Processor>, NodeError> {
        Ok(Box::new(OverdriveProcessor))
    }
}

/// The half that runs on the render thread. Any state goes here.
struct OverdriveProcessor;

impl Processor for OverdriveProcessor {
    fn process(&mut self, io: &mut Io<'_>) {
        let drive = io.param(0);
        for (input, output) in io.channels() {
            for (frame, (input, output)) in input.iter().zip(output.iter_mut()).enumerate() {
                let driven = input * drive.at(frame);
                *output = driven / (1.0 + driven.abs());
            }
        }
    }

    fn tail(&self) -> Tail {
        Tail::NONE
    }
}

fn main() -> Result<(), Error> {
    let mut engine = Offline::new(Settings::new())?;
    engine.edit(|graph| {
        graph.add("tone", Oscillator::sine(220.0))?;
        graph.add("crunch", Overdrive { drive_db: 12.0 })?;
        graph.add("level", Meter::new())?;
        graph.chain(["tone", "crunch", "level", "out"])
    })?;
    engine.render(0.5)?;
    println!("{:?}", engine.reading("level")?);

    let text = "node = [{ name = 'crunch', kind = 'overdrive', drive_db = 6 }]";
    let scene = Loader::new().register::<Overdrive>("overdrive").embed("amp.toml", text).load("amp.toml")?;
    println!("{}", scene.offline()?.graph());
    Ok(())
}
