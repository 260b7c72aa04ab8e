//! Tests against other programs, which `scripts/test` installs: PulseAudio, FFmpeg and Graphviz.
#![cfg(target_os = "linux")]

mod clock;
mod decoding;
mod graphviz;
mod interruptions;
mod loops;
mod playback;
mod pulse;
mod recovery;
mod speakers;
mod writing;
