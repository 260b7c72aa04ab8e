//! The edit list of an MP4 file, which says how many frames an encoder put ahead of the sound. symphonia ignores it.

use std::io::{Read, Seek, SeekFrom};

fn read<const N: usize>(file: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact(&mut bytes).ok().map(|()| bytes)
}

/// Moves into a later box of this name, after skipping some. It gives up at a box of 4 GiB or more.
fn enter(file: &mut (impl Read + Seek), name: &[u8; 4], mut skipped: usize) -> Option<()> {
    const MOST_BOXES: usize = 256;
    for _ in 0..MOST_BOXES {
        let size = u32::from_be_bytes(read(file)?).checked_sub(8);
        if read(file)? == *name {
            let Some(fewer) = skipped.checked_sub(1) else { return Some(()) };
            skipped = fewer;
        }
        file.seek(SeekFrom::Current(size?.into())).ok()?;
    }
    None
}

/// Where a track's first edit starts, in that track's own units of time.
pub(super) fn start(mut file: impl Read + Seek, track: usize) -> Option<u64> {
    let path = [(b"moov", 0), (b"trak", track), (b"edts", 0), (b"elst", 0)];
    for (name, skipped) in path {
        enter(&mut file, name, skipped)?;
    }
    let [version, ..] = read::<8>(&mut file)?;
    // An entry is a duration and then a start, of 32 bits each or of 64.
    let start = match version {
        0 => (i64::from_be_bytes(read(&mut file)?) as i32).into(),
        _ => i128::from_be_bytes(read(&mut file)?) as i64,
    };
    start.try_into().ok()
}
