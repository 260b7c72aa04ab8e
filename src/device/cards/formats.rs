//! Picks the Rust type of a device's samples.

/// Calls a generic function with the type that a format names. DSD is no kind of PCM, and is refused.
macro_rules! with_sample_type {
    ($format:expr, $function:ident $arguments:tt) => {
        with_sample_type!($format, $function $arguments, F32 f32, F64 f64, I8 i8, I16 i16, I24 cpal::I24, I32 i32, I64 i64,
            U8 u8, U16 u16, U24 cpal::U24, U32 u32, U64 u64)
    };
    ($format:expr, $function:ident $arguments:tt, $($name:ident $type:ty),*) => {
        match $format {
            $(cpal::SampleFormat::$name => $function::<$type> $arguments.map_err(|error| error.to_string()),)*
            other => Err(format!("its sample format, {other}, is not supported")),
        }
    };
}
pub(super) use with_sample_type;

/// Left to itself, PulseAudio asks for two seconds at a time.
pub(super) fn with_short_buffer(config: &cpal::SupportedStreamConfig) -> cpal::StreamConfig {
    const BUFFER_FRAMES: u32 = 512;
    let buffer_size = match *config.buffer_size() {
        cpal::SupportedBufferSize::Range { min, max } => cpal::BufferSize::Fixed(BUFFER_FRAMES.max(min).min(max)),
        cpal::SupportedBufferSize::Unknown => cpal::BufferSize::Default,
    };
    cpal::StreamConfig { buffer_size, ..config.config() }
}
