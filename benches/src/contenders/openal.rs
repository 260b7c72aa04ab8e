//! OpenAL Soft, through its loopback device. `OPENAL_LIBRARY` names the library; without it this contender sits out.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;

use libloading::Library;

use super::Render;
use crate::workload::{Kind, SAMPLE_RATE, Workload, to_16_bits};

type Handle = *mut c_void;

const PITCH: i32 = 0x1003;
const POSITION: i32 = 0x1004;
const LOOPING: i32 = 0x1007;
const BUFFER: i32 = 0x1009;
const GAIN: i32 = 0x100A;
const SAMPLE_OFFSET: i32 = 0x1025;
const NUM_RESAMPLERS: i32 = 0x1210;
const SOURCE_RESAMPLER: i32 = 0x1212;
const RESAMPLER_NAME: i32 = 0x1213;
const HRTF: i32 = 0x1992;
const OBJECT_TYPE: i32 = 0x8001;
const MONO_16: i32 = 0x1101;
const MONO_FLOAT: i32 = 0x10010;
const DIRECT_FILTER: i32 = 0x20005;
const SEND_FILTER: i32 = 0x20006;

/// It reads its configuration once, which is why each workload runs in a process of its own.
fn library(kind: Kind) -> Option<&'static Library> {
    static LOADED: OnceLock<Option<(Library, tempfile::NamedTempFile)>> = OnceLock::new();
    let load = || {
        let path = std::env::var_os("OPENAL_LIBRARY")?;
        let config = tempfile::NamedTempFile::new().unwrap();
        let mode = if kind == Kind::Bed { "ambi3" } else { "full" };
        std::fs::write(&config, format!("drivers=null\nhrtf-mode={mode}\ndefault-hrtf=Built-In HRTF\nsources=20000\n"))
            .unwrap();
        // SAFETY: no other thread of this program reads the environment, and the library is OpenAL.
        unsafe {
            std::env::set_var("ALSOFT_CONF", config.path());
            Some((Library::new(path).expect("OPENAL_LIBRARY names a library"), config))
        }
    };
    LOADED.get_or_init(load).as_ref().map(|(library, _)| library)
}

pub fn start(workload: &Workload, resampler: &str) -> Option<Render> {
    let library = library(workload.kind)?;
    // SAFETY: each signature is that of OpenAL's headers, and each pointer outlives its call.
    unsafe {
        let find = *library.get::<unsafe extern "C" fn(Handle, *const c_char) -> Handle>("alcGetProcAddress").unwrap();
        macro_rules! al {
            ($name:literal, $($type:ty),* $(=> $result:ty)?) => {
                std::mem::transmute::<Handle, Option<unsafe extern "C" fn($($type),*) $(-> $result)?>>(find(null_mut(), $name.as_ptr())).unwrap()
            };
        }
        macro_rules! generate {
            ($name:literal) => {{
                let mut id = 0;
                al!($name, i32, *mut i32)(1, &mut id);
                id
            }};
        }
        let device = al!(c"alcLoopbackOpenDeviceSOFT", *const c_char => Handle)(null());
        let wants_hrtf = i32::from(workload.kind >= Kind::Hrtf);
        // Stereo, float, the rate, the number of sources, and HRTF.
        let format = [
            0x1990,
            0x1501,
            0x1991,
            0x1406,
            0x1007,
            SAMPLE_RATE as i32,
            0x1010,
            workload.voices.len() as i32,
            HRTF,
            wants_hrtf,
            0,
        ];
        let context = al!(c"alcCreateContext", Handle, *const i32 => Handle)(device, format.as_ptr());
        let make_current = al!(c"alcMakeContextCurrent", Handle => u8);
        let mut has_hrtf = 0;
        al!(c"alcGetIntegerv", Handle, i32, i32, *mut i32)(device, HRTF, 1, &mut has_hrtf);
        assert!(make_current(context) == 1 && has_hrtf == wants_hrtf);

        let name =
            |index: i32| CStr::from_ptr(al!(c"alGetStringiSOFT", i32, i32 => *const c_char)(RESAMPLER_NAME, index));
        let resampler = (0..al!(c"alGetInteger", i32 => i32)(NUM_RESAMPLERS))
            .find(|&index| name(index).to_str() == Ok(resampler))
            .unwrap();
        let buffer = |clip: &Vec<f32>| {
            let id = generate!(c"alGenBuffers");
            let fill = al!(c"alBufferData", i32, i32, *const c_void, i32, i32);
            let rate = workload.clip_rate as i32;
            if workload.has_floats {
                fill(id, MONO_FLOAT, clip.as_ptr().cast(), 4 * clip.len() as i32, rate);
            } else {
                fill(id, MONO_16, to_16_bits(clip).as_ptr().cast(), 2 * clip.len() as i32, rate);
            }
            id
        };
        let buffers: Vec<_> = workload.clips.iter().map(buffer).collect();
        let effects = (workload.kind == Kind::Spatial).then(|| {
            let lowpass = generate!(c"alGenFilters");
            let reverb = generate!(c"alGenEffects");
            let slot = generate!(c"alGenAuxiliaryEffectSlots");
            al!(c"alFilteri", i32, i32, i32)(lowpass, OBJECT_TYPE, 1);
            al!(c"alFilterf", i32, i32, f32)(lowpass, 2, 0.5);
            al!(c"alEffecti", i32, i32, i32)(reverb, OBJECT_TYPE, 1);
            al!(c"alAuxiliaryEffectSloti", i32, i32, i32)(slot, 1, reverb);
            (lowpass, slot)
        });
        let set_integer = al!(c"alSourcei", i32, i32, i32);
        let set_real = al!(c"alSourcef", i32, i32, f32);
        let set_vector = al!(c"alSourcefv", i32, i32, *const f32);
        let mut sources = Vec::new();
        for voice in &workload.voices {
            let source = generate!(c"alGenSources");
            for (key, value) in [(BUFFER, buffers[voice.clip]), (LOOPING, 1), (SOURCE_RESAMPLER, resampler)] {
                set_integer(source, key, value);
            }
            for (key, value) in [(GAIN, voice.amplitude), (PITCH, voice.pitch)] {
                set_real(source, key, value);
            }
            set_integer(source, SAMPLE_OFFSET, (voice.start_s * f64::from(workload.clip_rate)).round() as i32);
            let panned = [voice.pan / 2.0, 0.0, -(1.0 - voice.pan * voice.pan / 4.0).sqrt()];
            set_vector(source, POSITION, if workload.is_moving() { &voice.position } else { &panned }.as_ptr());
            if let Some((lowpass, slot)) = effects {
                set_integer(source, DIRECT_FILTER, lowpass);
                al!(c"alSource3i", i32, i32, i32, i32, i32)(source, SEND_FILTER, slot, 0, 0);
            }
            sources.push(source);
        }
        al!(c"alSourcePlayv", i32, *const i32)(sources.len() as i32, sources.as_ptr());
        assert_eq!(al!(c"alGetError", => i32)(), 0);

        let defer = al!(c"alDeferUpdatesSOFT",);
        let process = al!(c"alProcessUpdatesSOFT",);
        let render = al!(c"alcRenderSamplesSOFT", Handle, *mut f32, i32);
        Some(Box::new(move |positions, output| {
            if let Some(positions) = positions {
                make_current(context);
                defer();
                for (&source, position) in sources.iter().zip(positions) {
                    set_vector(source, POSITION, position.as_ptr());
                }
                process();
            }
            render(device, output.as_mut_ptr(), output.len() as i32 / 2);
        }))
    }
}
