//! What cpal doesn't pass on from ALSA.

/// Keeps ALSA from printing its complaints about this thread's calls. The faults still come back as errors.
///
/// The complaints pile up in a buffer until the next call of this.
pub(super) fn hush() {
    #[cfg(target_os = "linux")]
    let _ = alsa::Output::local_error_handler();
}

/// Whether a device may have this many speakers. A `plug` device accepts any count, and drops what it has no speaker for.
#[cfg(target_os = "linux")]
pub(super) fn may_have_speakers(device: &cpal::Device, count: u16) -> bool {
    use alsa::pcm::{ChmapPosition, PCM};
    use cpal::traits::DeviceTrait;

    let Some(pcm) = device.id().ok().and_then(|id| PCM::new(id.id(), alsa::Direction::Playback, true).ok()) else {
        return false;
    };
    let most = pcm.query_chmaps().map(|(_, map)| Vec::<ChmapPosition>::from(&map).len()).max();
    most.is_none_or(|most| most >= count.into())
}

#[cfg(not(target_os = "linux"))]
pub(super) fn may_have_speakers(_: &cpal::Device, _: u16) -> bool {
    false
}
