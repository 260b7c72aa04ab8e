//! Writes a bank. Nothing of the machine or the time goes into it, so the same files give the same bytes.

use std::io::{self, BufWriter, Read, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

use super::Manifest;
use crate::Error;
use crate::assets::{Entry, Mounts, Progress, is_toml};
use crate::files::Replacement;

/// `source` gives where each of the manifest's files is now, or `None` for one that is empty.
pub(crate) fn write<'a>(
    manifest: &Manifest,
    mounts: &Mounts,
    source: impl Fn(&str) -> Option<&'a Path>,
    bank: &Replacement,
    report: impl Fn(Progress),
) -> Result<(), Error> {
    let fault = |error: io::Error| bank.fault(&error);
    let mut zip = ZipWriter::new(BufWriter::new(bank.file()?));
    let stored = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::default())
        .system(System::Unix)
        .unix_permissions(0o644);
    let deflated = stored.compression_method(CompressionMethod::Deflated);

    zip.start_file(Manifest::NAME, deflated).map_err(|error| fault(error.into()))?;
    serde_json::to_writer(&mut zip, manifest).map_err(|error| fault(error.into()))?;
    let mut page = vec![0; 1 << 16];
    for (done, name) in manifest.shared.iter().chain(&manifest.clips).enumerate() {
        report(Progress::new(done + 1, manifest.shared.len() + manifest.clips.len()));
        let path = source(name);
        let is_large = matches!(path.and_then(|path| mounts.entry(path)), Some(Entry::File { length, .. }) if length >= u32::MAX.into());
        let options = if is_toml(Path::new(name)) { deflated } else { stored.large_file(is_large) };
        zip.start_file(name, options).map_err(|error| fault(error.into()))?;
        let Some(path) = path else { continue };
        let mut file = mounts.open(path)?;
        while let count @ 1.. = file.read(&mut page).map_err(|error| mounts.unopened(path, &error))? {
            zip.write_all(&page[..count]).map_err(fault)?;
        }
    }
    zip.finish().map_err(|error| fault(error.into()))?.flush().map_err(fault)
}
