//! The loops of the zones that the listener hears. One that two zones share plays on from one into the other.

use std::collections::BTreeMap;

use tonegraph_graph::units::amplitude_to_db;
use tonegraph_mixer_model::Name;
use tonegraph_scheduler::{StopReason, Tween};

use crate::ids::VoiceId;
use crate::plays::{Context, Place, Play, Purpose, VoiceParam, control};
use crate::plays::{PlayOrigin, start};

/// A loop that was refused or has lost its place is tried again this often.
const RETRY_S: f64 = 1.0;

struct Loop {
    play: VoiceId,
    /// Its share of the power.
    share: f32,
    started_at: u64,
}

#[derive(Default)]
pub(crate) struct Ambience {
    /// By the sound's name.
    loops: BTreeMap<Name, Loop>,
    /// In a game that has just been restored, the seconds at which each goes on.
    restored_s: BTreeMap<Name, f64>,
    /// The engine has been shut down, so no loop starts again until the next level.
    pub is_hushed: bool,
}

impl Ambience {
    /// Follows the zones' shares, by `tween`.
    pub fn follow(&mut self, tween: Tween, context: &mut Context<'_>) {
        let mut wanted = BTreeMap::<Name, f32>::new();
        let heard = context.world.surroundings.zones.present.iter().filter(|zone| zone.share > 0.0 && !self.is_hushed);
        for zone in heard {
            for sound in &zone.place.zone.ambient {
                *wanted.entry(sound.clone()).or_default() += zone.share;
            }
        }
        for (_, unwanted) in self.loops.extract_if(.., |sound, _| !wanted.contains_key(sound)) {
            // A stop is refused only for its tween.
            let _ = control::stop(unwanted.play.key, tween, StopReason::Faded, context);
        }
        for (sound, share) in wanted {
            // The world goes on ticking, so that a loop that is lost is noticed.
            context.world.mark_changed();
            self.keep_playing(sound, share, tween, context);
        }
    }

    pub fn saved(&self, context: &Context<'_>) -> BTreeMap<Name, Place> {
        let playing = self.loops.iter().filter(|(_, known)| context.plays.get(known.play.key).is_some());
        playing.map(|(sound, known)| (sound.clone(), Place::of(known.play.key, context))).collect()
    }

    /// Its loops have been stopped. Each starts again where it was saved, when its zone is next heard.
    pub fn restore(&mut self, saved: &BTreeMap<Name, Place>) {
        self.loops.clear();
        self.is_hushed = false;
        self.restored_s = saved.iter().map(|(sound, place)| (sound.clone(), place.seconds)).collect();
    }

    fn keep_playing(&mut self, sound: Name, share: f32, tween: Tween, context: &mut Context<'_>) {
        let gain_db = amplitude_to_db(share.min(1.0)) / 2.0;
        let frame = context.world.frame();
        if let Some(known) = self.loops.get_mut(&sound) {
            let is_playing = context.plays.get(known.play.key).is_some();
            if is_playing && known.share != share {
                known.share = share;
                let _ = control::set(known.play.key, VoiceParam::GainDb, gain_db, tween, context);
            }
            if is_playing || frame < known.started_at + context.frames(RETRY_S) {
                return;
            }
        }
        // A zone that has been unloaded with its sounds is still heard while it fades.
        if context.library.clips.is_loading() || context.library.sounds.id(&sound).is_err() {
            return;
        }
        let start_s = self.restored_s.remove(&sound).unwrap_or(0.0);
        let request = Play::new(&*sound).looping(true).gain_db(gain_db).start_s(start_s);
        let request = if frame == 0 { request } else { request.fade_in(tween) };
        let play = start::reserve(&request, context);
        // A refusal is an event.
        let _ =
            start::start(play, &request, PlayOrigin { purpose: Purpose::Ambience, ..PlayOrigin::default() }, context);
        self.loops.insert(sound, Loop { play, share, started_at: frame });
    }

    pub fn leave_level(&mut self, context: &mut Context<'_>) {
        for old in std::mem::take(&mut self.loops).into_values() {
            let _ = control::stop(old.play.key, Tween::default(), StopReason::LevelChange, context);
        }
        self.is_hushed = false;
    }
}
