//! Which channel of a device's frame each speaker is. Layouts are in WAV order, and not every host is.

use tonegraph_graph::Route;

use crate::Layout;

pub(super) struct Speakers {
    /// The width of a frame. Channels that the layout has no speaker for get silence.
    pub channels: usize,
    layout: Layout,
    /// By the layout's channel, the device's.
    places: &'static [usize],
}

impl Speakers {
    /// Those of a stream with this many channels, on the host of this name.
    pub fn of(host: &str, channels: usize) -> Result<Self, String> {
        let (layout, places): (_, &[usize]) = match (host, channels) {
            // ALSA has the back pair ahead of the centre and the LFE. It knows neither 3.0 nor 6.1.
            ("alsa", 3) => (Layout::Stereo, &[0, 1]),
            ("alsa", 5) => (Layout::Surround50, &[0, 1, 4, 2, 3]),
            ("alsa", 6 | 7) => (Layout::Surround51, &[0, 1, 4, 5, 2, 3]),
            ("alsa", 8..) => (Layout::Surround71, &[0, 1, 4, 5, 2, 3, 6, 7]),
            ("pulseaudio", 7) => (Layout::Surround61, &[0, 1, 2, 3, 6, 4, 5]),
            _ => (Layout::with_channels(channels.min(8)).ok_or("it has no channels")?, &[0, 1, 2, 3, 4, 5, 6, 7]),
        };
        Ok(Self { channels, layout, places })
    }

    /// The narrowest ALSA stream that has room for all of a layout's speakers.
    pub fn alsa_channels_for(layout: Layout) -> u16 {
        match layout {
            Layout::Quad => 4,
            Layout::Surround30 | Layout::Surround50 | Layout::Surround51 => 6,
            Layout::Surround61 | Layout::Surround71 => 8,
            _ => 2,
        }
    }

    /// Where in a frame each of a layout's channels goes.
    pub fn routes_from(&self, from: Layout) -> Vec<Route> {
        let place = |(channel, share): (usize, f32)| match from {
            // These have no positions, so they connect by number.
            Layout::Discrete(_) => (channel, share),
            _ => (self.places[channel], share),
        };
        (0..from.channels()).map(|channel| from.route(channel, self.layout).map(place)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The device's channel that gets most of each of the layout's.
    fn places(from: Layout, host: &str, channels: usize) -> Vec<usize> {
        Speakers::of(host, channels).unwrap().routes_from(from).iter().map(|route| route[0].0).collect()
    }

    #[test]
    fn each_speaker_has_its_hosts_place() {
        assert_eq!(places(Layout::Surround51, "alsa", 6), [0, 1, 4, 5, 2, 3]);
        assert_eq!(places(Layout::Surround71, "alsa", 8), [0, 1, 4, 5, 2, 3, 6, 7]);
        assert_eq!(places(Layout::Surround30, "alsa", 6), [0, 1, 4]);
        assert_eq!(places(Layout::Quad, "alsa", 6), [0, 1, 2, 3]);
        assert_eq!(places(Layout::Surround61, "pulseaudio", 7), [0, 1, 2, 3, 6, 4, 5]);
        assert_eq!(places(Layout::Surround51, "wasapi", 6), [0, 1, 2, 3, 4, 5]);
        assert_eq!(places(Layout::Discrete(6), "alsa", 6), [0, 1, 2, 3, 4, 5]);
    }
}
