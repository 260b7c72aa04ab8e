//! Tests against other programs, which `scripts/test` installs: PulseAudio and FFmpeg.
#![cfg(target_os = "linux")]

mod decoding;
mod playback;
mod pulse;
mod recovery;
