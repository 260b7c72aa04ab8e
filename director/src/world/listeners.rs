//! Who hears the world.

use glam::Vec3;
use tonegraph_mixer_model::Name;

use super::Moment;
use super::Pose;
use super::glide::{Roll, Span};
use super::pose::invalid;
use super::tone::ToneGlide;
use super::vantage::Vantage;
use super::{Glide, Listener, Motion, WorldConfig, check_vector};
use crate::error::SoundError;

const MAX_LISTENERS: usize = 16;

pub(crate) struct ListenerState {
    pub name: Name,
    pub motion: Motion,
    pub privacy: u32,
    pub tone: ToneGlide,
    vantage: Option<Vantage>,
    glides: [Option<Glide>; 2],
    roll: Option<Roll>,
    /// As it was given, which need not be square to the heading.
    up: Vec3,
    /// Its right, its up and its back.
    axes: [Vec3; 3],
}

impl ListenerState {
    fn new(name: Name) -> Self {
        let axes = [Vec3::X, Vec3::Y, Vec3::Z];
        Self {
            name,
            motion: Motion::default(),
            privacy: 0,
            tone: ToneGlide::NEUTRAL,
            vantage: None,
            glides: [None; 2],
            roll: None,
            up: Vec3::Y,
            axes,
        }
    }

    /// Where distances, walls, zones and Doppler are judged from.
    pub fn vantage(&self) -> Vec3 {
        self.vantage_motion().position
    }

    pub fn vantage_motion(&self) -> &Motion {
        self.vantage.as_ref().map_or(&self.motion, |vantage| &vantage.motion)
    }

    /// Returns whether the change is a jump.
    fn change(&mut self, change: &Listener, moment: Moment, rate: f32, config: &WorldConfig) -> bool {
        let mut is_jump = false;
        if change.attenuate_at.is_some() && self.vantage.is_none() {
            self.vantage = Some(Vantage::new(self.motion));
            is_jump = change.pose.over_s.is_none();
        }
        if let Some(vantage) = &mut self.vantage {
            let pose = Pose { teleport: change.pose.teleport || is_jump, ..change.pose };
            let change = Listener { name: None, pose, ..*change };
            is_jump = vantage.change(&change, self.motion.position, moment, rate, config);
        }
        is_jump |= self.vantage.take_if(|vantage| vantage.is_back_at_the_head()).is_some();

        let glides = Glide::both(&self.motion, &change.pose, moment.frame, rate);
        is_jump |= glides.iter().all(Option::is_none) && self.motion.set(&change.pose, moment, rate, config);
        for ((own, glide), is_given) in self.glides.iter_mut().zip(glides).zip(change.pose.aspects()) {
            *own = if is_given { glide } else { *own };
        }

        self.change_up(&change.pose, Span::of(&change.pose, moment.frame, rate));
        self.square_up();
        is_jump
    }

    fn change_up(&mut self, pose: &Pose, span: Option<Span>) {
        let [facing, up] = [pose.facing, pose.up].map(|way| way.map(|way| Vec3::from(way).normalize()));
        match (up, span) {
            (Some(up), Some(span)) => {
                let goal = self.axes_for(facing.unwrap_or(self.motion.facing), up);
                self.roll = Some(Roll::new([self.axes, goal], up, facing, span));
                // The roll turns the heading too. Turned apart, the two could meet, and swap left and right.
                self.glides[1].take_if(|_| facing.is_some());
            }
            (Some(up), None) => (self.up, self.roll) = (up, None),
            (None, _) => {
                if let Some(roll) = self.roll.as_mut().filter(|_| facing.is_some()) {
                    roll.facing = None;
                }
            }
        }
    }

    /// Returns whether it was gliding.
    fn glide(&mut self, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let mut has_moved = self.glides.iter().any(Option::is_some) || self.roll.is_some();
        for glide in &mut self.glides {
            glide.take_if(|glide| !glide.follow(&mut self.motion, frame, ahead, sample_rate));
        }
        self.roll.take_if(|roll| !roll.follow(&mut self.motion.facing, &mut self.up, frame + ahead));
        if let Some(vantage) = &mut self.vantage {
            has_moved |= vantage.glide(self.motion.position, frame, ahead, sample_rate);
        }
        self.vantage.take_if(|vantage| vantage.is_back_at_the_head());
        self.square_up();
        has_moved
    }

    pub fn in_own_frame(&self, vector: Vec3) -> Vec3 {
        self.axes.map(|axis| axis.dot(vector)).into()
    }

    fn square_up(&mut self) {
        self.axes = self.axes_for(self.motion.facing, self.up);
    }

    /// Looking straight up, it keeps the right that it had.
    fn axes_for(&self, facing: Vec3, up: Vec3) -> [Vec3; 3] {
        let kept = (self.axes[0] - facing * facing.dot(self.axes[0])).normalize_or(facing.any_orthonormal_vector());
        let right = facing.cross(up).normalize_or(kept);
        [right, right.cross(facing), -facing]
    }
}

/// There is always at least one.
pub(crate) struct Listeners {
    pub all: Vec<ListenerState>,
    is_untouched: bool,
}

impl Default for Listeners {
    fn default() -> Self {
        Self { all: vec![ListenerState::new("main".into())], is_untouched: true }
    }
}

impl Listeners {
    /// Returns whether the change is sudden, so that all that it hears must be judged again. `moment` gives the time of a
    /// move, from that of the last.
    pub fn change(
        &mut self,
        change: &Listener,
        moment: impl FnOnce(Moment) -> Moment,
        rate: f32,
        config: &WorldConfig,
    ) -> Result<bool, SoundError> {
        change.pose.check().and(check_vector("attenuate_at", change.attenuate_at).map_err(invalid))?;
        let count = self.all.len();
        let index = match &change.name {
            Some(name) if self.is_untouched => {
                self.all[0].name = name.clone();
                0
            }
            Some(name) => self.all.iter().position(|listener| listener.name == *name).unwrap_or(count),
            None => 0,
        };
        if index == MAX_LISTENERS {
            return Err(SoundError::Invalid(format!("there can be {MAX_LISTENERS} listeners at most")));
        }
        self.all.extend(change.name.clone().filter(|_| index == count).map(ListenerState::new));
        self.is_untouched = false;

        let listener = &mut self.all[index];
        let is_new = index == count || change.privacy.is_some_and(|privacy| privacy != listener.privacy);
        listener.privacy = change.privacy.unwrap_or(listener.privacy);
        let last = if change.attenuate_at.is_some() { listener.vantage_motion() } else { &listener.motion }.moved;
        Ok(listener.change(change, moment(last), rate, config) || is_new)
    }

    pub fn remove(&mut self, name: &Name) -> Result<(), SoundError> {
        let unknown = || SoundError::unknown("listener", name, self.all.iter().map(|listener| &listener.name));
        let index = self.all.iter().position(|listener| listener.name == *name).ok_or_else(unknown)?;
        if self.all.len() == 1 {
            return Err(SoundError::Invalid("the last listener can't be removed".into()));
        }
        self.all.remove(index);
        Ok(())
    }

    /// Returns whether any was gliding.
    pub fn glide(&mut self, frame: u64, ahead: u64, sample_rate: f32) -> bool {
        let mut has_moved = false;
        for listener in &mut self.all {
            has_moved |= listener.glide(frame, ahead, sample_rate);
        }
        has_moved
    }
}
