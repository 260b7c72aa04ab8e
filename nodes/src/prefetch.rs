//! Asks the cache for samples ahead of their use. This is the library's only `unsafe`.
//!
//! Hundreds of voices each read a short run of a different clip, which is more streams than a CPU follows by itself.

const LINE_BYTES: usize = 64;

/// `samples` will be read in the next block.
#[inline(always)]
pub(crate) fn prefetch<T>(samples: &[T]) {
    for line in samples.chunks_exact(LINE_BYTES / size_of::<T>()) {
        hint::<false>(line.as_ptr().cast());
    }
}

/// `sample` will be read in a moment. Its page's address has been forgotten since the last block, which takes time too.
#[inline(always)]
pub(crate) fn prefetch_now<T>(sample: &T) {
    hint::<true>(std::ptr::from_ref(sample).cast());
}

/// The same for every line of `items`.
#[inline(always)]
pub(crate) fn prefetch_all_now<T>(items: &[T]) {
    for offset in (0..size_of_val(items)).step_by(LINE_BYTES) {
        hint::<true>(items.as_ptr().cast::<i8>().wrapping_add(offset));
    }
}

/// The sample this many places after `sample` will be read in the next block, if there is one.
#[inline(always)]
pub(crate) fn prefetch_beyond<T>(sample: &T, distance: usize) {
    hint::<false>(std::ptr::from_ref(sample).wrapping_add(distance).cast());
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(unsafe_code, unused_unsafe)]
fn hint<const IS_IMMINENT: bool>(address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};

    // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address neither faults nor changes what the program sees.
    unsafe { if IS_IMMINENT { _mm_prefetch::<_MM_HINT_T0>(address) } else { _mm_prefetch::<_MM_HINT_T1>(address) } }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn hint<const IS_IMMINENT: bool>(_: *const i8) {}
