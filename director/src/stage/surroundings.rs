//! What the listener's zone brings: its reverb, its tone and its loops.

use std::collections::BTreeMap;

use tonegraph_graph::BLOCK_FRAMES;
use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{Placing, StopReason, Tween};

use super::{Cue, Stage};
use crate::{EventKind, Play};

impl Stage {
    pub(super) fn follow_zones(&mut self, frame: u64, elapsed: u64) {
        self.index_world();
        let (rate, world) = (self.sample_rate() as f32, &mut self.world);
        let elapsed_ms = if frame == 0 { f32::INFINITY } else { elapsed as f32 * 1000.0 / rate };
        let (before, point) = (world.zones.current.zone.name.clone(), world.listeners.heads[0].vantage());
        if world.zones.follow(point, world.config.units_per_metre, &world.openings, elapsed_ms) {
            world.pace.stir(frame);
        }
        if world.zones.current.zone.name != before {
            self.journal.foretell(frame, EventKind::ZoneEntered { zone: world.zones.current.zone.name.clone() });
        }
        let tween =
            if frame == 0 { Tween::default() } else { Tween::seconds(world.pace.period() as f64 / f64::from(rate)) };
        if self.desk.fittings.reverb {
            world.rooms.follow(&world.zones.present, world.config.reverb_db.0, (frame, tween), &mut self.controller);
        }
        self.follow_tone(frame);
        self.follow_ambience(frame, tween);
    }

    /// Direct sounds get no ticks, so each is sent the whole change at once.
    fn follow_tone(&mut self, frame: u64) {
        let zone = &self.world.zones.current.zone;
        let frames = if frame == 0 { 0 } else { self.frames_ms(zone.transition_ms).max(self.world.pace.period()) };
        if !self.world.tones.enter(zone.environment(), zone.tone, (frame, frame + frames), self.sample_rate() as f32) {
            return;
        }
        self.world.pace.stay_until(frame + frames + self.frames(1.0));
        let (blocks, mut placings) = ((frames / BLOCK_FRAMES as u64) as u32, Vec::new());
        for instance in self.instances.values().filter(|instance| instance.spot.is_none()) {
            let placement = self.world.tones.goal(instance.class).direct();
            let voices = instance.voices.iter().filter_map(|part| part.voice);
            placings.extend(voices.map(|voice| Placing { voice, placement, blocks, is_culled: false }));
        }
        self.controller.place(placings);
    }

    /// A loop that two zones share plays on from one into the other.
    fn follow_ambience(&mut self, frame: u64, tween: Tween) {
        let mut wanted = BTreeMap::<Name, f32>::new();
        for presence in self.world.zones.present.iter().filter(|_| !self.world.is_hushed) {
            presence
                .place
                .zone
                .ambient
                .iter()
                .for_each(|sound| *wanted.entry(sound.clone()).or_default() += presence.share);
        }
        let mut playing = std::mem::take(&mut self.world.ambience);
        for (_, (voice, ..)) in playing.extract_if(.., |sound, _| wanted.get(sound).is_none_or(|&share| share == 0.0)) {
            let _ = self.stop(voice, tween, StopReason::Faded);
        }
        for (sound, share) in wanted.into_iter().filter(|(_, share)| *share > 0.0) {
            let gain_db = amplitude_to_db(share.min(1.0)) / 2.0;
            // One that was refused or has lost its place is tried again every second.
            self.world.pace.stir(frame);
            let retry_frames = self.frames(1.0);
            if let Some((voice, last, _)) = playing
                .get_mut(&sound)
                .filter(|(voice, _, since)| frame < since + retry_frames || self.is_playing(*voice))
            {
                if std::mem::replace(last, share) != share {
                    let _ = self.set_voice(*voice, "gain_db", gain_db, tween);
                }
            } else if !self.clips.is_loading() && !self.waits_for_room(&Play::new(&*sound)) {
                let play = Play::new(&*sound).looping(true).gain_db(gain_db);
                let play = if frame == 0 { play } else { play.fade_in(tween) };
                let voice = self.reserve(&play);
                // A refusal is an event.
                let _ = self.launch(voice, &play, Cue { anchor: None, bus: Some("ambient") });
                playing.insert(sound, (voice, share, frame));
            }
        }
        self.world.ambience = playing;
    }
}
