//! Turns what the renderer says about voices into events about plays.

use std::collections::BTreeSet;

use tonegraph_scheduler::{self as scheduler, EventKind as Report, Fault, RefuseReason, StopReason, Tween};

use super::Stage;
use super::instance::Instance;
use crate::play::InstanceKey;
use crate::{EventKind, VoiceId};

impl Stage {
    /// Frees garbage, reads the renderer's reports, and gives out the events whose time has come.
    pub fn catch_up(&mut self) {
        let now = self.controller.now();
        self.controller.update();
        if now > 0 && !std::mem::replace(&mut self.is_ready, true) {
            self.journal.record(0, EventKind::EngineReady);
        }
        self.announce_clips();
        while let Some(scheduler::Event { frame, kind }) = self.controller.poll_event() {
            self.hear(frame, kind);
        }
        self.journal.release_until(now);
    }

    /// Notes the events of clips that have been loaded, or have failed.
    pub fn announce_clips(&mut self) {
        std::mem::take(&mut self.clips.news).into_iter().for_each(|news| self.announce(news));
    }

    fn hear(&mut self, frame: u64, report: Report) {
        if let Report::Virtualised(_)
        | Report::Stopped(_, StopReason::Reclaimed)
        | Report::Refused(_, RefuseReason::NoVoice) = report
        {
            self.report_exhaustion(frame);
        }
        let kind = match report {
            Report::NodeFault(node, Fault::NotFinite) => EventKind::NodeReset { node },
            Report::NodeFault(node, Fault::Panic) => EventKind::NodePanicked { node },
            Report::Overflow(count) => EventKind::Overflow { count },
            Report::Switched(node, active) => match node.strip_prefix("duck/") {
                Some(rule) => EventKind::Ducking { rule: rule.into(), active },
                None => return,
            },
            Report::Started(part)
            | Report::Stopped(part, _)
            | Report::Refused(part, _)
            | Report::Virtualised(part)
            | Report::Resumed(part)
            | Report::Starved(part) => {
                return self.hear_of_voice(frame, part, &report);
            }
        };
        self.journal.record(frame, kind);
    }

    fn hear_of_voice(&mut self, frame: u64, part: scheduler::VoiceId, report: &Report) {
        let key = self.owners[part.slot()];
        let Some(instance) = self.instances.get_mut(key) else { return };
        let (voice, sound) = (VoiceId { number: instance.number, key }, instance.label.clone());
        // A stop may follow a start that did not fit in the queue.
        if matches!(report, Report::Started(_) | Report::Stopped(..))
            && !std::mem::replace(&mut instance.has_started, true)
        {
            instance.started_at = frame;
            self.journal.record(frame, EventKind::Started { voice, sound: sound.clone(), clip: instance.clip.clone() });
            if let Some(subtitle) = instance.subtitle.as_deref() {
                let (text, speaker) = (subtitle.text.clone(), subtitle.speaker.clone());
                self.journal
                    .record(frame, EventKind::Subtitle { voice, text, speaker, duration_s: subtitle.duration_s });
            }
        }
        let has_ended = matches!(report, Report::Stopped(..) | Report::Refused(..));
        let is_last = has_ended && instance.voices.len() == 1;
        instance.voices.retain(|voice| !has_ended || is_last || voice.voice != Some(part));
        let kind = match *report {
            Report::Virtualised(_) if !std::mem::replace(&mut instance.is_virtual, true) => {
                EventKind::Virtualised { voice, sound }
            }
            Report::Resumed(_) if std::mem::take(&mut instance.is_virtual) => EventKind::Resumed { voice, sound },
            Report::Starved(_) => EventKind::Starved { voice, sound },
            Report::Refused(_, reason) if is_last && !instance.has_started => {
                EventKind::Refused { voice, sound, reason }
            }
            Report::Refused(..) if is_last => EventKind::Stopped { voice, sound, reason: StopReason::Reclaimed },
            Report::Stopped(_, reason) if is_last => {
                // An `end` clip finishes by itself, but it was a stop that started it.
                let was_asked = reason == StopReason::Explicit || instance.has_ending_begun;
                EventKind::Stopped { voice, sound, reason: instance.reason.filter(|_| was_asked).unwrap_or(reason) }
            }
            _ => return,
        };
        let last_tick = self.world.pace.last_tick();
        let started_at = instance.started_at;
        if is_last && instance.heard().is_some_and(|heard| (last_tick + 1..u64::MAX).contains(&heard.ends_at)) {
            (instance.is_over, instance.ending) = (true, None);
        } else if is_last {
            self.retire(key);
        }
        // A start has an exact frame, which can be later than the block in which the voice was stopped.
        if frame < started_at { self.journal.foretell(started_at, kind) } else { self.journal.record(frame, kind) }
    }

    fn report_exhaustion(&mut self, frame: u64) {
        let stats = self.controller.pool_stats();
        // A voice may also go virtual for its bus's limit, in a pool that has never been full.
        if frame >= self.next_exhaustion_report && stats.peak >= stats.capacity {
            self.next_exhaustion_report = frame + u64::from(self.sample_rate());
            self.journal.record(frame, EventKind::PoolExhausted { capacity: stats.capacity });
        }
    }

    pub(super) fn retire(&mut self, key: InstanceKey) -> Option<Instance> {
        self.instances.get(key)?;
        self.unfile(key, None);
        let instance = self.instances.remove(key)?;
        self.curved.remove(&instance.number);
        self.world.urgent.remove(&key);
        self.world.unseen.remove(&key);
        if let Some(emitter) = instance.emitter {
            self.emitters[emitter].plays.retain(|play| *play != key);
            self.drop_if_orphaned(emitter);
        }
        Some(instance)
    }

    pub(crate) fn all_plays(&self) -> Vec<VoiceId> {
        self.plays_in_order(|instance| !instance.is_over)
    }

    pub(super) fn plays_in_order(&self, is_wanted: impl Fn(&Instance) -> bool) -> Vec<VoiceId> {
        let wanted = self.instances.iter().filter(|(_, instance)| is_wanted(instance));
        let mut plays: Vec<_> = wanted.map(|(key, instance)| VoiceId { number: instance.number, key }).collect();
        plays.sort();
        plays
    }

    /// Fades out every play, and reports each as ended now.
    pub(crate) fn end_all(&mut self) {
        self.catch_up();
        let frame = self.controller.now();
        let mut never_started = BTreeSet::new();
        for voice in self.all_plays() {
            if !self.is_asleep(voice.key) {
                let _ = self.stop(voice, Tween::default(), StopReason::Shutdown);
            }
            match self.retire(voice.key) {
                Some(Instance { label: sound, has_started: true, started_at, .. }) if started_at <= frame => {
                    self.journal.record(frame, EventKind::Stopped { voice, sound, reason: StopReason::Shutdown });
                }
                Some(Instance { label: sound, .. }) => {
                    never_started.insert(voice);
                    self.journal.record(frame, EventKind::Refused { voice, sound, reason: RefuseReason::Cancelled })
                }
                None => {}
            }
        }
        self.journal.retract_starts(&never_started);
    }
}
