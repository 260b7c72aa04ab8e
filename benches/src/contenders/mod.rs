//! Each engine, set up through its public API and pulled without a device.

pub mod firewheel;
mod fundsp;
mod kira;
mod oddio;
mod openal;
pub mod tonegraph;

use ::tonegraph::{Resampler, Settings, Simd};

use crate::workload::{Kind, Workload};

/// Takes any new positions of the voices, and fills a buffer with interleaved stereo.
pub type Render = Box<dyn FnMut(Option<&[[f32; 3]]>, &mut [f32])>;

pub fn for_workload(workload: &Workload) -> Vec<(&'static str, Render)> {
    let ours = |settings: Settings, idle_buses| tonegraph::start(workload, settings, idle_buses);
    let fast = Settings::new().resampler(Resampler::Fast);
    let is_usual = workload.voices.len() == 256 && workload.clips.len() <= 32;
    let mut contenders = vec![("tonegraph", ours(fast.clone(), 0))];
    contenders.extend(openal::start(workload, "Linear").map(|render| ("OpenAL Soft", render)));
    if workload.kind <= Kind::Spatial {
        contenders.extend([
            ("Firewheel", firewheel::start(workload)),
            ("oddio", oddio::start(workload)),
            ("fundsp", fundsp::start(workload)),
            ("kira", kira::start(workload)),
        ]);
    }
    if is_usual {
        contenders.push(("tonegraph baseline", ours(fast.clone().simd(Simd::Baseline), 0)));
    }
    if is_usual && workload.kind == Kind::Mix {
        contenders.push(("tonegraph with 200 idle buses", ours(fast, 200)));
    } else if is_usual && workload.kind == Kind::Pitched {
        contenders.extend(with_sincs(workload));
    }
    contenders
}

pub fn with_sincs(workload: &Workload) -> Vec<(&'static str, Render)> {
    let ours = |resampler| tonegraph::start(workload, Settings::new().resampler(resampler), 0);
    let theirs = openal::start(workload, "23rd order Sinc (fast)").map(|render| ("OpenAL Soft bsinc24", render));
    [("tonegraph good", ours(Resampler::Good)), ("tonegraph best", ours(Resampler::Best))]
        .into_iter()
        .chain(theirs)
        .collect()
}
