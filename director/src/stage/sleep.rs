//! Loops that have no voices while nobody would hear them.
//!
//! A sleeping loop costs the renderer nothing, since its playheads follow from the clock. Once that no longer holds,
//! as after a seek, it stays awake, and the renderer keeps its time as a virtual voice.

use glam::Vec3;
use smallvec::SmallVec;
use tonegraph_graph::Playhead;
use tonegraph_graph::units::seconds_to_frames;
use tonegraph_scheduler::{self as scheduler, StopReason, Tween};

use super::instance::Instance;
use super::tick::Ranked;
use super::{FILTERED, Stage};
use crate::play::InstanceKey;
use crate::world::{Cell, Grid, Heard, Reach};
use crate::{EventKind, SoundError, VoiceId};

/// Live, a loop wakes this far ahead, so that it starts on its frame however late the command lands.
const LEAD_S: f64 = 0.02;

impl Stage {
    fn cell_of(&self, key: InstanceKey, position: Option<Vec3>) -> Option<(Cell, i8)> {
        let instance = &self.instances[key];
        let (octave, body) = (Grid::octave(instance.spot.as_ref()?.shape.max_m), &self.emitters[instance.emitter?]);
        Some((Grid::cell(octave, position.unwrap_or(body.motion.position) / self.world.config.units_per_metre), octave))
    }

    /// Puts a loop in the grid, which lets it sleep.
    pub(super) fn file(&mut self, key: InstanceKey) {
        let Some((cell, octave)) = self.cell_of(key, None) else { return };
        if let Instance { spot: Some(spot), emitter: Some(emitter), .. } = &mut self.instances[key] {
            spot.in_cell = Some(self.world.grid.insert(cell, spot.shape.max_m, key));
            let finest = &mut self.emitters[*emitter].finest_octave;
            *finest = Some(finest.map_or(octave, |finest| finest.min(octave)));
        }
    }

    /// Takes a loop out of the grid, where it is filed under `position` or its own. Returns whether it was there.
    pub(super) fn unfile(&mut self, key: InstanceKey, position: Option<Vec3>) -> bool {
        let Some(index) = self.instances[key].spot.as_mut().and_then(|spot| spot.in_cell.take()) else { return false };
        let moved = self.cell_of(key, position).and_then(|(cell, _)| self.world.grid.remove(cell, index));
        if let Some(spot) = moved.and_then(|moved| self.instances[moved].spot.as_mut()) {
            spot.in_cell = Some(index);
        }
        true
    }

    pub(super) fn is_asleep(&self, key: InstanceKey) -> bool {
        self.instances[key].voices.first().is_some_and(|part| part.voice.is_none())
    }

    /// Keeps a loop awake for good.
    pub(super) fn pin(&mut self, id: VoiceId) -> Result<(), SoundError> {
        if self.instance(id).is_none() || !self.unfile(id.key, None) || !self.is_asleep(id.key) {
            return Ok(());
        }
        let Instance { spot: Some(spot), emitter, .. } = &mut self.instances[id.key] else { return Ok(()) };
        let body = emitter.map(|emitter| &self.emitters[emitter]);
        let reach = Reach::new(&spot.shape, body, &self.world.listeners.heads, &self.world.config);
        spot.heard = Some(Box::new(Heard::new(reach, &spot.shape, 1.0)));
        self.world.ranked.push(Ranked { key: id.key, number: id.number, importance: spot.importance(reach.gain()) });
        self.world.pace.stir(self.time());
        self.wake(id.key)
    }

