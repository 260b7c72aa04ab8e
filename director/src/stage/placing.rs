//! Gives a new play its place in the world.

use std::sync::Arc;

use tonegraph_graph::units::db_to_amplitude;
use tonegraph_graph::voice::{Ambisonic, Placement};
use tonegraph_scheduler::RefuseReason;

use super::Stage;
use super::instance::Spot;
use super::launch::{Casting, Setting};
use super::tick::Ranked;
use crate::SourceClass;
use crate::clock::LEAD_S;
use crate::desk::Input;
use crate::play::{InstanceKey, Source};
use crate::sound::Role;
use crate::world::{Heard, Reach, Shape, ambisonic_of};
use crate::{CurveTarget, Emitter, Play, SoundError, VoiceId};

/// −80 dB. A one-shot that the distance would take below this is not played.
const INAUDIBLE: f32 = 1e-4;

/// What the world makes of a new play.
pub(super) enum Entrance {
    Now,
    /// It is a loop, and has no voices until it is needed.
    Asleep,
    Refused(RefuseReason),
}

impl Casting {
    pub(super) fn ambisonic(&self, shape: &Shape) -> Option<Ambisonic> {
        shape.ambisonic.or_else(|| (self.media.clip.layout().channels() > 1).then(|| ambisonic_of(&self.name))?)
    }

    fn check_channels(&self, shape: &Shape) -> Result<(), SoundError> {
        let (format, least) = match self.ambisonic(shape) {
            None => return Ok(()),
            Some(Ambisonic::Uhj) => ("UHJ", 2),
            Some(Ambisonic::Fuma) => ("FuMa", 3),
            Some(_) => ("AmbiX", 4),
        };
        let name = &self.name;
        let channels = self.media.clip.file_channels();
        let cause = format!("`{name}` is marked as {format}, which needs {least} channels or more, not {channels}");
        if channels < least { Err(SoundError::Invalid(cause)) } else { Ok(()) }
    }
}

impl Stage {
    /// Attaches a play to its emitter, which is a new one if it has only a pose.
    pub(super) fn attach(&mut self, id: VoiceId, play: &Play) -> Result<(), SoundError> {
        let emitter = match (play.emitter, play.pose) {
            (None, None) if play.privacy.is_none() => return Ok(()),
            (None, pose) => {
                self.add_emitter(Emitter::new().pose(pose.unwrap_or_default()).privacy(play.privacy.unwrap_or(0)))?
            }
            (Some(emitter), pose) => {
                pose.iter().try_for_each(crate::Pose::check).and(self.body(emitter).map(drop))?;
                pose.iter().for_each(|pose| self.shift(emitter, pose));
                play.privacy.into_iter().try_for_each(|channel| self.set_privacy(emitter, channel))?;
                emitter
            }
        };
        let body = &mut self.emitters[emitter];
        body.is_orphan = play.emitter.is_none();
        body.plays.push(id.key);
        self.instances[id.key].emitter = Some(emitter);
        Ok(())
    }

