//! The pictures and the players of a report.

use std::fmt::Write;
use std::io::Cursor;
use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use tonegraph_graph::escape_markup;

use crate::analysis::{Stretch, Track, TrackPair, draw_excerpt};
use crate::{Clip, Error};

/// How much an excerpt shows, from a little before its difference. Each takes megabytes, so there are only a few.
pub(super) const EXCERPT_S: f64 = 4.0;
const LEAD_S: f64 = 1.0;
const MOST_EXCERPTS: usize = 3;
const MOST_TRACKS: usize = 5;

fn excerpt_round(time_s: f64, track: &dyn Track) -> Range<f64> {
    let from_s = (time_s - LEAD_S).min(track.duration_s() - EXCERPT_S).max(0.0);
    from_s..track.duration_s().min(from_s + EXCERPT_S)
}

fn read(track: &dyn Track, seconds: &Range<f64>) -> Result<Clip, Error> {
    let frame = |time_s: f64| ((time_s * f64::from(track.sample_rate())) as usize).min(track.frames());
    track.read(frame(seconds.start)..frame(seconds.end))
}

/// What was rendered, round the time of a failure that has no reference to be held against.
pub(super) fn of_mix(mix: &dyn Track, failure_s: Option<f64>) -> Result<String, Error> {
    let seconds = excerpt_round(failure_s.unwrap_or(0.0), mix);
    let clip = read(mix, &seconds)?;
    let marks = Vec::from_iter(failure_s.map(|time_s| time_s..time_s));
    Ok(figure("Now", &clip, seconds.start, &marks)? + &player("Now", &clip)?)
}

/// The largest differences of any track, each with the tracks that differ there.
pub(super) fn of_differences(pairs: &[TrackPair]) -> Result<String, Error> {
    let mut stretches: Vec<_> =
        pairs.iter().flat_map(|pair| pair.comparison.stretches.iter().map(move |stretch| (stretch, pair))).collect();
    stretches.sort_by(|(a, _), (b, _)| b.size.total_cmp(&a.size));
    let mut excerpts: Vec<Range<f64>> = Vec::new();
    for (stretch, pair) in stretches {
        let start_s = stretch.seconds().start;
        if excerpts.len() < MOST_EXCERPTS && !excerpts.iter().any(|seconds| seconds.contains(&start_s)) {
            excerpts.push(excerpt_round(start_s, &*pair.actual));
        }
    }

    let mut html = String::new();
    for seconds in &excerpts {
        let _ = writeln!(html, "<h3>From {:.2} to {:.2} s</h3>", seconds.start, seconds.end);
        let mut differing: Vec<_> = pairs.iter().filter(|pair| stretches_within(seconds, pair).count() > 0).collect();
        let size = |pair: &TrackPair| stretches_within(seconds, pair).next().map_or(0.0, |largest| largest.size);
        differing.sort_by(|a, b| a.stem.is_some().cmp(&b.stem.is_some()).then(size(b).total_cmp(&size(a))));
        for (number, pair) in differing.iter().take(MOST_TRACKS).enumerate() {
            let marks: Vec<_> = stretches_within(seconds, pair).map(Stretch::seconds).collect();
            html += &of_track(pair, seconds, &marks, number == 0)?;
        }
        if let more @ 1.. = differing.len().saturating_sub(MOST_TRACKS) {
            let _ = writeln!(html, "<p>{more} more differ here, by less.</p>");
        }
    }
    Ok(html)
}

/// The largest comes first.
fn stretches_within<'a>(seconds: &'a Range<f64>, pair: &'a TrackPair) -> impl Iterator<Item = &'a Stretch> {
    let overlaps = |stretch: &&Stretch| stretch.seconds().start < seconds.end && stretch.seconds().end > seconds.start;
    pair.comparison.stretches.iter().filter(overlaps)
}

fn of_track(pair: &TrackPair, seconds: &Range<f64>, marks: &[Range<f64>], is_open: bool) -> Result<String, Error> {
    let expected = read(&*pair.expected, seconds)?;
    let actual = read(&*pair.actual, seconds)?;
    let channel = |channel: usize| {
        let expected = expected.channel(channel).iter().chain(std::iter::repeat(&0.0));
        actual.channel(channel).iter().zip(expected).map(|(is, should_be)| is - should_be).collect()
    };
    let difference = Clip::new(actual.sample_rate(), (0..actual.layout().channels()).map(channel).collect())?;

    let title =
        pair.stem.as_ref().map_or("The mix".into(), |stem| format!("<code>{}</code> alone", escape_markup(stem)));
    let mut html = format!("<details{}><summary>{title}</summary>\n", if is_open { " open" } else { "" });
    html += &(player("Reference", &expected)? + &player("Now", &actual)?);
    for (title, clip) in [("Reference", &expected), ("Now", &actual), ("Difference", &difference)] {
        html += &figure(title, clip, seconds.start, marks)?;
    }
    Ok(html + "</details>\n")
}

fn figure(title: &str, clip: &Clip, from_s: f64, marks: &[Range<f64>]) -> Result<String, Error> {
    Ok(format!(
        "<figure><figcaption>{title}</figcaption>\
         <img alt=\"{title}: waveform and spectrogram\" src=\"data:image/png;base64,{}\"></figure>\n",
        BASE64_STANDARD.encode(draw_excerpt(clip, from_s, marks)?),
    ))
}

fn player(title: &str, clip: &Clip) -> Result<String, Error> {
    let file = BASE64_STANDARD.encode(wav(clip).map_err(|error| Error::Invalid(error.to_string()))?);
    Ok(format!("<audio controls title=\"{title}\" src=\"data:audio/wav;base64,{file}\"></audio>\n"))
}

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
