//! One Vorbis decoder for all the compressed voices whose files have the same codebooks.
//!
//! Building a decoder takes up to a millisecond, which is too long when dozens of voices start together. All that it keeps
//! from packet to packet comes from the last one, so a voice that decodes that one again carries on with the same bits.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoder};
use symphonia::core::errors::Error as Fault;
use symphonia::core::packet::Packet;

/// Each lasts for as long as a voice uses it.
static DECODERS: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());
static USERS: AtomicU64 = AtomicU64::new(0);

struct Shared {
    params: AudioCodecParameters,
    state: Mutex<State>,
}

struct State {
    decoder: Box<dyn AudioDecoder>,
    /// Whose packet it decoded last.
    user: Option<u64>,
}

pub(super) struct SharedVorbis {
    shared: Arc<Shared>,
    user: u64,
    last_packet: Option<Packet>,
}

impl SharedVorbis {
    pub fn new(params: &AudioCodecParameters) -> Result<Self, Fault> {
        let shared = find(params).map_or_else(|| build(params), Ok)?;
        Ok(Self { shared, user: USERS.fetch_add(1, Ordering::Relaxed), last_packet: None })
    }

    pub fn params(&self) -> &AudioCodecParameters {
        &self.shared.params
    }

    /// Forgets the last packet, which the next one will not follow.
    pub fn reset(&mut self) {
        self.last_packet = None;
    }

    /// Replaces `planes` with the packet's samples, and returns their sample rate.
    pub fn decode(&mut self, packet: &Packet, planes: &mut Vec<Vec<f32>>) -> Result<u32, Fault> {
        let State { decoder, user } = &mut *self.shared.state.lock();
        let last_user = user.take();
        if last_user != Some(self.user) || self.last_packet.is_none() {
            decoder.reset();
            if let Some(last) = &self.last_packet {
                decoder.decode(last)?;
            }
        }
        let decoded = decoder.decode(packet)?;
        decoded.copy_to_vecs_planar(planes);
        *user = Some(self.user);
        self.last_packet = Some(packet.clone());
        Ok(decoded.spec().rate())
    }
}

fn find(params: &AudioCodecParameters) -> Option<Arc<Shared>> {
    DECODERS.lock().iter().filter_map(Weak::upgrade).find(|shared| shared.params.extra_data == params.extra_data)
}

fn build(params: &AudioCodecParameters) -> Result<Arc<Shared>, Fault> {
    let decoder = symphonia::default::get_codecs().make_audio_decoder(params, &Default::default())?;
    let params = decoder.codec_params().clone();
    let shared = Arc::new(Shared { params, state: Mutex::new(State { decoder, user: None }) });
    let mut decoders = DECODERS.lock();
    decoders.retain(|known| known.strong_count() > 0);
    decoders.push(Arc::downgrade(&shared));
    Ok(shared)
}
