//! Each engine, set up through its public API and pulled without a device.

mod firewheel;
mod oddio;
mod tonegraph;

use ::tonegraph::Resampler;

use crate::workload::Workload;

/// Fills a buffer with interleaved stereo.
pub type Render = Box<dyn FnMut(&mut [f32])>;

pub struct Contender {
    pub name: &'static str,
    pub render: Render,
}

pub fn for_workload(workload: &Workload) -> Vec<Contender> {
    let mut contenders = vec![
        Contender { name: "tonegraph", render: tonegraph::start(workload, Resampler::Fast, 0) },
        Contender { name: "Firewheel", render: firewheel::start(workload) },
        Contender { name: "oddio", render: oddio::start(workload) },
    ];
    if workload.is_pitched() {
        contenders.push(Contender { name: "tonegraph-good", render: tonegraph::start(workload, Resampler::Good, 0) });
    } else {
        contenders.push(Contender {
            name: "tonegraph-200-idle-buses",
            render: tonegraph::start(workload, Resampler::Fast, 200),
        });
    }
    contenders
}
