//! `tonegraph test` and `tonegraph diff`.

use std::path::Path;
use std::process::ExitCode;

use tonegraph::testing::{Recording, Suite, html_report, is_html_report, junit_report};
use tonegraph::{Error, save_file};

use crate::arguments::TestFlags;
use crate::{BAD_INPUT, DIFFERENT, terminal};

pub fn diff(expected: &Path, actual: &Path, tolerance_db: Option<f32>) -> Result<ExitCode, Error> {
    match Recording::open(actual)?.compare(&Recording::open(expected)?, tolerance_db)? {
        Ok(()) => terminal::print(if tolerance_db.is_some() {
            "They are within the tolerance."
        } else {
            "They are the same."
        }),
        Err(failure) => {
            terminal::print(format_args!("{} differs {failure}", actual.display()));
            return Ok(ExitCode::from(DIFFERENT));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub fn test(flags: &TestFlags) -> Result<ExitCode, Error> {
    let holds_other_work = |path: &&std::path::PathBuf| {
        path.is_file() && std::fs::read(path).is_ok_and(|bytes| bytes.first().is_some_and(|&byte| byte != b'<'))
    };
    if let Some(path) = flags.junit.iter().chain([&flags.report]).find(holds_other_work) {
        return Err(Error::Invalid(format!("{} is not a report, so choose another name", path.display())));
    }
    let suite = flags.tolerance_db.into_iter().fold(Suite::new().accept(flags.accept), Suite::tolerance_db);
    let outcomes =
        flags.shard.into_iter().fold(suite, |suite, (index, count)| suite.shard(index, count)).run(&flags.path)?;
    for outcome in &outcomes {
        let passed = if flags.accept { "stored" } else { "ok" };
        terminal::print(format_args!(
            "{:7} {}",
            if outcome.failures.is_empty() { passed } else { "FAILED" },
            outcome.name
        ));
        for line in outcome.failures.iter().flat_map(|failure| failure.lines()) {
            terminal::print(format_args!("        {line}"));
        }
    }
    if let Some(path) = &flags.junit {
        save_file(path, junit_report(&outcomes))?;
    }
    let failed = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).count();
    terminal::print(format_args!("{} passed, {failed} failed", outcomes.len() - failed));
    if failed == 0 {
        if std::fs::read(&flags.report).is_ok_and(|bytes| is_html_report(&bytes)) {
            let fault = |error| Error::Invalid(format!("{} can't be removed: {error}", flags.report.display()));
            std::fs::remove_file(&flags.report).map_err(fault)?;
        }
        return Ok(ExitCode::SUCCESS);
    }
    save_file(&flags.report, html_report(&outcomes))?;
    terminal::print(format_args!("The report is in {}", flags.report.display()));
    Ok(ExitCode::from(if outcomes.iter().any(|outcome| outcome.is_invalid) { BAD_INPUT } else { DIFFERENT }))
}
