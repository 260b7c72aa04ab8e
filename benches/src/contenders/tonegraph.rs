//! tonegraph, with its limiter on.

use tonegraph::nodes::{Gain, VoiceInput};
use tonegraph::{Clip, Engine, Error, Play, Resampler, Settings};

use super::Render;
use crate::workload::{BUSES, Workload};

pub fn start(workload: &Workload, resampler: Resampler) -> Render {
    try_start(workload, resampler).expect("the workload is valid")
}

fn try_start(workload: &Workload, resampler: Resampler) -> Result<Render, Error> {
    let (mut engine, mut renderer) =
        Engine::pulled(Settings::new().max_voices(workload.voices.len()).resampler(resampler))?;
    let mut buses = Vec::new();
    engine.edit(|graph| {
        for bus in 0..BUSES {
            let input = graph.add(&format!("{bus}/in"), VoiceInput::new())?;
            let gain = graph.add(&format!("{bus}/gain"), Gain::new(-0.5))?;
            graph.connect(input, gain)?;
            graph.connect(gain, "out")?;
            buses.push(input);
        }
        Ok(())
    })?;
    let clips = workload.clips.iter().map(|samples| Clip::new(workload.clip_rate, vec![samples.clone()]));
    let clips = clips.collect::<Result<Vec<_>, _>>()?;
    for voice in &workload.voices {
        let play = Play::new(&clips[voice.clip]).looping().input(buses[voice.bus]).start_s(voice.start_s);
        engine.play(
            play.gain_db(tonegraph::custom::amplitude_to_db(voice.amplitude)).pan(voice.pan).pitch(voice.pitch),
        )?;
    }
    Ok(Box::new(move |output| {
        let _keep = &engine;
        renderer.render(output);
    }))
}
