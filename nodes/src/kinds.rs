//! The names by which files and commands know the built-in nodes.

use tonegraph_graph::Registry;

use crate::*;

/// A registry of every built-in kind, to which you can add your own.
pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.register::<Activity>("activity");
    registry.register::<Chorus>("chorus");
    registry.register::<ClipPlayer>("clip");
    registry.register::<Clock>("clock");
    registry.register::<Compressor>("compressor");
    registry.register::<Convolution>("convolution");
    registry.register::<Crossfade>("crossfade");
    registry.register::<Delay>("delay");
    registry.register::<Distortion>("distortion");
    registry.register::<Ducker>("ducker");
    registry.register::<Envelope>("envelope");
    registry.register::<Equaliser>("eq");
    registry.register::<Flanger>("flanger");
    registry.register::<Follower>("follower");
    registry.register::<Gain>("gain");
    registry.register::<Gate>("gate");
    registry.register::<HdrWindow>(HdrWindow::KIND);
    registry.register::<HrtfPanner>("hrtf");
    registry.register::<Input>("input");
    registry.register::<Invert>("invert");
    registry.register::<MixLayer>("layer");
    registry.register::<Lfo>("lfo");
    registry.register::<Limiter>("limiter");
    registry.register::<Meter>("meter");
    registry.register::<Noise>("noise");
    registry.register::<Occlusion>("occlusion");
    registry.register::<Opening>("opening");
    registry.register::<Pan>("pan");
    registry.register::<Phaser>("phaser");
    registry.register::<PitchShift>("pitch_shift");
    registry.register::<Reflections>("reflections");
    registry.register::<Remix>("remix");
    registry.register::<Reverb>("reverb");
    registry.register::<Room>("room");
    registry.register::<Selector>("selector");
    registry.register::<Spectrum>("spectrum");
    Filter::register(&mut registry);
    Oscillator::register(&mut registry);
    registry
}

#[cfg(test)]
mod tests {
    use tonegraph_graph::{Clip, Description, Feedback, Layout, Node, Sum, VoiceInput};

    use crate::*;

    #[track_caller]
    fn assert_carries_on(node: impl Node + Clone) {
        let [first, second] = [node.clone(), node].map(|node| Description::new("node", node).unwrap());
        assert!(first.same_structure(&second), "{first}");
    }

    #[test]
    fn a_built_in_node_that_is_made_again_keeps_its_processor() {
        let clip = Clip::new(48_000, vec![vec![1.0]]).unwrap();
        macro_rules! check {
            ($($node:expr),*) => { $(assert_carries_on($node);)* };
        }
        check!(
            Sum::new(),
            Feedback::audio(),
            VoiceInput::new(),
            Gain::new(0.0),
            Pan::new(0.0),
            Remix::new(Layout::Mono)
        );
        check!(
            Oscillator::sine(1.0),
            Noise::default(),
            ClipPlayer::new(&clip),
            Filter::lowpass(99.0),
            Equaliser::new()
        );
        check!(
            Invert::new(),
            Clock::new(60.0),
            Selector::default(),
            Lfo::new(1.0),
            Envelope::new(),
            Compressor::new(0.0, 2.0)
        );
        check!(Limiter::new(0.0), Meter::new(), MixLayer::new(), Activity::new(), Ducker::new(-6.0), Follower::new());
        check!(
            Delay::new(1.0),
            Delay::new(1.0).max_time_ms(2.0),
            Reverb::new(1.0),
            Room::new(1.0),
            Convolution::new(&clip)
        );
    }
}
