//! tonegraph, with its limiter on. Where voices move it runs offline, so that all its control work is on the timed thread.

use tonegraph::custom::amplitude_to_db;
use tonegraph::mixer::Bus;
use tonegraph::sounds::{Emitter, EmitterId};
use tonegraph::world::{ReverbPreset, Zone};
use tonegraph::{Clip, Engine, Error, Offline, Play, Settings};

use super::Render;
use crate::workload::{BUSES, Kind, Workload, to_16_bits};

pub fn start(workload: &Workload, settings: Settings, idle_buses: usize) -> Render {
    try_start(workload, settings.max_voices(workload.voices.len()), idle_buses).expect("the workload is valid")
}

fn try_start(workload: &Workload, settings: Settings, idle_buses: usize) -> Result<Render, Error> {
    if !workload.is_moving() {
        let (mut engine, mut renderer) = Engine::pulled(settings)?;
        fill(&mut engine, workload, idle_buses)?;
        return Ok(Box::new(move |_, output| {
            let _keep = &engine;
            renderer.render(output);
        }));
    }
    let mut engine = Offline::new(match workload.kind {
        Kind::Hrtf => settings.headphones().hrtf_voices(workload.voices.len()),
        Kind::Bed => settings.headphones().hrtf_voices(0),
        _ => settings,
    })?;
    let emitters = fill(&mut engine, workload, idle_buses)?;
    Ok(Box::new(move |positions, output| {
        for (&emitter, &position) in emitters.iter().zip(positions.unwrap_or_default()) {
            engine.move_emitter(emitter, position).expect("the emitter is there");
        }
        engine.render_into(output).expect("the frames are whole");
    }))
}

pub fn plays(workload: &Workload) -> Result<Vec<Play>, Error> {
    let clips = workload.clips.iter().map(|samples| match workload.has_floats {
        true => Clip::new(workload.clip_rate, vec![samples.clone()]),
        false => Clip::from_i16(workload.clip_rate, vec![to_16_bits(samples)]),
    });
    let clips = clips.collect::<Result<Vec<_>, _>>()?;
    let play = |voice: &crate::workload::Voice| {
        let play = Play::new(&clips[voice.clip]).looping(true).bus(voice.bus.to_string()).start_s(voice.start_s);
        play.gain_db(amplitude_to_db(voice.amplitude)).pan(voice.pan).pitch(voice.pitch)
    };
    Ok(workload.voices.iter().map(play).collect())
}

pub fn fill(engine: &mut Engine, workload: &Workload, idle_buses: usize) -> Result<Vec<EmitterId>, Error> {
    let buses = (0..BUSES).map(|bus| Bus::new(&bus.to_string()).gain_db(-0.5));
    let idle = (0..idle_buses).map(|bus| Bus::new(&format!("idle {bus}")));
    engine.mix_all(&buses.chain(idle).map(Into::into).collect::<Vec<_>>())?;
    if workload.kind == Kind::Spatial {
        engine.define(Zone::outside().reverb(ReverbPreset::Hallway))?;
    }
    let mut emitters = Vec::new();
    for (mut play, voice) in plays(workload)?.into_iter().zip(&workload.voices) {
        if workload.is_moving() {
            emitters.push(engine.add_emitter(Emitter::new().pose(voice.position))?);
            play = play.emitter(emitters[emitters.len() - 1]);
        }
        engine.play(play)?;
    }
    Ok(emitters)
}
