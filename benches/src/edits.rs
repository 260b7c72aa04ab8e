//! What it costs to add one node to a large graph, and commit. The graph is chains of ten gains, which all reach the output.

use std::time::Duration;

use cpu_time::ThreadTime;
use firewheel::nodes::volume::VolumeNode;
use fundsp::prelude32::{AudioUnit, Net, mul, pass};
use tonegraph::nodes::Gain;
use tonegraph::{Engine, Error, Settings};

use crate::contenders::firewheel::activate;
use crate::workload::CALLBACK_FRAMES;

const CHAIN: usize = 10;
/// Each has two edits, since the first finds the cache full of another engine.
const ROUNDS: usize = 6;

/// Makes one edit and gives its time, and then lets it land.
type Editor = Box<dyn FnMut() -> Duration>;

fn timed(work: impl FnOnce()) -> Duration {
    let start = ThreadTime::now();
    work();
    start.elapsed()
}

fn ours(nodes: usize) -> Result<Editor, Error> {
    let (mut engine, mut renderer) = Engine::pulled(Settings::new())?;
    engine.edit(|graph| {
        let mut last = graph.id("out")?;
        for index in 0..nodes {
            let node = graph.add(&format!("gain {index}"), Gain::new(-1.0))?;
            let next = if index % CHAIN == 0 { graph.id("out")? } else { last };
            graph.connect(node, next)?;
            last = node;
        }
        Ok(())
    })?;
    let mut names = (0..).map(|index| format!("new {index}"));
    Ok(Box::new(move || {
        let name = names.next().unwrap_or_default();
        let time = timed(|| {
            engine.edit(|graph| graph.add(&name, Gain::new(-1.0)).and_then(|node| graph.connect(node, "out"))).unwrap()
        });
        renderer.render(&mut [0.0; 8 * CALLBACK_FRAMES]);
        engine.update();
        time
    }))
}

fn fundsp(nodes: usize) -> Editor {
    let mut net = Net::new(0, 1);
    let mut total = net.push(Box::new(pass()));
    let mut last = total;
    // A port takes one edge, so the last node of each chain is a sum.
    for index in 1..nodes {
        let is_sum = index % CHAIN == 0;
        let node = if is_sum { net.push(Box::new(pass() + pass())) } else { net.push(Box::new(mul(0.9))) };
        if index % CHAIN != 1 {
            net.connect(last, 0, node, 0);
        }
        if is_sum {
            net.connect(std::mem::replace(&mut total, node), 0, node, 1);
        }
        last = node;
    }
    net.connect_output(total, 0, 0);
    let mut backend = net.backend();
    Box::new(move || {
        let time = timed(|| {
            let node = net.push(Box::new(mul(0.9)));
            net.connect(std::mem::replace(&mut total, node), 0, node, 0);
            net.connect_output(node, 0, 0);
            net.commit();
        });
        backend.get_mono();
        time
    })
}

fn firewheel(nodes: usize) -> Editor {
    let (mut context, mut process) = activate(128);
    let mut last = context.graph_out_node_id();
    for index in 0..nodes {
        let node = context.add_node(VolumeNode::from_decibels(-1.0), None).unwrap();
        context
            .connect_stereo(node, if index % CHAIN == 0 { context.graph_out_node_id() } else { last }, false)
            .unwrap();
        last = node;
    }
    Box::new(move || {
        let time = timed(|| {
            let node = context.add_node(VolumeNode::from_decibels(-1.0), None).unwrap();
            context.connect_stereo(node, context.graph_out_node_id(), false).unwrap();
            context.update().unwrap();
        });
        process(&mut [0.0; 2 * CALLBACK_FRAMES]);
        time
    })
}

pub fn print() -> Result<(), Error> {
    println!("edit, in microseconds");
    for nodes in [100, 1000, 10_000] {
        let mut editors = [ours(nodes)?, fundsp(nodes), firewheel(nodes)];
        let mut best = [Duration::MAX; 3];
        for _ in 0..ROUNDS {
            for (edit, best) in editors.iter_mut().zip(&mut best) {
                *best = edit().min(edit()).min(*best);
            }
        }
        let [ours, fundsp, firewheel] = best.map(|time| time.as_secs_f64() * 1e6);
        println!(
            "  {nodes:6} nodes: tonegraph {ours:.0}, fundsp {fundsp:.0} ({:.1}x), Firewheel {firewheel:.0} ({:.1}x)",
            fundsp / ours,
            firewheel / ours
        );
    }
    Ok(())
}
