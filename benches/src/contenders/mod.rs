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
    let mut contenders = vec![("tonegraph", ours(Settings::new(), 0))];
    if workload.kind != Kind::Mix {
        contenders.push(("tonegraph fast", ours(fast, 0)));
    }
    contenders.extend(in_each_format(workload, "OpenAL Soft", "Linear"));
    if workload.kind <= Kind::Spatial {
        contenders.extend([
            ("Firewheel", firewheel::start(workload)),
            ("oddio", oddio::start(workload)),
            ("fundsp", fundsp::start(workload)),
            ("kira", kira::start(workload)),
        ]);
    }
    if is_usual {
        let floats = Workload { has_floats: true, ..workload.clone() };
        contenders.push(("tonegraph floats", tonegraph::start(&floats, Settings::new(), 0)));
        contenders.push(("tonegraph baseline", ours(Settings::new().simd(Simd::Baseline), 0)));
    }
    if is_usual && workload.kind == Kind::Mix {
        contenders.push(("tonegraph with 200 idle buses", ours(Settings::new(), 200)));
    } else if is_usual && workload.kind == Kind::Pitched {
        contenders.extend(with_sincs(workload));
    }
    contenders
}

/// OpenAL Soft is the one peer that plays 16-bit samples too. Under one name, the faster format counts.
fn in_each_format(workload: &Workload, name: &'static str, resampler: &str) -> Vec<(&'static str, Render)> {
    let floats = (!workload.has_floats).then(|| Workload { has_floats: true, ..workload.clone() });
    let formats = floats.iter().chain([workload]);
    formats.filter_map(|workload| Some((name, openal::start(workload, resampler)?))).collect()
}

pub fn with_sincs(workload: &Workload) -> Vec<(&'static str, Render)> {
    let ours = |resampler| tonegraph::start(workload, Settings::new().resampler(resampler), 0);
    let theirs = in_each_format(workload, "OpenAL Soft bsinc24", "23rd order Sinc (fast)");
    std::iter::once(("tonegraph best", ours(Resampler::Best))).chain(theirs).collect()
}
