//! Turns one track's packets into samples.

use super::shared_vorbis::SharedVorbis;
use symphonia::core::codecs::audio::well_known::{CODEC_ID_OPUS, CODEC_ID_VORBIS};
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as Fault;
use symphonia::core::packet::Packet;

use super::vorbis::SurroundVorbis;
use crate::custom::db_to_amplitude;

/// Makes the codec for a track, or says why there is none.
pub(crate) type MakeCodec = fn(AudioCodecParameters) -> Result<Codec, String>;

enum PacketDecoder {
    Own(Box<dyn AudioDecoder>),
    Shared(SharedVorbis),
}

pub(crate) struct Codec {
    decoder: PacketDecoder,
    /// It decodes in the place of `decoder`.
    surround_vorbis: Option<Box<SurroundVorbis>>,
    gain: f32,
}

impl Codec {
    pub fn new(params: AudioCodecParameters) -> Result<Self, String> {
        let mut codec = Self::symphonia_alone(params.clone())?;
        let header = params.extra_data.as_deref().unwrap_or_default();
        if params.codec == CODEC_ID_OPUS {
            codec.gain = db_to_amplitude(opus_gain_db(header).unwrap_or(0.0));
        } else if params.codec == CODEC_ID_VORBIS && codec.channels() > 2 {
            codec.surround_vorbis = Some(Box::new(SurroundVorbis::new(header).ok_or("its Vorbis header is damaged")?));
        }
        Ok(codec)
    }

    /// One that is quick to make while another like it is in use, and a little slower to run.
    pub fn shared(params: AudioCodecParameters) -> Result<Self, String> {
        if params.codec != CODEC_ID_VORBIS || params.channels.as_ref().is_none_or(|channels| channels.count() > 2) {
            return Self::new(params);
        }
        let decoder = PacketDecoder::Shared(SharedVorbis::new(&params).map_err(unsupported)?);
        Ok(Self { decoder, surround_vorbis: None, gain: 1.0 })
    }

    pub fn symphonia_alone(params: AudioCodecParameters) -> Result<Self, String> {
        let decoder = match params.codec {
            CODEC_ID_OPUS => opus(params)?,
            _ => symphonia::default::get_codecs()
                .make_audio_decoder(&params, &Default::default())
                .map_err(unsupported)?,
        };
        Ok(Self { decoder: PacketDecoder::Own(decoder), surround_vorbis: None, gain: 1.0 })
    }

    pub fn params(&self) -> &AudioCodecParameters {
        match &self.decoder {
            PacketDecoder::Own(decoder) => decoder.codec_params(),
            PacketDecoder::Shared(decoder) => decoder.params(),
        }
    }

    /// Such as `flac` or `pcm_s16le`.
    pub fn name(&self) -> &str {
        match &self.decoder {
            PacketDecoder::Own(decoder) => decoder.codec_info().short_name,
            PacketDecoder::Shared(_) => "vorbis",
        }
    }

    /// Whether 16 bits hold all that it gives.
    pub fn is_16_bit(&self) -> bool {
        match self.name() {
            "flac" => self.params().bits_per_sample.is_some_and(|bits| bits <= 16),
            // A CAF file gives the depth only in the codec's own header.
            "alac" => self.params().extra_data.as_deref().and_then(alac_bits) == Some(16),
            name => ["pcm_s16", "pcm_u16", "pcm_s8", "pcm_u8"].iter().any(|start| name.starts_with(start)),
        }
    }

    pub fn sample_rate(&self) -> u32 {
        self.params().sample_rate.unwrap_or(0)
    }

    pub fn channels(&self) -> usize {
        self.params().channels.as_ref().map_or(1, |channels| channels.count())
    }

    /// Forgets the last packet, which the next one will not follow.
    pub fn reset(&mut self) {
        match &mut self.decoder {
            PacketDecoder::Own(decoder) => decoder.reset(),
            PacketDecoder::Shared(decoder) => decoder.reset(),
        }
        if let Some(vorbis) = &mut self.surround_vorbis {
            vorbis.reset();
        }
    }

    /// Replaces `planes` with the packet's samples, and returns their sample rate.
    pub fn decode(&mut self, packet: &Packet, planes: &mut Vec<Vec<f32>>) -> Result<u32, Fault> {
        if let Some(vorbis) = &mut self.surround_vorbis {
            *planes = vorbis.decode(packet)?;
            return Ok(self.sample_rate());
        }
        let decoded = match &mut self.decoder {
            PacketDecoder::Own(decoder) => decoder.decode(packet)?,
            PacketDecoder::Shared(decoder) => return decoder.decode(packet, planes),
        };
        decoded.copy_to_vecs_planar(planes);
        if self.gain != 1.0 {
            for sample in planes.iter_mut().flatten() {
                *sample *= self.gain;
            }
        }
        Ok(decoded.spec().rate())
    }
}

/// The header may have two atoms of 12 bytes ahead of it.
fn alac_bits(mut header: &[u8]) -> Option<u8> {
    for atom in [b"frma", b"alac"] {
        if header.get(4..8)? == atom {
            header = header.get(12..)?;
        }
    }
    header.get(5).copied()
}

/// The output gain of RFC 7845, section 5.1. MP4's form of the header has version 0, and is big-endian.
fn opus_gain_db(header: &[u8]) -> Option<f32> {
    let fields = header.strip_prefix(b"OpusHead")?;
    let gain = *fields.get(8..)?.first_chunk()?;
    let steps = if fields[0] == 0 { i16::from_be_bytes(gain) } else { i16::from_le_bytes(gain) };
    Some(f32::from(steps) / 256.0)
}

fn unsupported(fault: Fault) -> String {
    format!("its codec is not supported ({fault})")
}

#[cfg(feature = "opus")]
fn opus(mut codec: AudioCodecParameters) -> Result<Box<dyn AudioDecoder>, String> {
    use symphonia::core::codecs::registry::RegisterableAudioDecoder;

    if codec.channels.as_ref().is_some_and(|channels| channels.count() > 2) {
        return Err("it is Opus with more than two channels; convert it to Ogg Vorbis or FLAC".into());
    }
    // With the header, the adapter would drop the priming without a word to the timestamps.
    codec.extra_data = None;
    symphonia_adapter_libopus::OpusDecoder::try_registry_new(&codec, &Default::default()).map_err(unsupported)
}

#[cfg(not(feature = "opus"))]
fn opus(_: AudioCodecParameters) -> Result<Box<dyn AudioDecoder>, String> {
    Err("it is Opus, which takes a build with the `opus` feature; or convert it to Ogg Vorbis or FLAC".into())
}
