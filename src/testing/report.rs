//! Reports on a suite's outcomes: one for people, and one for CI.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use tonegraph_graph::escape_markup;

use super::Outcome;
use crate::analysis::{Track, picture};
use crate::{Clip, Error};

/// How much a report shows, from a little before the first failure.
pub(super) const EXCERPT_S: f64 = 10.0;
const LEAD_S: f64 = 2.0;

fn wav(clip: &Clip) -> Result<Vec<u8>, hound::Error> {
    let channels = clip.layout().channels();
    let mut file = Cursor::new(Vec::new());
    let spec = hound::WavSpec {
        channels: channels as u16,
        sample_rate: clip.sample_rate(),
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::new(&mut file, spec)?;
    for index in 0..clip.frames() * channels {
        writer.write_sample((clip.channel(index % channels)[index / channels] * 32767.0).round() as i16)?;
    }
    writer.finalize()?;
    Ok(file.into_inner())
}

/// Pictures and players of what was rendered, and of any reference and the difference from that.
pub(super) fn exhibits(reference: Option<&dyn Track>, actual: &dyn Track, failure_s: f64) -> Result<String, Error> {
    let from_s = (failure_s - LEAD_S).min(actual.duration_s() - EXCERPT_S).max(0.0);
    let excerpt = |track: &dyn Track| {
        let [from, to] = [from_s, from_s + EXCERPT_S]
            .map(|seconds| ((seconds * f64::from(track.sample_rate())) as usize).min(track.frames()));
        track.read(from..to)
    };
    let reference = reference.map(excerpt).transpose()?;
    let actual = excerpt(actual)?;
    let comparable = reference
        .as_ref()
        .filter(|clip| (clip.layout(), clip.sample_rate()) == (actual.layout(), actual.sample_rate()));
    let difference = comparable.and_then(|reference| {
        let channel = |channel: usize| {
            let expected = reference.channel(channel).iter().chain(std::iter::repeat(&0.0));
            actual.channel(channel).iter().zip(expected).map(|(is, should_be)| is - should_be).collect()
        };
        Clip::new(actual.sample_rate(), (0..actual.layout().channels()).map(channel).collect()).ok()
    });
    let figure = |(title, clip): (&str, Option<Clip>)| {
        let clip = clip?;
        let encode = |bytes: Vec<u8>| BASE64_STANDARD.encode(bytes);
        Some(format!(
            "<figure><figcaption>{title}, {from_s:.2} to {:.2} s</figcaption><img alt=\"{title}: waveform and spectrogram\" \
             src=\"data:image/png;base64,{}\"><audio controls src=\"data:audio/wav;base64,{}\"></audio></figure>\n",
            from_s + clip.duration_s(),
            encode(picture(&clip)),
            encode(wav(&clip).ok()?)
        ))
    };
    let figures = [("Reference", reference), ("Now", Some(actual)), ("Difference", difference)];
    Ok(figures.into_iter().filter_map(figure).collect())
}

/// One self-contained page on the scenes that failed, with waveforms, spectrograms and players.
pub fn html_report(outcomes: &[Outcome]) -> String {
    let failed: Vec<_> = outcomes.iter().filter(|outcome| !outcome.failures.is_empty()).collect();
    let section = |Outcome { name, failures, exhibits, .. }: &&Outcome| {
        format!("<h2>{}</h2>\n<pre>{}</pre>\n{exhibits}", escape_markup(name), escape_markup(&failures.join("\n")))
    };
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>tonegraph test</title>\n<style>\
         body {{ font: 15px system-ui, sans-serif; max-width: 1000px; margin: 2em auto; }} figure {{ margin: 1em 0; }} \
         img, audio {{ display: block; width: 100%; }} pre {{ white-space: pre-wrap; }}</style>\n\
         <h1>{} of {} scenes failed</h1>\n<p>Each spectrogram runs in octaves from 30 Hz up, and from −110 dBFS (black) to 0 (pale).</p>\n{}</html>\n",
        failed.len(),
        outcomes.len(),
        failed.iter().map(section).collect::<String>()
    )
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
