//! Finds what a misspelt name probably meant.
//!
//! ```
//! use tonegraph_graph::suggest::hint;
//!
//! assert_eq!(hint("revreb", ["delay", "reverb"]), "; did you mean `reverb`?");
//! ```

/// The end of an error message: "; did you mean …?" if a known name is close, else the known names if they are few.
pub fn hint<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const MOST_LISTED: usize = 12;
    let known: Vec<&str> = known.into_iter().collect();
    let lower = given.to_lowercase();
    let nearest = known
        .iter()
        .map(|name| (strsim::jaro_winkler(&lower, name), name))
        .filter(|(similarity, _)| *similarity > 0.78)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((_, name)) => format!("; did you mean `{name}`?"),
        None if known.is_empty() || known.len() > MOST_LISTED => String::new(),
        None => format!("; expected one of `{}`", known.join("`, `")),
    }
}

/// Rewrites serde's "unknown field" and "unknown variant" messages with a [`hint`]. Others pass unchanged.
pub fn reword_serde(message: &str) -> String {
    for (prefix, noun) in [("unknown field `", "key"), ("unknown variant `", "value")] {
        if let Some((given, known)) = message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected")) {
            return format!("unknown {noun} `{given}`{}", hint(given, known.split('`').skip(1).step_by(2)));
        }
    }
    message
        .replace("`, expected a string", "`, expected text in quotes")
        .replace("missing field", "missing key")
        .replace("expected f32", "expected a number")
        .replace("expected f64", "expected a number")
}
