//! Who hears the world.

use glam::Vec3;
use tonegraph_mixer_model::Name;

use super::pose::invalid;
use super::{Glide, Listener, Motion, WorldConfig, check_vector};
use crate::SoundError;

const MAX_LISTENERS: usize = 16;

pub(crate) struct Head {
    pub name: Name,
    pub motion: Motion,
    pub privacy: u32,
    attenuate_at: Option<Vec3>,
    glides: [Option<Glide>; 2],
    /// As it was given, which need not be square to the heading.
    up: Vec3,
    /// Its right, its up and its back.
    axes: [Vec3; 3],
}

impl Head {
    fn new(name: Name) -> Self {
        let axes = [Vec3::X, Vec3::Y, Vec3::Z];
        Self { name, motion: Motion::default(), privacy: 0, attenuate_at: None, glides: [None; 2], up: Vec3::Y, axes }
    }

    /// Where distances, walls and zones are judged from.
    pub fn vantage(&self) -> Vec3 {
        self.attenuate_at.unwrap_or(self.motion.position)
    }

    pub fn in_own_frame(&self, vector: Vec3) -> Vec3 {
        self.axes.map(|axis| axis.dot(vector)).into()
    }

    /// Looking straight up, it keeps the right that it had.
    fn square_up(&mut self) {
        let facing = self.motion.facing;
        let kept = (self.axes[0] - facing * facing.dot(self.axes[0])).normalize_or(facing.any_orthonormal_vector());
        let right = facing.cross(self.up).normalize_or(kept);
        self.axes = [right, right.cross(facing), -facing];
    }
}

/// There is always at least one.
pub(crate) struct Listeners {
    pub heads: Vec<Head>,
    is_untouched: bool,
}

impl Default for Listeners {
    fn default() -> Self {
        Self { heads: vec![Head::new("main".into())], is_untouched: true }
    }
}

impl Listeners {
    /// Returns whether the change is sudden, so that all that it hears must be judged again.
    pub fn change(
        &mut self,
        change: &Listener,
        frame: u64,
        rate: f32,
        config: &WorldConfig,
    ) -> Result<bool, SoundError> {
        change.pose.check().and(check_vector("attenuate_at", change.attenuate_at).map_err(invalid))?;
        let count = self.heads.len();
        let index = match &change.name {
            Some(name) if self.is_untouched => {
                self.heads[0].name = name.clone();
                0
            }
            Some(name) => self.heads.iter().position(|head| head.name == *name).unwrap_or(count),
            None => 0,
        };
        if index == MAX_LISTENERS {
            return Err(SoundError::Invalid(format!("there can be {MAX_LISTENERS} listeners at most")));
        }
        self.heads.extend(change.name.clone().filter(|_| index == count).map(Head::new));
        self.is_untouched = false;

        let head = &mut self.heads[index];
        let mut is_sudden = index == count || change.privacy.is_some_and(|privacy| privacy != head.privacy);
        let glides = Glide::both(&head.motion, &change.pose, frame, rate);
        is_sudden |= glides.iter().all(Option::is_none) && head.motion.set(&change.pose, frame, rate, config);
        for ((own, glide), is_given) in head.glides.iter_mut().zip(glides).zip(change.pose.aspects()) {
            *own = if is_given { glide } else { *own };
        }
        head.up = change.pose.up.map_or(head.up, |up| Vec3::from(up).normalize());
        head.privacy = change.privacy.unwrap_or(head.privacy);
        head.attenuate_at =
            change.attenuate_at.map(Vec3::from).or(head.attenuate_at.filter(|_| !change.attenuates_at_head));
        head.square_up();
        Ok(is_sudden)
    }

    pub fn remove(&mut self, name: &Name) -> Result<(), SoundError> {
        let unknown = || SoundError::unknown("listener", name, self.heads.iter().map(|head| &head.name));
        let index = self.heads.iter().position(|head| head.name == *name).ok_or_else(unknown)?;
        if self.heads.len() == 1 {
            return Err(SoundError::Invalid("the last listener can't be removed".into()));
        }
        self.heads.remove(index);
        Ok(())
    }

    /// Returns whether any was gliding.
    pub fn glide(&mut self, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let mut has_moved = false;
        for head in &mut self.heads {
            has_moved |= head.glides.iter().any(Option::is_some);
            head.glides.iter_mut().for_each(|glide| {
                _ = glide.take_if(|glide| !glide.follow(&mut head.motion, frame, ahead, sample_rate))
            });
            head.square_up();
        }
        has_moved
    }
}
