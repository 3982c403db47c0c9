//! A description from front matter, made short enough for an index.

use text::one_line;

/// How people say when an agent should get a task. The surest signs come first.
const ROUTING_PHRASES: [&str; 17] = [
    "use when",
    "use this agent",
    "use proactively",
    "must be used",
    "should be used",
    "use it ",
    "use this ",
    "use for",
    "use after",
    "use immediately",
    "invoke ",
    "trigger",
    "时使用",
    "时调用",
    "使用场景",
    "适用于",
    "用于",
];

/// `description` on one line of at most `max_chars`. The model picks by the part that says when to
/// use the agent, and that part usually comes last, so it is the middle that is left out.
pub fn shorten_description(description: &str, max_chars: usize) -> String {
    let whole = one_line(description, usize::MAX);
    if whole.chars().count() <= max_chars {
        return whole;
    }
    let lower = whole.to_ascii_lowercase();
    let start = match ROUTING_PHRASES.iter().find_map(|phrase| lower.find(phrase)) {
        Some(at) if whole[at..].starts_with(|c: char| c.is_ascii()) => at,
        // In Chinese the condition comes before the phrase, so the whole sentence is needed.
        Some(at) => whole[..at]
            .rfind('。')
            .map_or(0, |stop| stop + '。'.len_utf8()),
        None => 0,
    };
    let (what, when) = whole.split_at(start);
    let room_for_what = max_chars
        .saturating_sub(when.chars().count() + 1)
        .max(max_chars / 4);
    one_line(
        &format!("{} {when}", one_line(what, room_for_what)),
        max_chars,
    )
}

#[cfg(test)]
mod tests {
    use super::shorten_description;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(testkit::seeded())]

        #[test]
        fn it_fits_and_keeps_when_to_use_the_agent(
            what in "[a-c 中\n]{0,400}",
            when in "Use when it rains\\.|USE PROACTIVELY for tea\\.|下雨时使用。",
            examples in "[x-z ]{0,400}",
        ) {
            let short = shorten_description(&format!("{what}。{when} {examples}"), 100);
            prop_assert!(short.chars().count() <= 100 && short.contains(&when), "{short}");
        }
    }
}
