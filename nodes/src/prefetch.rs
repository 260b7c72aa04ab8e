//! Asks the cache for samples ahead of their use. This is the library's only `unsafe`.
//!
//! Hundreds of voices each read a short run of a different clip, which is more streams than a CPU follows by itself.

const SAMPLES_PER_LINE: usize = 16;

/// `samples` will be read in the next block.
#[inline(always)]
pub(crate) fn prefetch(samples: &[f32]) {
    for line in samples.as_chunks::<SAMPLES_PER_LINE>().0.iter() {
        hint::<false>(&line[0]);
    }
}

/// `sample` will be read in a moment. Its page's address has been forgotten since the last block, which takes time too.
#[inline(always)]
pub(crate) fn prefetch_now(sample: &f32) {
    hint::<true>(sample);
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code, unused_unsafe)]
fn hint<const IS_IMMINENT: bool>(sample: &f32) {
    use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
    let address = std::ptr::from_ref(sample).cast();
    // SAFETY: every x86-64 CPU has SSE, and a prefetch neither faults nor changes what the program sees.
    unsafe { if IS_IMMINENT { _mm_prefetch::<_MM_HINT_T0>(address) } else { _mm_prefetch::<_MM_HINT_T1>(address) } }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn hint<const IS_IMMINENT: bool>(_: &f32) {}