    /// Gives a loop its voices back, where it would have been.
    pub(super) fn wake(&mut self, key: InstanceKey) -> Result<(), SoundError> {
        self.first_look(key, self.time());
        let (rate, instance) = (self.sample_rate(), &self.instances[key]);
        let Some(spot) = &instance.spot else { return Ok(()) };
        let stand = &self.world.stands.all[spot.stand as usize];
        let is_exact = self.cue_frame.is_some() || self.time() == 0;
        let frame = self.controller.landing_frame() + if is_exact { 0 } else { seconds_to_frames(LEAD_S, rate) };
        let (frame, elapsed) =
            (frame + spot.started.saturating_sub(stand.time(frame)), stand.time(frame).saturating_sub(spot.started));
        let input = self.desk.input(stand.lineage.first().map(|bus| &**bus), self.controller.graph())?;
        let mut voices = SmallVec::<[_; 2]>::new();
        for part in &instance.voices {
            let levels =
                part.own.total(instance.asked, instance.curves(part), |name| self.value_of(name, instance.emitter));
            let (repeat, clip_rate) =
                (Some(part.repeat.start as usize..part.repeat.end as usize), part.clip.sample_rate());
            let feed = part.stream.as_ref().map(|streaming| {
                let mut playhead = Playhead::new(streaming.stream.frames(), repeat.clone());
                playhead.seek(part.start.into());
                playhead.set_pitch(levels.pitch, clip_rate, rate);
                playhead.skip(elapsed);
                (streaming.open_at(&playhead), streaming.stream.frames())
            });
            let cutoff = levels.cutoff_hz.map(|hz| ("cutoff_hz", hz));
            voices.push(self.controller.play(scheduler::Play {
                clip: part.clip.clone(),
                feed,
                label: &instance.label,
                input: input.node,
                template: cutoff.map(|_| FILTERED),
                built_in: [levels.gain_db, levels.pitch, levels.pan],
                params: cutoff.as_slice(),
                start_s: f64::from(part.start) / f64::from(clip_rate),
                repeat,
                priority: spot.priority,
                keeps_time: true,
                frame,
                anchor: None,
                fade_in: None,
                groups: [None; 3],
                placement: self.placement_of(key),
                ambisonic: None,
                is_culled: self.is_culled(key),
                elapsed: Some(elapsed),
            })?);
        }
        for (index, voice) in voices.into_iter().enumerate() {
            self.own(voice, key);
            self.instances[key].voices[index].voice = Some(voice);
        }
        self.instances[key].input = Some(input.node_name);
        Ok(())
    }

    /// Fades out a loop's voices, and stops listening to them.
    pub(super) fn put_to_sleep(&mut self, key: InstanceKey) {
        let instance = &mut self.instances[key];
        instance.spot.iter_mut().for_each(|spot| spot.heard = None);
        for voice in instance.voices.iter_mut().filter_map(|part| part.voice.take()) {
            self.owners[voice.slot()] = InstanceKey::default();
            let _ = self.controller.stop(voice, Tween::default());
        }
        self.announce_sleep(key);
    }

    /// The events of a loop that the renderer won't speak for.
    pub(super) fn announce_sleep(&mut self, key: InstanceKey) {
        let (time, instance) = (self.time(), &mut self.instances[key]);
        let Some(spot) = &instance.spot else { return };
        let start = (time + spot.started).saturating_sub(self.world.stands.all[spot.stand as usize].time(time));
        let (voice, sound) = (VoiceId { number: instance.number, key }, instance.label.clone());
        if !std::mem::replace(&mut instance.has_started, true) {
            instance.started_at = start;
            self.journal
                .foretell(start, EventKind::Started { voice, sound: sound.clone(), clip: instance.clip.clone() });
        }
        if !std::mem::replace(&mut instance.is_virtual, true) {
            self.journal.foretell(start.max(time), EventKind::Virtualised { voice, sound });
        }
    }

    /// Takes a play that is being stopped out of the world's budgets. Returns whether it was asleep, and so is over.
    pub(super) fn bow_out(&mut self, id: VoiceId, frame: u64, reason: StopReason) -> bool {
        self.unfile(id.key, None);
        let (is_asleep, time) = (self.is_asleep(id.key), self.time());
        let Some(spot) = &mut self.instances[id.key].spot else { return false };
        spot.heard.iter_mut().for_each(|heard| heard.ends_at = heard.ends_at.min(frame));
        let start = (time + spot.started).saturating_sub(self.world.stands.all[spot.stand as usize].time(time));
        self.world.pace.stir(time);
        if is_asleep && let Some(Instance { label: sound, .. }) = self.retire(id.key) {
            self.journal.foretell(frame.max(start), EventKind::Stopped { voice: id, sound, reason });
        }
        is_asleep
    }

    /// Ends the sleepers of a level that has been left. The renderer ends the rest.
    pub(crate) fn leave_level(&mut self) {
        self.first_play_of_level = self.plays;
        let is_kept: Vec<_> = self
            .world
            .stands
            .all
            .iter()
            .map(|stand| stand.lineage.first().is_some_and(|bus| self.desk.mixer.is_persistent(bus)))
            .collect();
        for id in
            self.plays_in_order(|instance| instance.spot.as_ref().is_some_and(|spot| !is_kept[spot.stand as usize]))
        {
            self.bow_out(id, self.time(), StopReason::LevelChange);
        }
        for (voice, ..) in std::mem::take(&mut self.world.ambience).into_values() {
            let _ = self.stop(voice, Tween::default(), StopReason::LevelChange);
        }
        self.world.zones.leave_level();
        self.world.walls.leave_level();
        self.world.openings.clear();
        self.world.is_hushed = false;
        self.shake();
    }
}
