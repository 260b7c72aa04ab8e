//! Reads a deflated file of an archive from any place, in bounded memory.
//!
//! Deflate can only be read forwards. So the decoder's state is kept at a few places, and a seek goes on from the nearest.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::Arc;

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush};

use super::{Window, sought};

const PAGE_BYTES: u64 = 1 << 16;
/// A checkpoint takes about 43 kB.
const MOST_CHECKPOINTS: u64 = 64;
const FEWEST_PAGES_BETWEEN: u64 = 16;

#[derive(Clone)]
pub(super) struct Checkpoint {
    state: Box<InflateState>,
    /// The bytes that have been read, and those that have come of them.
    consumed: u64,
    produced: u64,
}

impl Checkpoint {
    fn start() -> Self {
        Self { state: InflateState::new_boxed(DataFormat::Raw), consumed: 0, produced: 0 }
    }
}

pub(super) struct Inflated {
    source: BufReader<Window>,
    length: u64,
    checkpoints: Arc<[Checkpoint]>,
    decoder: Checkpoint,
    /// What the decoder gave last.
    page: Vec<u8>,
    position: u64,
}

impl Inflated {
    pub fn new(source: Window, length: u64, checkpoints: Arc<[Checkpoint]>) -> Self {
        let source = BufReader::new(source);
        Self { source, length, checkpoints, decoder: Checkpoint::start(), page: Vec::new(), position: 0 }
    }

    /// Gives all of it to `take`, and returns the checkpoints for later readers.
    pub fn survey(mut self, mut take: impl FnMut(&[u8])) -> io::Result<Arc<[Checkpoint]>> {
        let spacing = PAGE_BYTES * (self.length / PAGE_BYTES / MOST_CHECKPOINTS).max(FEWEST_PAGES_BETWEEN);
        let mut checkpoints = Vec::new();
        while self.decoder.produced < self.length {
            self.turn_page()?;
            take(&self.page);
            if self.decoder.produced.is_multiple_of(spacing) {
                checkpoints.push(self.decoder.clone());
            }
        }
        Ok(checkpoints.into())
    }

    fn turn_page(&mut self) -> io::Result<()> {
        let mut page = std::mem::take(&mut self.page);
        page.resize(PAGE_BYTES.min(self.length - self.decoder.produced) as usize, 0);
        let mut written = 0;
        while written < page.len() {
            let step = inflate(&mut self.decoder.state, self.source.fill_buf()?, &mut page[written..], MZFlush::None);
            if step.bytes_consumed == 0 && step.bytes_written == 0 {
                return Err(io::ErrorKind::InvalidData.into());
            }
            self.source.consume(step.bytes_consumed);
            self.decoder.consumed += step.bytes_consumed as u64;
            self.decoder.produced += step.bytes_written as u64;
            written += step.bytes_written;
        }
        self.page = page;
        Ok(())
    }

    fn page_start(&self) -> u64 {
        self.decoder.produced - self.page.len() as u64
    }

    fn find_page(&mut self) -> io::Result<()> {
        let nearest = self.checkpoints.iter().rfind(|checkpoint| checkpoint.produced <= self.position);
        let is_nearer = nearest.is_some_and(|checkpoint| checkpoint.produced > self.decoder.produced);
        if is_nearer || self.position < self.page_start() {
            self.decoder = nearest.cloned().unwrap_or_else(Checkpoint::start);
            self.page.clear();
            self.source.seek(SeekFrom::Start(self.decoder.consumed))?;
        }
        while self.decoder.produced <= self.position {
            self.turn_page()?;
        }
        Ok(())
    }
}

impl Read for Inflated {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position >= self.length {
            return Ok(0);
        }
        self.find_page()?;
        let count = (&self.page[(self.position - self.page_start()) as usize..]).read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Inflated {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = sought(to, self.position, self.length)?;
        Ok(self.position)
    }
}
