//! oddio: a mixer for each bus. It has no plain panner and no lowpass, so there are small ones here, and no reverb.

use std::sync::Arc;

use oddio::{Cycle, FixedGain, Frames, Mixer, Seek, Signal, SpatialOptions, SpatialScene, Speed};

use super::Render;
use crate::workload::{BUSES, CALLBACK_FRAMES, SAMPLE_RATE, Voice, Workload};

struct Panned<S> {
    mono: S,
    gains: [f32; 2],
}

impl<S: Signal<Frame = f32>> Signal for Panned<S> {
    type Frame = [f32; 2];

    fn sample(&mut self, interval: f32, output: &mut [[f32; 2]]) {
        let mono = &mut [0.0; CALLBACK_FRAMES][..output.len()];
        self.mono.sample(interval, mono);
        for (frame, sample) in output.iter_mut().zip(mono) {
            *frame = self.gains.map(|gain| gain * *sample);
        }
    }
}

struct Muffled<S> {
    mono: S,
    gain: f32,
    state: f32,
}

impl<S: Signal<Frame = f32>> Signal for Muffled<S> {
    type Frame = f32;

    fn sample(&mut self, interval: f32, output: &mut [f32]) {
        self.mono.sample(interval, output);
        for sample in output {
            self.state = self.state * 0.4 + *sample * self.gain;
            *sample = self.state;
        }
    }
}

fn source(clips: &[Arc<Frames<f32>>], voice: &Voice) -> Speed<Cycle<f32>> {
    let mut cycle = Cycle::new(clips[voice.clip].clone());
    cycle.seek(voice.start_s as f32);
    let (mut speed, mono) = Speed::new(cycle);
    speed.set_speed(voice.pitch);
    mono
}

fn start_spatial(workload: &Workload, clips: &[Arc<Frames<f32>>]) -> Render {
    let (mut control, mut scene) = SpatialScene::new();
    let play = |voice: &Voice| {
        let muffled = Muffled { mono: source(clips, voice), gain: 0.6 * voice.amplitude, state: 0.0 };
        let options = SpatialOptions { position: voice.position.into(), velocity: [0.0; 3].into(), radius: 1.0 };
        control.play_buffered(muffled, options, 20.0, SAMPLE_RATE, 0.01)
    };
    let mut handles: Vec<_> = workload.voices.iter().map(play).collect();
    Box::new(move |positions, output| {
        let _keep = &control;
        for (handle, &position) in handles.iter_mut().zip(positions.unwrap_or_default()) {
            handle.set_motion(position.into(), [0.0; 3].into(), false);
        }
        oddio::run(&mut scene, SAMPLE_RATE, output.as_chunks_mut().0);
    })
}

pub fn start(workload: &Workload) -> Render {
    let clips: Vec<_> = workload.clips.iter().map(|samples| Frames::from_slice(workload.clip_rate, samples)).collect();
    if workload.is_moving() {
        return start_spatial(workload, &clips);
    }
    let (mut master, mut mixer) = Mixer::<[f32; 2]>::new();
    let mut buses = [(); BUSES].map(|()| {
        let (control, bus) = Mixer::new();
        master.play(FixedGain::new(bus, -0.5));
        control
    });
    for voice in &workload.voices {
        let gains = [1.0 - voice.pan, 1.0 + voice.pan].map(|power| voice.amplitude * (power / 2.0).sqrt());
        buses[voice.bus].play(Panned { mono: source(&clips, voice), gains });
    }
    Box::new(move |_, output| {
        let _keep = (&master, &buses);
        oddio::run(&mut mixer, SAMPLE_RATE, output.as_chunks_mut().0);
    })
}
