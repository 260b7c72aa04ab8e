//! A request to play a clip, and the handle that it gives.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde::{Serialize, Serializer};
use slotmap::Key;
use tonegraph_graph::{Clip, NodeId};

use crate::Tween;

slotmap::new_key_type! {
    pub(crate) struct VoiceKey;
}

/// A handle to one play. Once that has stopped, commands on the handle do nothing.
///
/// It serialises as the number of the play, counted from 0, which is the same in every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VoiceId {
    pub(crate) number: u64,
    pub(crate) key: VoiceKey,
}

impl VoiceId {
    pub(crate) fn slot(self) -> usize {
        self.key.data().as_ffi() as u32 as usize
    }
}

impl Serialize for VoiceId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u64(self.number)
    }
}

/// How to play a clip. A `&Clip` converts to one with every default.
#[derive(Clone, Debug)]
pub struct Play {
    pub(super) clip: Clip,
    pub(super) label: Option<Arc<str>>,
    pub(super) built_in: [f32; 3],
    pub(super) params: Vec<(Cow<'static, str>, f32)>,
    pub(super) start_s: f64,
    pub(super) repeat: Option<Range<usize>>,
    pub(super) priority: i32,
    pub(super) frame: u64,
    pub(super) fade_in: Option<Tween>,
    pub(super) template: Option<Cow<'static, str>>,
    pub(super) input: Option<NodeId>,
    bus: Option<Cow<'static, str>>,
}

impl Play {
    /// Plays `clip` once, now, as it is.
    pub fn new(clip: &Clip) -> Self {
        Self {
            clip: clip.clone(),
            label: None,
            built_in: [0.0, 1.0, 0.0],
            params: Vec::new(),
            start_s: 0.0,
            repeat: None,
            priority: 0,
            frame: 0,
            fade_in: None,
            template: None,
            input: None,
            bus: None,
        }
    }

    /// Sets the gain.
    pub fn gain_db(mut self, gain_db: f32) -> Self {
        self.built_in[0] = gain_db;
        self
    }

    /// Sets the speed, as a ratio: 2 is an octave up.
    pub fn pitch(mut self, pitch: f32) -> Self {
        self.built_in[1] = pitch;
        self
    }

    /// Sets the position, from −1, left, to 1, right.
    pub fn pan(mut self, pan: f32) -> Self {
        self.built_in[2] = pan;
        self
    }

    /// Sets a parameter of one of the template's effects.
    pub fn param(mut self, name: impl Into<Cow<'static, str>>, value: f32) -> Self {
        self.params.push((name.into(), value));
        self
    }

    /// Starts this far into the clip, with a short fade in.
    pub fn start_s(self, start_s: f64) -> Self {
        Self { start_s, ..self }
    }

    /// Repeats between the clip's loop points, or the whole clip if it has none.
    pub fn looping(self) -> Self {
        let frames = self.clip.loop_frames();
        self.loop_frames(frames)
    }

    /// Repeats these frames of the clip. An end past the clip's is clamped.
    pub fn loop_frames(self, frames: Range<usize>) -> Self {
        Self { repeat: Some(frames), ..self }
    }

    /// When voices run out, the higher priority wins. The default is 0.
    pub fn priority(self, priority: i32) -> Self {
        Self { priority, ..self }
    }

    /// Starts exactly on this frame of the engine's clock, or at once if that has passed.
    pub fn at(self, frame: u64) -> Self {
        Self { frame, ..self }
    }

    /// Fades in from silence, beginning when the voice does.
    pub fn fade_in(self, tween: Tween) -> Self {
        Self { fade_in: Some(tween), ..self }
    }

    /// Runs through the voice template of this name, not the default one.
    pub fn template(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { template: Some(name.into()), ..self }
    }

    /// Plays into this [`VoiceInput`](tonegraph_graph::VoiceInput) node, not the default one.
    pub fn input(self, node: NodeId) -> Self {
        Self { input: Some(node), ..self }
    }

    /// Plays on this bus, not the default one.
    pub fn bus(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { bus: Some(name.into()), ..self }
    }

    #[doc(hidden)]
    pub fn bus_name(&self) -> Option<&str> {
        self.bus.as_deref()
    }

    /// Sets what events call it. The default is the clip's name.
    pub fn label(self, label: impl Into<Arc<str>>) -> Self {
        Self { label: Some(label.into()), ..self }
    }
}

impl From<&Clip> for Play {
    fn from(clip: &Clip) -> Self {
        Self::new(clip)
    }
}