    pub(super) fn shape_of<'a>(
        &'a self,
        Setting { play, sound, .. }: &Setting<'a>,
    ) -> Result<&'a Arc<Shape>, SoundError> {
        let Some(name) = &play.playback_3d else {
            return Ok(sound.map_or(&self.world.default_shape, |(_, sound)| &sound.shape));
        };
        self.playbacks
            .get(name)
            .map(|(_, shape)| shape)
            .ok_or_else(|| SoundError::unknown("playback", name, self.playbacks.keys()))
    }

    pub(super) fn enter(
        &mut self,
        setting: &Setting<'_>,
        input: &Input,
        cast: &[Casting],
        frame: u64,
    ) -> Result<Entrance, SoundError> {
        let (shape, key) = (self.shape_of(setting)?, setting.id.key);
        cast.iter().try_for_each(|casting| casting.check_channels(shape))?;
        let is_field = cast.iter().any(|casting| casting.ambisonic(shape).is_some());
        let (class, body) =
            (shape.class.unwrap_or(input.class), self.instances[key].emitter.map(|emitter| &self.emitters[emitter]));
        if !is_field && body.is_none_or(|body| !body.is_placed && body.privacy == 0) {
            self.instances[key].class = class;
            return Ok(Entrance::Now);
        }
        let has_mono = cast.iter().any(|casting| casting.media.clip.layout().channels() == 1);
        let is_spatial =
            body.is_some_and(|body| body.is_placed) && shape.spatial.unwrap_or(has_mono && !input.is_direct);
        // A line that is said somewhere is in the world.
        let is_said_nearby = is_spatial && shape.class.is_none() && class == SourceClass::Soundtrack;
        let class = if is_said_nearby { SourceClass::World } else { class };
        let blend = if is_field { 1.0 } else { shape.blend * f32::from(is_spatial) };
        let reach = Reach::new(shape, body, &self.world.listeners.heads, &self.world.config);
        let culls = shape.culls && body.is_none_or(|body| body.culls);
        let is_lasting = setting.play.keeps_time || cast.iter().any(|casting| setting.playhead(casting).is_looping());
        let is_imminent = frame <= self.time() + self.frames(2.0 * LEAD_S);
        if culls && !is_lasting && is_imminent && reach.audibility(blend) < INAUDIBLE {
            return Ok(Entrance::Refused(reach.listener.map_or(RefuseReason::Private, |_| RefuseReason::Inaudible)));
        }
        let may_sleep = culls && is_spatial && blend == 1.0 && !is_field && self.is_plain_loop(setting, cast);
        let (shape, time) = (shape.clone(), self.time());
        let world = &mut self.world;
        let number = world.stands.number(&input.bus, &self.desk, world.max_voices, time);
        let stand = &mut world.stands.all[number as usize];
        let started = stand.paused_at.map_or(stand.time(frame), |paused_at| stand.time(paused_at) + (frame - time));
        let gain_db = cast.iter().map(|casting| casting.own.gain_db).fold(f32::NEG_INFINITY, f32::max);
        let loudness = db_to_amplitude((gain_db + setting.play.gain_db).min(120.0));
        let mut spot =
            Spot { shape, heard: None, started, stand: number, priority: setting.priority, loudness, in_cell: None };

        let importance = spot.importance(reach.audibility(blend));
        let is_awake = !may_sleep || (reach.is_in_earshot(blend) && stand.awake < stand.room);
        if is_awake {
            stand.awake += usize::from(may_sleep);
            let (count, least) = &mut world.own_filters;
            let has_room = *count < world.hrtf_voices
                || (*count < 2 * world.hrtf_voices && least.is_some_and(|least| importance > least));
            let has_own_filter = has_room && blend > 0.0 && !is_field;
            *count += usize::from(has_own_filter);
            let is_live = matches!(setting.play.source, Source::Push(_));
            spot.heard =
                Some(Box::new(Heard { is_field, is_live, has_own_filter, ..Heard::new(reach, &spot.shape, blend) }));
            world.ranked.push(Ranked { key, number: setting.id.number, importance });
        } else if reach.is_in_earshot(blend) && stand.bar.is_none_or(|bar| importance > bar) {
            world.urgent.insert(key);
            world.pace.hurry(time);
        }
        world.pace.stir(time);
        (self.instances[key].spot, self.instances[key].class) = (Some(spot), class);
        if may_sleep {
            self.file(key);
        }
        if is_awake {
            self.first_look(key, time);
        }
        Ok(if is_awake { Entrance::Now } else { Entrance::Asleep })
    }

    /// Whether its playheads can be worked out from the clock alone, and nothing else needs its voices to exist.
    fn is_plain_loop(&self, setting: &Setting<'_>, cast: &[Casting]) -> bool {
        let Setting { play, sound, .. } = setting;
        let is_plain = |casting: &Casting| {
            let part = sound.map(|(_, sound)| &sound.parts[casting.part]);
            let is_steady = part.is_none_or(|part| {
                part.role == Role::Body
                    && part.delay_ms == 0.0
                    && part.curves.iter().all(|curve| curve.target != CurveTarget::Pitch)
            });
            is_steady
                && setting.playhead(casting).is_looping()
                && self.groups_of(setting, casting.part).iter().all(Option::is_none)
        };
        let fade_in = play.fade_in.unwrap_or(super::fade(sound.and_then(|(_, sound)| sound.definition.fade_in_ms)));
        let is_usual = super::control::is_brief(fade_in)
            && play.template.is_none()
            && play.params.is_empty()
            && play.input.is_none();
        setting.is_on_its_own && is_usual && !matches!(play.source, Source::Push(_)) && cast.iter().all(is_plain)
    }

    /// Works out where a play that is starting or waking is, walls included, so that it is right from its first frame.
    pub(super) fn first_look(&mut self, key: InstanceKey, frame: u64) {
        self.probe_walls_for(key, frame);
        self.expect_ray(key, frame);
        let now = self.world.conditions(&self.desk, frame, self.controller.settings().sample_rate);
        let instance = &mut self.instances[key];
        let (body, colour) =
            (instance.emitter.map(|emitter| &self.emitters[emitter]), self.world.tones.at(instance.class, frame));
        if let Some(Spot { shape, heard: Some(heard), .. }) = &mut instance.spot {
            heard.update(shape, body, colour, &now);
        }
    }

    pub(super) fn is_culled(&self, key: InstanceKey) -> bool {
        self.instances[key].spot.as_ref().and_then(|spot| spot.heard.as_ref()).is_some_and(|heard| heard.is_culled)
    }

    /// What a new voice of this play starts with.
    pub(super) fn placement_of(&self, key: InstanceKey) -> Option<Placement> {
        let instance = &self.instances[key];
        let direct =
            || Some(self.world.tones.goal(instance.class).direct()).filter(|direct| *direct != Placement::DIRECT);
        instance.spot.as_ref().and_then(|spot| spot.heard.as_ref()).map(|heard| heard.placement).or_else(direct)
    }
}
