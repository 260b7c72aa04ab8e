//! tonegraph, with its limiter on.

use tonegraph::mixer::Bus;
use tonegraph::{Clip, Engine, Error, Play, Resampler, Settings};

use super::Render;
use crate::workload::{BUSES, Workload};

pub fn start(workload: &Workload, resampler: Resampler, idle_buses: usize) -> Render {
    try_start(workload, resampler, idle_buses).expect("the workload is valid")
}

fn try_start(workload: &Workload, resampler: Resampler, idle_buses: usize) -> Result<Render, Error> {
    let (mut engine, mut renderer) =
        Engine::pulled(Settings::new().max_voices(workload.voices.len()).resampler(resampler))?;
    let buses = (0..BUSES).map(|bus| Bus::new(&bus.to_string()).gain_db(-0.5));
    let idle = (0..idle_buses).map(|bus| Bus::new(&format!("idle {bus}")));
    engine.mix_all(&buses.chain(idle).map(Into::into).collect::<Vec<_>>())?;
    let clips = workload.clips.iter().map(|samples| Clip::new(workload.clip_rate, vec![samples.clone()]));
    let clips = clips.collect::<Result<Vec<_>, _>>()?;
    for voice in &workload.voices {
        let play = Play::new(&clips[voice.clip]).looping().bus(voice.bus.to_string()).start_s(voice.start_s);
        engine.play(
            play.gain_db(tonegraph::custom::amplitude_to_db(voice.amplitude)).pan(voice.pan).pitch(voice.pitch),
        )?;
    }
    Ok(Box::new(move |output| {
        let _keep = &engine;
        renderer.render(output);
    }))
}
