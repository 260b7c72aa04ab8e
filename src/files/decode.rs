//! Turns audio files into clips.

use std::fs::File;
use std::io::{Cursor, ErrorKind};
use std::path::Path;

use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::TrackType;
use symphonia::core::formats::probe::Hint;
use symphonia::core::io::{MediaSource, MediaSourceStream};

use super::explain;
use crate::{Clip, Error};

/// Reads a whole WAV, FLAC, Ogg Vorbis or MP3 file. The format is told by the content, and the clip is named by the path.
pub fn load_clip(path: impl AsRef<Path>) -> Result<Clip, Error> {
    let path = path.as_ref();
    if path.is_dir() {
        return Err(Error::file(path, "it is a folder, not an audio file"));
    }
    decode(path, Box::new(File::open(path).map_err(|error| Error::file(path, explain(&error)))?))
}

/// [`load_clip`] for a file that is in memory. Events and errors call it `name`.
pub fn decode_clip(name: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Clip, Error> {
    decode(Path::new(name), Box::new(Cursor::new(bytes)))
}

fn decode(path: &Path, source: Box<dyn MediaSource>) -> Result<Clip, Error> {
    let (sample_rate, channels) = read_samples(path, source).map_err(|cause| Error::file(path, cause))?;
    Ok(Clip::new(sample_rate, channels).map_err(|error| Error::file(path, error))?.named(&path.to_string_lossy()))
}

fn read_samples(path: &Path, source: Box<dyn MediaSource>) -> Result<(u32, Vec<Vec<f32>>), String> {
    let stream = MediaSourceStream::new(source, Default::default());
    let probed = symphonia::default::get_probe().probe(&Hint::new(), stream, Default::default(), Default::default());
    let mut format = probed.map_err(|fault| format!("it can't be read as WAV, FLAC, Ogg Vorbis or MP3 ({fault})"))?;
    let track = format.default_track(TrackType::Audio).ok_or("it holds no audio")?;
    let codec = track.codec_params.as_ref().and_then(|codec| codec.audio()).ok_or("its codec is not supported")?;
    let decoder = symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default());
    let mut decoder = decoder.map_err(|fault| format!("its codec is not supported ({fault})"))?;
    let (track_id, mut sample_rate) = (track.id, codec.sample_rate.unwrap_or(0));
    let mut channels = vec![Vec::new(); codec.channels.as_ref().map_or(1, |channels| channels.count())];
    let (mut planes, mut frames) = (Vec::<Vec<f32>>::new(), 0);
    loop {
        let packet = match format.next_packet() {
            Ok(Some(packet)) if packet.track_id == track_id => packet,
            Ok(Some(_)) => continue,
            Ok(None) => break,
            Err(Fault::IoError(error)) if error.kind() == ErrorKind::UnexpectedEof && frames > 0 => {
                log::warn!("{}: it ends early, after {frames} frames", path.display());
                break;
            }
            Err(fault) => return Err(format!("it is damaged after frame {frames} ({fault})")),
        };
        let decoded =
            decoder.decode(&packet).map_err(|fault| format!("it is damaged after frame {frames} ({fault})"))?;
        if frames == 0 {
            (sample_rate, channels) = (decoded.spec().rate(), vec![Vec::new(); decoded.num_planes()]);
        } else if (decoded.spec().rate(), decoded.num_planes()) != (sample_rate, channels.len()) {
            return Err(format!("its sample rate or channel count changes at frame {frames}"));
        }
        decoded.copy_to_vecs_planar(&mut planes);
        channels.iter_mut().zip(&planes).for_each(|(channel, plane)| channel.extend_from_slice(plane));
        frames += decoded.frames();
    }
    Ok((sample_rate, channels))
}
