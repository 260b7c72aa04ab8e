//! One tick of the world: who is awake, who matters most, and where each of those is now.

use smallvec::SmallVec;
use tonegraph_scheduler::Placing;

use super::Stage;
use super::instance::{Instance, Spot};
use crate::play::InstanceKey;
use crate::world::{Heard, Importance, Reach, Slices};

/// Looking at a sleeper costs far less than updating a sound.
const LOOKS_PER_UPDATE: usize = 4;
const TICKS_PER_SURVEY: usize = 4;
/// A sound that is seldom updated still gets to where it should be within this many ticks.
const LONGEST_GLIDE_TICKS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    pub key: InstanceKey,
    pub number: u64,
    pub importance: Importance,
}

impl Instance {
    pub(super) fn heard(&mut self) -> Option<&mut Heard> {
        self.spot.as_mut()?.heard.as_deref_mut()
    }
}

impl Stage {
    /// Brings the world up to the [`time`](Self::time).
    pub(crate) fn tick(&mut self) {
        let frame = self.time();
        let elapsed = self.world.pace.tick(frame);
        let has_jumped = std::mem::take(&mut self.world.has_jumped) || frame == 0;
        self.controller.begin_group();
        self.follow_glides(frame);
        self.follow_zones(frame, elapsed);
        self.stop_waiting_for_rays(frame);
        let urgent = Vec::from_iter(std::mem::take(&mut self.world.urgent));
        self.judge_the_awake(frame, &urgent, has_jumped);
        self.search(frame, urgent, has_jumped);
        self.rank(frame);
        self.probe_walls(frame);
        self.send_placements(frame);
        self.controller.end_group();
        self.world.pace.end_tick(frame);
    }

    fn follow_glides(&mut self, frame: u64) {
        let (ahead, rate) = (self.world.pace.period(), self.sample_rate() as f32);
        let mut glides = std::mem::take(&mut self.world.glides);
        if self.world.listeners.glide(frame, ahead, rate) || !glides.is_empty() {
            self.world.pace.stir(frame);
        }
        glides.retain(|_, &mut (emitter, glide)| {
            let Some(body) = self.emitters.get_mut(emitter) else { return false };
            let before = body.motion.position;
            let goes_on = glide.follow(&mut body.motion, frame, ahead, rate);
            self.refile(emitter, before);
            goes_on
        });
        self.world.glides = glides;
    }

    /// Works out the reach of those whose turn it is.
    fn judge_the_awake(&mut self, frame: u64, urgent: &[InstanceKey], has_jumped: bool) {
        for index in 0..self.world.ranked.len() {
            let key = self.world.ranked[index].key;
            if self
                .instances
                .get_mut(key)
                .filter(|instance| instance.is_over)
                .and_then(Instance::heard)
                .is_some_and(|heard| heard.ends_at <= frame)
            {
                self.retire(key);
            }
        }
        let (world, mut counted) = (&mut self.world, 0);
        urgent.iter().for_each(|&key| {
            _ = self.instances.get_mut(key).and_then(Instance::heard).map(|heard| heard.due = Some(1))
        });
        world.ranked.retain(|ranked| {
            let heard = self.instances.get_mut(ranked.key).and_then(Instance::heard);
            heard.map(|heard| counted += usize::from(heard.ends_at > frame)).is_some()
        });
        let (slices, mut rank) = (Slices::new(counted, world.config.updates_per_tick), 0);
        for ranked in &mut world.ranked {
            let Instance { spot: Some(spot), emitter, .. } = &mut self.instances[ranked.key] else { continue };
            let Some(heard) = &mut spot.heard else { continue };
            let is_counted = heard.ends_at > frame;
            if has_jumped || !is_counted {
                heard.due = Some(1);
            } else if slices.is_due(rank, world.pace.ticks) {
                heard.due.get_or_insert(slices.period(rank).min(LONGEST_GLIDE_TICKS) as u32);
            }
            rank += usize::from(is_counted);
            if heard.due.is_some() {
                let body = emitter.map(|emitter| &self.emitters[emitter]);
                heard.reach = Reach::new(&spot.shape, body, &world.listeners.heads, &world.config);
                let (audibility, has_own_filter) = (heard.reach.audibility(heard.blend), heard.has_own_filter);
                let importance = spot.importance(audibility);
                ranked.importance = if has_own_filter { importance.as_holder() } else { importance };
            }
        }
        world.pace.allow_for(slices.longest_period());
    }

