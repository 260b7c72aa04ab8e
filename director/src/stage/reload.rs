//! Has what is playing follow edited definitions and clips.

use std::sync::Arc;

use tonegraph_graph::Clip;
use tonegraph_scheduler::{self as scheduler, Easing, Tween};

use super::{FILTERED, Stage};
use crate::clips::State;
use crate::play::InstanceKey;
use crate::sound::{Compiled, Part};
use crate::world::Walls;
use crate::{CurveTarget, Media, SoundError};

const CROSSFADE_MS: f64 = 30.0;

impl Stage {
    /// Drops every zone and wall, which are about to be defined anew.
    pub fn forget_geometry(&mut self) {
        self.world.zones.forget();
        self.world.walls = Walls::default();
        self.shake();
    }

    /// Gives each play its sound's present gain, pitch and keys for 3D. A loop whose clip has changed starts again.
    pub fn follow_definitions(&mut self) -> Result<(), SoundError> {
        for id in self.plays_in_order(|instance| instance.reason.is_none() && !instance.is_over) {
            let Some(old) = self.instances[id.key].sound.clone() else { continue };
            let Ok((_, new)) = self.sounds.find(&old.definition.name, self.level()).map(|(id, new)| (id, new.clone()))
            else {
                continue;
            };
            let roles = |sound: &Compiled| sound.parts.iter().map(|part| part.role).collect::<Vec<_>>();
            // Its voices are numbered by its parts.
            if roles(&old) != roles(&new) {
                continue;
            }
            let was_filed = self.unfile(id.key, None);
            let instance = &mut self.instances[id.key];
            instance
                .spot
                .iter_mut()
                .filter(|spot| Arc::ptr_eq(&spot.shape, &old.shape))
                .for_each(|spot| spot.shape = new.shape.clone());
            let mut has_new_pitch = false;
            for voice in &mut instance.voices {
                let levels = |sound: &Compiled| {
                    let (part, sound): (&Part, _) = (&sound.parts[voice.part as usize], &sound.definition);
                    (sound.gain_db.unwrap_or_default().0 + part.gain_db, sound.pitch.unwrap_or(1.0) * part.pitch)
                };
                let ((old_db, old_pitch), (new_db, new_pitch)) = (levels(&old), levels(&new));
                voice.own.gain_db = if old_db.is_finite() { voice.own.gain_db - old_db + new_db } else { new_db };
                voice.own.pitch *= new_pitch / old_pitch;
                has_new_pitch |= new_pitch != old_pitch;
            }
            instance.sound = Some(new.clone());
            if was_filed {
                self.file(id.key);
            }
            if has_new_pitch {
                self.pin(id)?;
            }
            self.refresh(id.key, |_| [CurveTarget::GainDb, CurveTarget::Pitch], Tween::default())?;
            (0..self.instances[id.key].voices.len()).try_for_each(|index| self.follow_clip(id.key, index, &new))?;
        }
        Ok(())
    }

    fn follow_clip(&mut self, key: InstanceKey, index: usize, sound: &Compiled) -> Result<(), SoundError> {
        let (instance, part) = (&self.instances[key], &self.instances[key].voices[index]);
        let clips = sound.parts[part.part as usize].choices.iter().flat_map(|choice| &choice.clips);
        let clips = clips.filter_map(|(number, _)| {
            if let State::Ready(Media { clip, stream: None }) = self.clips.state(*number) { Some(clip) } else { None }
        });
        let is_same = |clip: &Clip| clip.address() == part.clip.address();
        let successor = clips.clone().find(|clip| clip.name() == part.clip.name()).or(clips.clone().next_back());
        let is_free =
            !part.repeat.is_empty() && part.stream.is_none() && !instance.is_paused && !clips.clone().any(is_same);
        let Some((clip, input)) = successor
            .cloned()
            .zip(self.input_of(instance))
            .filter(|(clip, _)| is_free && !clip.loop_frames().is_empty())
        else {
            return Ok(());
        };
        let mut voice = None;
        if let Some(old) = part.voice {
            let levels =
                part.own.total(instance.asked, instance.curves(part), |name| self.value_of(name, instance.emitter));
            let (cutoff, crossfade) =
                (levels.cutoff_hz.map(|hz| ("cutoff_hz", hz)), Tween::millis(CROSSFADE_MS).easing(Easing::InOut));
            voice = Some(self.controller.play(scheduler::Play {
                clip: clip.clone(),
                feed: None,
                label: &instance.label,
                input,
                template: cutoff.map(|_| FILTERED),
                built_in: [levels.gain_db, levels.pitch, levels.pan],
                params: cutoff.as_slice(),
                start_s: 0.0,
                repeat: Some(clip.loop_frames()),
                priority: instance.spot.as_ref().map(|spot| spot.priority).or(sound.definition.priority).unwrap_or(0),
                keeps_time: true,
                frame: 0,
                anchor: None,
                fade_in: Some(crossfade),
                groups: [None; 3],
                placement: self.placement_of(key),
                is_culled: self.is_culled(key),
                ambisonic: sound.shape.ambisonic.or(crate::world::ambisonic_of(clip.name())),
                elapsed: Some(0),
            })?);
            self.owners[old.slot()] = InstanceKey::default();
            self.controller.stop(old, crossfade)?;
        }
        voice.into_iter().for_each(|voice| self.own(voice, key));
        let (part, repeat) = (&mut self.instances[key].voices[index], clip.loop_frames());
        (part.voice, part.start, part.repeat) = (voice, 0, repeat.start as u32..repeat.end.min(clip.frames()) as u32);
        part.clip = clip;
        Ok(())
    }
}
