//! Why a reply ended. Providers keep inventing words for failure, so it is success that we list.

use crate::Error;
use text::one_line;

const WHOLE: [&str; 10] = [
    "",
    "stop",
    "tool_calls",
    "function_call",
    "end_turn",
    "stop_sequence",
    "tool_use",
    "eos",
    "eos_token",
    "complete",
];
const TOO_LONG: [&str; 7] = [
    "length",
    "max_tokens",
    "max_output_tokens",
    "max_completion_tokens",
    "model_length",
    "token_limit",
    "incomplete",
];
const GAVE_UP: [&str; 7] = [
    "error",
    "fail",
    "abort",
    "insufficient",
    "cancel",
    "timeout",
    "interrupt",
];
const FILTERED: [&str; 8] = [
    "content_filter",
    "sensitive",
    "safety",
    "recitation",
    "prohibited",
    "blocklist",
    "spii",
    "refusal",
];

const CUT_OFF: &str = "Your reply was cut off at the output limit, so nothing in it was used. \
                       Try again with a shorter reply, or in smaller steps.";
const MALFORMED: &str = "Your tool call was malformed, so nothing was run. Make it again.";

pub enum Finish {
    Whole,
    /// With what to tell the model.
    Flawed(&'static str),
    /// With what to tell the user.
    Unknown(String),
}

pub fn judge(reason: &str) -> Result<Finish, Error> {
    let word = reason.trim().to_lowercase();
    let shown = one_line(reason, 60);
    let mentions = |words: &[&str]| words.iter().any(|it| word.contains(it));
    if WHOLE.contains(&word.as_str()) {
        Ok(Finish::Whole)
    } else if TOO_LONG.contains(&word.as_str()) {
        Ok(Finish::Flawed(CUT_OFF))
    } else if mentions(&["malformed", "function_call_filter"]) {
        Ok(Finish::Flawed(MALFORMED))
    } else if mentions(&["context_window", "context_length"]) {
        Err(Error::overflow(&format!(
            "the server stopped mid-reply ({shown})"
        )))
    } else if mentions(&FILTERED) {
        let problem = format!("the provider's content filter stopped the reply ({shown})");
        Err(Error::Fatal(format!("{problem}. Reword the request")))
    } else if mentions(&GAVE_UP) {
        Err(Error::Transient(format!(
            "the server gave up mid-reply ({shown})"
        )))
    } else {
        Ok(Finish::Unknown(format!(
            "The reply ended for a reason that we don't know ({shown}), so it may be incomplete."
        )))
    }
}
