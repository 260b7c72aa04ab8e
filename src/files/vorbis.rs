//! Vorbis of more than two channels, through lewton. symphonia 0.6 undoes the coupling of those in the wrong order.

use lewton::audio::{PreviousWindowRight, read_audio_packet_generic};
use lewton::header::{IdentHeader, SetupHeader, read_header_ident, read_header_setup};
use symphonia::core::errors::Error as Fault;
use symphonia::core::packet::Packet;

const IDENTIFICATION_BYTES: usize = 30;

pub(super) struct SurroundVorbis {
    identification: IdentHeader,
    setup: SetupHeader,
    overlap: PreviousWindowRight,
}

impl SurroundVorbis {
    pub fn new(headers: &[u8]) -> Option<Self> {
        let (identification, setup) = split(headers)?;
        let identification = read_header_ident(identification).ok()?;
        let block_sizes = (identification.blocksize_0, identification.blocksize_1);
        let setup = read_header_setup(setup, identification.audio_channels, block_sizes).ok()?;
        Some(Self { identification, setup, overlap: PreviousWindowRight::new() })
    }

    pub fn reset(&mut self) {
        self.overlap = PreviousWindowRight::new();
    }

    /// Gives the packet's samples, trimmed and in WAV's order of channels.
    pub fn decode(&mut self, packet: &Packet) -> Result<Vec<Vec<f32>>, Fault> {
        let decoded = read_audio_packet_generic(&self.identification, &self.setup, &packet.data, &mut self.overlap);
        let mut planes: Vec<Vec<f32>> = decoded.map_err(|_| Fault::DecodeError("vorbis: invalid packet"))?;
        for plane in &mut planes {
            plane.truncate(plane.len().saturating_sub(packet.trim_end.get() as usize));
            plane.drain(..plane.len().min(packet.trim_start.get() as usize));
        }
        // For each of WAV's channels, its number in section 4.3.9 of the Vorbis specification.
        let order: &[usize] = match planes.len() {
            3 => &[0, 2, 1],
            5 => &[0, 2, 1, 3, 4],
            6 => &[0, 2, 1, 5, 3, 4],
            7 => &[0, 2, 1, 6, 5, 3, 4],
            8 => &[0, 2, 1, 7, 5, 6, 3, 4],
            _ => return Ok(planes),
        };
        Ok(order.iter().map(|&channel| std::mem::take(&mut planes[channel])).collect())
    }
}

/// The identification header and the setup header. Ogg gives just those; Matroska gives two lengths, and all three headers.
fn split(headers: &[u8]) -> Option<(&[u8], &[u8])> {
    let Some(mut rest) = headers.strip_prefix(&[2]) else { return headers.split_at_checked(IDENTIFICATION_BYTES) };
    let mut next_length = || {
        let last = rest.iter().position(|&byte| byte < 255)?;
        let length = 255 * last + usize::from(rest[last]);
        rest = &rest[last + 1..];
        Some(length)
    };
    let identification_bytes = next_length()?;
    let comment_bytes = next_length()?;
    Some((rest.get(..identification_bytes)?, rest.get(identification_bytes + comment_bytes..)?))
}
