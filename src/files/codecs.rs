//! Finds the codec for a file's audio track.

use symphonia::core::codecs::audio::well_known::CODEC_ID_OPUS;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::{FormatReader, Track, TrackType};

use super::mended_wav::big_endian;

pub(super) fn open_track(
    format: &dyn FormatReader,
    is_big_endian: bool,
) -> Result<(Track, Box<dyn AudioDecoder>), String> {
    let track = format.default_track(TrackType::Audio).ok_or("it holds no audio")?;
    let mut codec =
        track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or("its codec is not supported")?.clone();
    if is_big_endian {
        codec.codec = big_endian(codec.codec);
    }
    let decoder = match codec.codec {
        CODEC_ID_OPUS => opus(codec)?,
        _ => symphonia::default::get_codecs().make_audio_decoder(&codec, &Default::default()).map_err(unsupported)?,
    };
    Ok((track.clone(), decoder))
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
