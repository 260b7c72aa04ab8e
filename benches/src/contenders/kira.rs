//! kira: a track for each bus, and a spatial track for each voice that moves.

use std::sync::Arc;

use kira::backend::{Backend, Renderer};
use kira::effect::filter::FilterBuilder;
use kira::effect::reverb::ReverbBuilder;
use kira::sound::static_sound::{StaticSoundData, StaticSoundSettings};
use kira::track::{SendTrackBuilder, SpatialTrackBuilder, TrackBuilder};
use kira::{AudioManager, AudioManagerSettings, Frame, Tween};
use tonegraph::custom::amplitude_to_db;

use super::Render;
use crate::workload::{BUSES, SAMPLE_RATE, Workload};

struct Pulled(Option<Renderer>);

impl Backend for Pulled {
    type Settings = ();
    type Error = ();

    fn setup((): (), _: usize) -> Result<(Self, u32), ()> {
        Ok((Self(None), SAMPLE_RATE))
    }

    fn start(&mut self, renderer: Renderer) -> Result<(), ()> {
        self.0 = Some(renderer);
        Ok(())
    }
}

pub fn start(workload: &Workload) -> Render {
    let mut manager = AudioManager::<Pulled>::new(AudioManagerSettings::default()).unwrap();
    let clips: Vec<Arc<[Frame]>> =
        workload.clips.iter().map(|clip| clip.iter().copied().map(Frame::from_mono).collect()).collect();
    let listener = manager.add_listener([0.0; 3], mint::Quaternion::from([0.0, 0.0, 0.0, 1.0])).unwrap();
    let reverb = workload
        .is_moving()
        .then(|| manager.add_send_track(SendTrackBuilder::new().with_effect(ReverbBuilder::new())).unwrap());
    // kira takes -60 dB as silence, so what a crowd's voices would lose beyond that is taken at the bus.
    let quietest_db = workload.voices.iter().map(|voice| amplitude_to_db(voice.amplitude)).fold(0.0, f32::min);
    let lift_db = (-50.0 - quietest_db).max(0.0);
    let mut buses = [(); BUSES].map(|()| {
        let bus = TrackBuilder::new()
            .volume(-0.5 - lift_db)
            .sound_capacity(workload.voices.len())
            .sub_track_capacity(workload.voices.len());
        manager.add_sub_track(reverb.iter().fold(bus, |bus, reverb| bus.with_send(reverb, -12.0))).unwrap()
    });
    let mut tracks = Vec::new();
    for voice in &workload.voices {
        let frames = clips[voice.clip].clone();
        let sound = StaticSoundData {
            sample_rate: workload.clip_rate,
            frames,
            settings: StaticSoundSettings::new(),
            slice: None,
        };
        let sound = sound.loop_region(..).start_position(voice.start_s).playback_rate(f64::from(voice.pitch));
        let sound = sound.volume(amplitude_to_db(voice.amplitude) - 3.0 + lift_db);
        if workload.is_moving() {
            let track = SpatialTrackBuilder::new().with_effect(FilterBuilder::new().cutoff(8000.0));
            let mut track = buses[voice.bus].add_spatial_sub_track(&listener, voice.position, track).unwrap();
            track.play(sound).unwrap();
            tracks.push(track);
        } else {
            buses[voice.bus].play(sound.panning(voice.pan)).unwrap();
        }
    }
    let mut renderer = manager.backend_mut().0.take().unwrap();
    Box::new(move |positions, output| {
        let _keep = (&manager, &listener, &reverb, &buses);
        for (track, &position) in tracks.iter_mut().zip(positions.unwrap_or_default()) {
            track.set_position(position, Tween::default());
        }
        renderer.on_start_processing();
        renderer.process(output, 2);
    })
}
