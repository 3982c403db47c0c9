//! The body of a request, in whichever protocol the server speaks.

use crate::translation::{messages, responses};
use crate::wire::WireMessage;
use crate::{Api, Config, Role, ToolSpec, cache};
use serde::Serialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;

pub struct Payload<'a> {
    pub api: Api,
    settings: Settings<'a>,
    history: Vec<WireMessage<'a>>,
    has_cache_marks: bool,
}

/// What a payload is made from.
pub(crate) struct Contents<'a> {
    pub history: Vec<WireMessage<'a>>,
    pub tools: &'a [ToolSpec],
    pub is_streamed: bool,
    pub is_cached: bool,
    pub reply_limit: usize,
    /// The fields that depend on the provider.
    pub switches: Map<String, Value>,
}

/// Everything in a request but the messages.
#[derive(Serialize)]
struct Settings<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Tool<'a> {
    Chat {
        r#type: &'static str,
        function: &'a ToolSpec,
    },
    Messages {
        name: &'a str,
        description: &'a str,
        input_schema: &'a Value,
    },
    Responses {
        r#type: &'static str,
        name: &'a str,
        description: &'a str,
        parameters: &'a Value,
        strict: bool,
    },
}

/// One entry of a request's list of messages.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Entry<'a> {
    Chat(&'a WireMessage<'a>),
    Messages(messages::Turn<'a>),
    Responses(responses::Item<'a>),
    /// Any of those, with pictures or a cache mark added.
    Amended(Value),
}

impl<'a> Payload<'a> {
    /// Only what every server accepts, then the provider's switches, then the user's own fields.
    pub(crate) fn new(config: &Config, contents: Contents<'a>) -> Self {
        let api = config.api;
        let first = contents.history.first();
        let system = first.filter(|it| it.role == Role::System && !it.content.trim().is_empty());
        let system = system.map(|message| &*message.content);

        let mut fields = Map::from_iter([("model".to_owned(), json!(config.model))]);
        if contents.is_streamed {
            fields.insert("stream".into(), json!(true));
        }
        match api {
            Api::Chat if contents.is_streamed => {
                fields.insert("stream_options".into(), json!({"include_usage": true}));
            }
            Api::Chat => {}
            Api::Messages => fields.extend(messages::settings(
                contents.reply_limit,
                system,
                contents.is_cached,
            )),
            Api::Responses => fields.extend(responses::settings(system)),
        }
        if contents.is_cached {
            fields.extend(cache::fields(config, system));
        }
        fields.extend(contents.switches);
        fields.extend(config.extra_body.clone());

        let is_replaced = fields.contains_key("tools");
        let tools = if is_replaced { &[] } else { contents.tools };
        fields.retain(|name, value| !value.is_null() && name != api.history_field());
        let needs_marks = match api {
            Api::Chat => cache::needs_marks_in_chat(config),
            Api::Messages => true,
            Api::Responses => false,
        };
        Self {
            api,
            settings: Settings {
                model: fields.shift_remove("model"),
                tools: tools.iter().map(|spec| Tool::new(api, spec)).collect(),
                others: fields,
            },
            history: contents.history,
            has_cache_marks: contents.is_cached && needs_marks,
        }
    }

    /// Everything but the messages. This copies every tool's schema, so it is only for traces.
    pub fn settings(&self) -> Map<String, Value> {
        match json!(self.settings) {
            Value::Object(fields) => fields,
            _ => Map::new(),
        }
    }

    /// The messages without their cache marks, which move on with every request.
    pub fn messages(&self) -> Vec<Entry<'_>> {
        let history = &self.history;
        match self.api {
            Api::Chat => history.iter().map(Entry::for_chat).collect(),
            Api::Messages => messages::turns(history)
                .into_iter()
                .map(Entry::Messages)
                .collect(),
            Api::Responses => responses::items(history)
                .into_iter()
                .map(Entry::Responses)
                .collect(),
        }
    }

    /// The positions of the messages that get a mark, if there are `count` messages.
    pub fn cache_marks(&self, count: usize) -> Vec<usize> {
        match self.api {
            _ if !self.has_cache_marks => Vec::new(),
            Api::Messages => messages::cache_marks(count),
            _ => count.checked_sub(1).into_iter().collect(),
        }
    }

    /// The messages with their cache marks.
    pub fn messages_as_sent(&self) -> Vec<Entry<'_>> {
        let mut messages = self.messages();
        for at in self.cache_marks(messages.len()) {
            let mut marked = json!(messages[at]);
            cache::add_mark(&mut marked);
            messages[at] = Entry::Amended(marked);
        }
        messages
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            settings: &'a Settings<'a>,
            #[serde(flatten)]
            history: BTreeMap<&'static str, Vec<Entry<'a>>>,
        }
        let whole = Whole {
            settings: &self.settings,
            history: [(self.api.history_field(), self.messages_as_sent())].into(),
        };
        serde_json::to_vec(&whole).unwrap_or_default()
    }
}

impl<'a> Entry<'a> {
    fn for_chat(message: &'a WireMessage<'a>) -> Self {
        if message.pictures.is_empty() {
            Self::Chat(message)
        } else {
            Self::Amended(message.with_listed_content())
        }
    }
}

impl<'a> Tool<'a> {
    fn new(api: Api, spec: &'a ToolSpec) -> Self {
        match api {
            Api::Chat => Self::Chat {
                r#type: "function",
                function: spec,
            },
            Api::Messages => Self::Messages {
                name: &spec.name,
                description: &spec.description,
                input_schema: &spec.parameters,
            },
            Api::Responses => Self::Responses {
                r#type: "function",
                name: &spec.name,
                description: &spec.description,
                parameters: &spec.parameters,
                strict: false, // by default the model would have to fill in every optional argument
            },
        }
    }
}
