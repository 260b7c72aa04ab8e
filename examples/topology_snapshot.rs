//! Guards a graph's shape with a snapshot test: `cargo test --example topology_snapshot`.

use tonegraph::Graph;
use tonegraph::error::GraphError;
use tonegraph::nodes::{Compressor, Filter, VoiceInput};

fn radio() -> Result<Graph, GraphError> {
    let mut graph = Graph::new();
    graph.add("speech", VoiceInput::new())?;
    graph.add("band", Filter::bandpass(1500.0))?;
    graph.add("songs", VoiceInput::new())?;
    graph.add("duck", Compressor::new(-30.0, 8.0))?;
    graph.chain(["speech", "band", "out"])?;
    graph.chain(["songs", "duck", "out"])?;
    graph.connect("speech", "duck:sidechain")?;
    Ok(graph)
}

fn main() -> Result<(), GraphError> {
    println!("{}", radio()?.diagram().to_dot());
    Ok(())
}

#[test]
fn speech_keys_the_ducker() {
    insta::assert_snapshot!(radio().unwrap());
}
