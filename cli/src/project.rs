//! `tonegraph import` and `tonegraph pack`.

use std::path::Path;

use tonegraph::assets::BankPart;
use tonegraph::{Error, PackOptions, import_folder};

use crate::arguments::PackFlags;
use crate::terminal::{self, Progress};

pub fn import(folder: &Path) -> Result<(), Error> {
    let mut bar = Progress::start();
    let import = import_folder(folder, move |progress| bar.show(progress.done as u64, progress.total as u64))?;
    for error in &import.skipped {
        log::warn!("{error}");
    }
    terminal::print(match (import.clips, import.sounds.len()) {
        (0, _) => "There is nothing new.".into(),
        (clips, 0) => format!("Added {} to sounds that were there", counted(clips, "clip")),
        (clips, sounds) => {
            format!(
                "Added {}, with {} in {}",
                counted(clips, "clip"),
                counted(sounds, "new sound"),
                import.file.display()
            )
        }
    });
    Ok(())
}

pub fn pack(flags: &PackFlags) -> Result<(), Error> {
    let scene = terminal::loader().load(&flags.input)?;
    let parts = [
        flags.group.as_deref().map(|name| BankPart::Group(name.into())),
        flags.level.as_deref().map(|name| BankPart::Level(name.into())),
        flags.locale.as_deref().map(|name| BankPart::Locale(name.into())),
    ];
    let mut options = PackOptions::new().part(parts.into_iter().flatten().next().unwrap_or(BankPart::Whole));
    if let Some(name) = &flags.name {
        options = options.project(name);
    }
    let banks = match flags.split {
        true => scene.pack_parts(&flags.output, options)?,
        false => scene.pack(&flags.output, options).map(|()| vec![flags.output.clone()])?,
    };
    for bank in banks {
        let mebibytes = bank.metadata().map_or(0, |file| file.len()) as f64 / f64::from(1 << 20);
        terminal::print(format_args!("Wrote {mebibytes:.2} MiB to {}", bank.display()));
    }
    Ok(())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
