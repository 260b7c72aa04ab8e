//! fundsp: a static unit for each voice, summed here, which is quicker than a `Net` of them.

use std::sync::Arc;

use fundsp::prelude32::*;

use super::Render;
use crate::workload::{Kind, SAMPLE_RATE, Voice, Workload};

/// The voice, and its gain and pan if it moves.
fn unit(workload: &Workload, wave: &Arc<Wave>, voice: &Voice) -> (Box<dyn AudioUnit>, [Shared; 2]) {
    let start = (voice.start_s * f64::from(workload.clip_rate)) as usize;
    let player = playwave_at(wave, 0, start, wave.length(), Some(0));
    let controls = [shared(0.2), shared(0.0)];
    let speed = dc(voice.pitch * workload.clip_rate as f32 / SAMPLE_RATE as f32);
    let mut unit: Box<dyn AudioUnit> = match workload.kind {
        Kind::Mix => Box::new((player * voice.amplitude) >> pan(voice.pan)),
        Kind::Pitched => Box::new(speed >> (resample(player) * voice.amplitude) >> pan(voice.pan)),
        _ => {
            let muffled = speed >> resample(player) >> (lowpole_hz(8000.0) * voice.amplitude);
            Box::new(((muffled * var(&controls[0])) | var(&controls[1])) >> panner())
        }
    };
    unit.set_sample_rate(SAMPLE_RATE.into());
    (unit, controls)
}

pub fn start(workload: &Workload) -> Render {
    let waves: Vec<_> =
        workload.clips.iter().map(|clip| Arc::new(Wave::from_samples(SAMPLE_RATE.into(), clip))).collect();
    let mut voices: Vec<_> = workload.voices.iter().map(|voice| unit(workload, &waves[voice.clip], voice)).collect();
    let mut reverb = workload.is_moving().then(|| multipass() & (0.2 * reverb_stereo(10.0, 1.5, 0.5)));
    let mut one = BufferArray::<U2>::new();
    let mut sum = BufferArray::<U2>::new();
    Box::new(move |positions, output| {
        for ((_, [gain, pan]), [x, y, z]) in voices.iter().zip(positions.unwrap_or_default()) {
            gain.set(1.0 / (x * x + y * y + z * z).sqrt());
            pan.set(x * gain.value());
        }
        for output in output.chunks_mut(2 * MAX_BUFFER_SIZE) {
            sum.clear();
            for (unit, _) in &mut voices {
                unit.process(MAX_BUFFER_SIZE, &BufferRef::empty(), &mut one.buffer_mut());
                for channel in 0..2 {
                    for (sum, one) in sum.channel_mut(channel).iter_mut().zip(one.channel(channel)) {
                        *sum += *one;
                    }
                }
            }
            if let Some(reverb) = &mut reverb {
                reverb.process(MAX_BUFFER_SIZE, &sum.buffer_ref(), &mut one.buffer_mut());
                std::mem::swap(&mut sum, &mut one);
            }
            for (index, sample) in output.iter_mut().enumerate() {
                *sample = sum.at_f32(index % 2, index / 2);
            }
        }
    })
}
