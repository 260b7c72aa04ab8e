//! The names by which files and commands know the built-in nodes.

use tonegraph_graph::Registry;

use crate::*;

/// A registry of every built-in kind, to which you can add your own.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.register::<Activity>("activity");
    registry.register::<ClipPlayer>("clip");
    registry.register::<Clock>("clock");
    registry.register::<Compressor>("compressor");
    registry.register::<Convolution>("convolution");
    registry.register::<Delay>("delay");
    registry.register::<Ducker>("ducker");
    registry.register::<Envelope>("envelope");
    registry.register::<Equaliser>("eq");
    registry.register::<Follower>("follower");
    registry.register::<Gain>("gain");
    registry.register::<MixLayer>("layer");
    registry.register::<Lfo>("lfo");
    registry.register::<Limiter>("limiter");
    registry.register::<Meter>("meter");
    registry.register::<Noise>("noise");
    registry.register::<Pan>("pan");
    registry.register::<Remix>("remix");
    registry.register::<Reverb>("reverb");
    registry.register::<Room>("room");
    registry.register::<Selector>("selector");
    Filter::register(&mut registry);
    Oscillator::register(&mut registry);
    registry
}