    /// Adds the sleepers that deserve a place. They get voices only if they still do after the ranking.
    fn search(&mut self, frame: u64, mut sleepers: Vec<InstanceKey>, has_jumped: bool) {
        let world = &mut self.world;
        if has_jumped || world.pace.ticks.is_multiple_of(TICKS_PER_SURVEY) {
            let points = world.listeners.heads.iter().map(|head| head.vantage() / world.config.units_per_metre);
            world.grid.survey(&points.collect::<SmallVec<[_; 4]>>());
        }
        let ticks = world.grid.due(LOOKS_PER_UPDATE * world.config.updates_per_tick, world.pace.ticks, &mut sleepers);
        world.pace.allow_for(ticks);
        for key in sleepers {
            let Some(Instance { spot: Some(spot @ Spot { heard: None, .. }), emitter, number, .. }) =
                self.instances.get_mut(key)
            else {
                continue;
            };
            let stand = &world.stands.all[spot.stand as usize];
            let reach = Reach::new(
                &spot.shape,
                emitter.map(|emitter| &self.emitters[emitter]),
                &world.listeners.heads,
                &world.config,
            );
            let importance = spot.importance(reach.gain());
            let is_paused = stand.paused_at.is_some_and(|paused_at| paused_at <= frame + world.pace.period());
            if reach.is_in_earshot(1.0) && !is_paused && (has_jumped || stand.bar.is_none_or(|bar| importance > bar)) {
                spot.heard = Some(Box::new(Heard::new(reach, &spot.shape, 1.0)));
                world.ranked.push(Ranked { key, number: *number, importance });
            }
        }
    }

    /// Puts to sleep what is too far or too many, and gives the best their own binaural filters.
    fn rank(&mut self, frame: u64) {
        let mut ranked = std::mem::take(&mut self.world.ranked);
        ranked.sort_by(|a, b| b.importance.compare(&a.importance).then(b.number.cmp(&a.number)));
        self.world.stands.all.iter_mut().for_each(|stand| (stand.awake, stand.bar) = (0, None));
        self.world.own_filters = (0, None);
        ranked.retain(|&Ranked { key, importance, .. }| {
            let (world, Some(spot)) = (&mut self.world, &mut self.instances[key].spot) else { return false };
            let Some(heard) = &mut spot.heard else { return false };
            if spot.in_cell.is_some() {
                let stand = &mut world.stands.all[spot.stand as usize];
                if stand.awake == stand.room || heard.reach.is_far(&spot.shape, heard.blend) {
                    self.put_to_sleep(key);
                    return false;
                }
                stand.awake += 1;
                stand.bar = (stand.awake == stand.room).then(|| importance.as_holder());
            }
            if heard.ends_at > frame && heard.blend > 0.0 && !heard.is_field {
                let has_own_filter = world.own_filters.0 < world.hrtf_voices && importance.audibility > 0.0;
                if has_own_filter {
                    world.own_filters = (world.own_filters.0 + 1, Some(importance));
                }
                if std::mem::replace(&mut heard.has_own_filter, has_own_filter) != has_own_filter {
                    heard.due = Some(1);
                }
            }
            true
        });
        self.world.ranked = ranked;
    }

    fn send_placements(&mut self, frame: u64) {
        let (world, mut sleepers) = (&self.world, Vec::new());
        let now = world.conditions(&self.desk, frame, self.controller.settings().sample_rate);
        let tick_blocks = if frame == 0 { 0 } else { world.pace.period_blocks };
        let mut placings = Vec::with_capacity(world.ranked.len().min(world.config.updates_per_tick));
        for &Ranked { key, .. } in &world.ranked {
            let Instance { spot: Some(Spot { shape, heard: Some(heard), .. }), emitter, voices, class, .. } =
                &mut self.instances[key]
            else {
                continue;
            };
            let Some(ticks) = heard.due.take() else { continue };
            if voices.first().is_some_and(|part| part.voice.is_none()) {
                sleepers.push(key);
                continue;
            }
            let (body, before) = (emitter.map(|emitter| &self.emitters[emitter]), (heard.placement, heard.is_culled));
            heard.update(shape, body, world.tones.at(*class, frame + world.pace.period()), &now);
            if (heard.placement, heard.is_culled) != before {
                let (placement, blocks, is_culled) = (heard.placement, ticks * tick_blocks, heard.is_culled);
                placings.extend(
                    voices.iter().filter_map(|part| Some(Placing { voice: part.voice?, placement, blocks, is_culled })),
                );
            }
        }
        self.controller.place(placings);
        for key in sleepers {
            // Its values were checked when it was played, and its stand always has a bus.
            let _ = self.wake(key);
        }
    }
}
