//! The request fields that depend on the provider. What a preset knows can't hold for every model
//! behind it, so a field that the server refuses is put right for the rest of the run.

use crate::config::Config;
use crate::strict::{self, Hold};
use serde_json::{Map, Value};

type Fields = Map<String, Value>;

const NO_EFFORT: &str = r#"{"reasoning_effort":"none"}"#;

#[derive(Clone, Default)]
pub struct Switches {
    /// `None` leaves it to the provider.
    pub think: Option<bool>,
    /// Set once the server has refused the preset's own fields.
    without_rules: bool,
    /// Set once a server has said that it allows tools only without reasoning.
    without_effort: bool,
    hold: Hold,
}

/// What a request's fields depend on.
#[derive(Clone, Copy)]
pub struct Kind {
    pub has_tools: bool,
    pub is_streamed: bool,
    /// Whether it asks for a call or an answer under `--strict`.
    pub is_strict: bool,
}

pub enum Refusal {
    /// Ask again. With what to tell the user.
    Mended(String),
    /// It was a switch that the user asked for. With what to add to the error.
    Explained(String),
    Unrelated,
}

impl Switches {
    /// What was learnt about one model says nothing of the next.
    pub fn for_another_model(&self) -> Self {
        Self {
            think: self.think,
            ..Self::default()
        }
    }

    pub fn fields(&self, config: &Config, kind: Kind, schema: impl FnOnce() -> Value) -> Fields {
        let mut fields = self.asked_for(config);
        fields.extend(self.required(config, kind));
        if kind.is_strict {
            fields.insert(strict::FIELD.into(), self.hold.response_format(schema));
        }
        fields
    }

    /// Call when a request of this `kind` has been refused with `error`.
    pub fn consider(&mut self, error: &str, config: &Config, kind: Kind) -> Refusal {
        let error = error.to_lowercase();
        if error.contains("reasoning_content") {
            return Refusal::Unrelated; // it is about a message, though it mentions thinking
        }
        if kind.is_strict && strict::is_blamed(&error) {
            return self.loosen();
        }
        let is_ours = |name: &&String| !config.extra_body.contains_key(*name);
        let is_blamed =
            |fields: &Fields| fields.keys().filter(is_ours).any(|it| error.contains(it));
        let asked_for = self.asked_for(config);
        let required = self.required(config, kind);
        if is_blamed(&required) && !self.without_rules {
            (self.without_rules, self.without_effort) = (true, false);
            let required = Value::from(required);
            return Refusal::Mended(format!("This model refuses {required}; asking without it."));
        }
        if is_blamed(&asked_for) {
            self.think = None;
            return Refusal::Explained(format!(
                "This model refuses the thinking switch {}, so it is left out from now on. \
                 Next time, start without --think",
                Value::from(asked_for)
            ));
        }
        let wants_none = is_blamed(&parse(NO_EFFORT)) && error.contains("none");
        if wants_none && kind.has_tools && !self.without_rules && !self.without_effort {
            self.without_effort = true;
            return Refusal::Mended(format!(
                "This model has tools only with {NO_EFFORT}; adding it."
            ));
        }
        Refusal::Unrelated
    }

    fn loosen(&mut self) -> Refusal {
        if self.hold == Hold::Object {
            let advice = "This server refuses both a JSON Schema and json_object, so --strict \
                          can't work on it. Use --protocol json instead";
            return Refusal::Explained(advice.into());
        }
        self.hold = Hold::Object;
        let notice = "This server refuses a JSON Schema; asking for json_object. Replies will be \
                      JSON, but not always valid calls.";
        Refusal::Mended(notice.into())
    }

    fn asked_for(&self, config: &Config) -> Fields {
        let switch = self.think.zip(config.preset.think);
        switch
            .map(|(think, [on, off])| parse(if think { on } else { off }))
            .unwrap_or_default()
    }

    fn required(&self, config: &Config, kind: Kind) -> Fields {
        if self.without_effort && kind.has_tools {
            return parse(NO_EFFORT);
        }
        let preset = config.preset;
        let can_think = (preset.thinks_with_tools || !kind.has_tools)
            && (preset.thinks_unstreamed || kind.is_streamed);
        match preset.think {
            Some([_, off]) if !can_think && !self.without_rules => parse(off),
            _ => Fields::new(),
        }
    }
}

fn parse(fields: &str) -> Fields {
    serde_json::from_str(fields).unwrap_or_default()
}
