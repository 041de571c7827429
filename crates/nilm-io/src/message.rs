//! Puts a file's own text into messages, briefly and harmlessly.

const MAX_SHOWN_CHARS: usize = 48;
const MAX_LISTED: usize = 12;

fn brief(text: &str) -> String {
    let printable = |c: char| if c.is_control() { ' ' } else { c };
    let mut brief: String = text.chars().take(MAX_SHOWN_CHARS).map(printable).collect();
    if text.chars().nth(MAX_SHOWN_CHARS).is_some() {
        brief.push('…');
    }
    brief
}

/// A name or a cell, in backticks.
pub(crate) fn shown(text: impl AsRef<[u8]>) -> String {
    format!("`{}`", brief(String::from_utf8_lossy(text.as_ref()).trim()))
}

/// The first few of some names or cells.
pub(crate) fn listed(texts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut texts = texts.into_iter().filter(|text| !text.as_ref().trim_ascii().is_empty());
    let first = texts.by_ref().take(MAX_LISTED).map(shown).collect::<Vec<_>>().join(", ");
    match texts.count() {
        0 if first.is_empty() => "nothing".into(),
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// A flag's value, quoted so that a shell takes it as text.
pub(crate) fn quoted(text: &str) -> String {
    let text: String = text.chars().take(4 * MAX_SHOWN_CHARS).filter(|c| !c.is_control()).collect();
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// An instant as RFC 3339.
pub(crate) fn when(time: nilm_core::Time) -> String {
    jiff::Timestamp::from_microsecond(time.micros()).map_or_else(|_| time.to_string(), |time| time.to_string())
}
