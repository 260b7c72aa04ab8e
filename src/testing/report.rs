//! Reports on a suite's outcomes: one for people, and one for CI.

use tonegraph_graph::escape_markup;

use super::Outcome;

/// Tells a report from any other file.
const HEAD: &str = "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>tonegraph test</title>\n";

/// One self-contained page on the scenes that failed, with waveforms, spectrograms and players.
pub fn html_report(outcomes: &[Outcome]) -> String {
    let failed: Vec<_> = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).collect();
    let section = |Outcome { name, failures, exhibits, .. }: &&Outcome| {
        format!("<h2>{}</h2>\n<pre>{}</pre>\n{exhibits}", escape_markup(name), escape_markup(&failures.join("\n")))
    };
    format!(
        "{HEAD}<style>\n{}</style>\n<h1>{} of {} scenes failed</h1>\n\
         <p>Red marks where the sound differs. Each spectrogram runs in octaves from 30 Hz up, and from −110 dBFS (black) to 0 (pale).</p>\n\
         {}<script type=\"module\">\n{}</script></html>\n",
        include_str!("report.css"),
        failed.len(),
        outcomes.len(),
        failed.iter().map(section).collect::<String>(),
        include_str!("report.js"),
    )
}

/// Whether a file's bytes are those of an [`html_report`].
#[doc(hidden)]
pub fn is_html_report(bytes: &[u8]) -> bool {
    bytes.starts_with(HEAD.as_bytes())
}

/// JUnit XML, with a case for each scene.
pub fn junit_report(outcomes: &[Outcome]) -> String {
    let case = |Outcome { name, failures, is_invalid, seconds, .. }: &Outcome| {
        let tag = if *is_invalid { "error" } else { "failure" };
        let failure = failures.first().map(|first| {
            format!(
                "<{tag} message=\"{}\">{}</{tag}>",
                escape_markup(first.lines().next().unwrap_or_default()),
                escape_markup(&failures.join("\n"))
            )
        });
        format!(
            "  <testcase classname=\"tonegraph\" name=\"{}\" time=\"{seconds:.3}\">{}</testcase>\n",
            escape_markup(name),
            failure.unwrap_or_default()
        )
    };
    let count = |is_invalid: bool| {
        outcomes.iter().filter(|outcome| !outcome.failures.is_empty() && outcome.is_invalid == is_invalid).count()
    };
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuite name=\"tonegraph\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}</testsuite>\n",
        outcomes.len(),
        count(false),
        count(true),
        outcomes.iter().map(case).collect::<String>()
    )
}
