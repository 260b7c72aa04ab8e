//! oddio: a mixer for each bus. It has no plain panner, so there is a small one here.

use oddio::{Cycle, FixedGain, Frames, Mixer, Seek, Signal, Speed};

use super::Render;
use crate::workload::{BUSES, CALLBACK_FRAMES, SAMPLE_RATE, Workload};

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

pub fn start(workload: &Workload) -> Render {
    let clips: Vec<_> = workload.clips.iter().map(|samples| Frames::from_slice(workload.clip_rate, samples)).collect();
    let (mut master, mut mixer) = Mixer::<[f32; 2]>::new();
    let mut buses = [(); BUSES].map(|()| {
        let (control, bus) = Mixer::new();
        master.play(FixedGain::new(bus, -0.5));
        control
    });
    for voice in &workload.voices {
        let mut cycle = Cycle::new(clips[voice.clip].clone());
        cycle.seek(voice.start_s as f32);
        let (mut speed, mono) = Speed::new(cycle);
        speed.set_speed(voice.pitch);
        let gains = [1.0 - voice.pan, 1.0 + voice.pan].map(|power| voice.amplitude * (power / 2.0).sqrt());
        buses[voice.bus].play(Panned { mono, gains });
    }
    Box::new(move |output| {
        let _keep = (&master, &buses);
        oddio::run(&mut mixer, SAMPLE_RATE, output.as_chunks_mut().0);
    })
}
