//! What became of one request. Above all: is it certain that nothing was posted?

use super::Kind;
use crate::http::{self, Answer};
use crate::platform::Failure;
use std::time::Duration;
use text::one_line;

const CHECK_ADDRESS: &str = "Check the webhook's address and `kind`, and that it still exists";

/// Each text says what went wrong and, where there is one, the cure.
#[derive(Debug)]
pub enum Outcome {
    Posted,
    NoConnection(String),
    /// The platform may have said how long to wait.
    TooFast(String, Option<Duration>),
    Refused(String),
    /// The message may have been posted, or not.
    Unknown(String),
}

impl Outcome {
    pub fn of_error(error: reqwest::Error) -> Self {
        let never_left = error.is_connect();
        let problem = words_of(http::unreachable(error));
        if never_left {
            Self::NoConnection(problem)
        } else {
            Self::Unknown(problem)
        }
    }

    pub async fn of_response(kind: Kind, response: reqwest::Response) -> Self {
        match http::read(response).await {
            Ok(answer) => Self::of_answer(kind, &answer),
            Err(failure) => Self::Unknown(words_of(failure)),
        }
    }

    pub fn of_answer(kind: Kind, answer: &Answer) -> Self {
        let Answer { status, body, .. } = answer;
        // These three answer HTTP 200 to a failure too, and tell it by a code.
        let code = match kind {
            Kind::Wecom | Kind::Dingtalk => body["errcode"].as_i64(),
            Kind::Feishu => body["code"].as_i64(),
            Kind::Slack | Kind::Discord => None,
        };
        let is_confirmed = match kind {
            Kind::Slack => body.as_str().is_some_and(|it| it.trim() == "ok"),
            Kind::Discord => body["id"].is_string(),
            _ => code == Some(0),
        };
        if is_confirmed && *status == 200 {
            return Self::Posted;
        }

        let said = body
            .as_str()
            .map_or_else(|| body.to_string(), str::to_owned);
        let problem = format!("HTTP {status}: {}", one_line(&said, 300));
        if *status == 429 || code.is_some_and(|code| means_too_fast(kind, code)) {
            let asked = answer.seconds_in("retry-after");
            let when = asked.map_or("later".into(), |it| format!("in {:.0} s", it.as_secs_f64()));
            let problem = format!("the group is getting too many messages ({problem}). Try {when}");
            return Self::TooFast(problem, asked);
        }
        match (status, code) {
            // A server can break down after it has posted. -1 is "the system is busy".
            (500.., _) | (_, Some(-1)) => Self::Unknown(format!("the platform failed ({problem})")),
            (200..300, None | Some(0)) => Self::Unknown(format!(
                "the answer is no confirmation ({problem}). {CHECK_ADDRESS}"
            )),
            _ => Self::Refused(format!(
                "the platform refused ({problem}). {}",
                cure(kind, code)
            )),
        }
    }
}

fn means_too_fast(kind: Kind, code: i64) -> bool {
    matches!(
        (kind, code),
        (Kind::Wecom, 45009) | (Kind::Dingtalk, 130101 | 410100 | 660026) | (Kind::Feishu, 11232)
    )
}

fn cure(kind: Kind, code: Option<i64>) -> &'static str {
    match (kind, code) {
        (Kind::Dingtalk, Some(310000)) => {
            "Check the robot's security settings: its keywords, its list of IP addresses, and its \
             secret, which needs `secret_env` and a clock that is right"
        }
        (Kind::Feishu, Some(19021)) => "Check the secret that `secret_env` names, and the clock",
        (Kind::Feishu, Some(19022)) => "Add this machine to the bot's list of IP addresses",
        (Kind::Feishu, Some(19024)) => "Every message must hold one of the bot's keywords",
        (Kind::Wecom, Some(40058)) | (Kind::Dingtalk, Some(460101)) => "Send a shorter text",
        _ => CHECK_ADDRESS,
    }
}

pub fn words_of(failure: Failure) -> String {
    let (Failure::ForNow(problem, _) | Failure::Refused(problem)) = failure;
    problem
}
