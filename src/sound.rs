//! A named sound, as a scene defines it.

use tonegraph_graph::random;

use crate::{Clip, Play};

#[derive(Clone, Debug)]
pub(crate) struct Sound {
    pub name: String,
    /// There is at least one.
    pub clips: Vec<Clip>,
    pub bus: Option<String>,
    pub gain_db: f32,
    pub pitch: f32,
    pub looping: bool,
    pub priority: i32,
}

impl Sound {
    /// The pick depends only on the seed, the name and the count, so one sound never changes another's picks.
    pub fn play(&self, seed: u64, count: u64, gain_db: f32, pitch: f32) -> Play {
        let pick = random::nth(random::seed_for(seed, &self.name), count) % self.clips.len() as u64;
        let play = Play::new(&self.clips[pick as usize]).label(&*self.name).priority(self.priority);
        let play = play.gain_db(self.gain_db + gain_db).pitch(self.pitch * pitch);
        if self.looping { play.looping() } else { play }
    }
}
