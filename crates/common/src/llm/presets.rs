//! What we know about each provider. To add one, add an entry.

use url::Url;

#[derive(Debug, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    /// The default first, then the provider's other regions.
    pub urls: &'static [&'static str],
    pub key_variable: Option<&'static str>,
    /// Whether `NAME_BASE_URL` and `NAME_MODEL` are read, and the key alone picks the provider.
    pub well_known: bool,
    pub model: Option<&'static str>,
    pub window: usize,
    /// The request fields that switch thinking on, and off.
    pub think: Option<[&'static str; 2]>,
    pub reasoning: MissingReasoning,
}

/// What to send when an assistant message has no `reasoning_content` to give back.
#[derive(Debug, PartialEq)]
pub enum MissingReasoning {
    Nothing,
    EmptyOnEveryMessage,
    SpaceOnCalls,
}

const THINKING_OBJECT: [&str; 2] =
    [r#"{"thinking":{"type":"enabled"}}"#, r#"{"thinking":{"type":"disabled"}}"#];
const REASONING_EFFORT: [&str; 2] =
    [r#"{"reasoning_effort":"medium"}"#, r#"{"reasoning_effort":"none"}"#];
const TEMPLATE_ARGUMENT: [&str; 2] = [
    r#"{"chat_template_kwargs":{"enable_thinking":true}}"#,
    r#"{"chat_template_kwargs":{"enable_thinking":false}}"#,
];

/// A server that we know only by its URL.
pub const CUSTOM: Preset = Preset {
    name: "custom",
    urls: &[],
    key_variable: None,
    well_known: false,
    model: None,
    window: 32_768,
    think: None,
    reasoning: MissingReasoning::Nothing,
};

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "deepseek",
        urls: &["https://api.deepseek.com"],
        key_variable: Some("DEEPSEEK_API_KEY"),
        well_known: true,
        model: Some("deepseek-flash"),
        window: 1_048_576,
        think: Some(THINKING_OBJECT),
        reasoning: MissingReasoning::EmptyOnEveryMessage,
    },
    Preset {
        name: "openai",
        urls: &["https://api.openai.com/v1"],
        key_variable: Some("OPENAI_API_KEY"),
        well_known: true,
        model: Some("gpt-5.6"),
        think: Some(REASONING_EFFORT),
        ..CUSTOM
    },
    Preset {
        name: "kimi",
        urls: &["https://api.moonshot.ai/v1", "https://api.moonshot.cn/v1"],
        key_variable: Some("MOONSHOT_API_KEY"),
        think: Some(THINKING_OBJECT),
        reasoning: MissingReasoning::SpaceOnCalls,
        ..CUSTOM
    },
    Preset {
        name: "qwen",
        urls: &[
            "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
            "https://dashscope.aliyuncs.com/compatible-mode/v1",
        ],
        key_variable: Some("DASHSCOPE_API_KEY"),
        think: Some([r#"{"enable_thinking":true}"#, r#"{"enable_thinking":false}"#]),
        ..CUSTOM
    },
    Preset {
        name: "openrouter",
        urls: &["https://openrouter.ai/api/v1"],
        key_variable: Some("OPENROUTER_API_KEY"),
        think: Some([r#"{"reasoning":{"enabled":true}}"#, r#"{"reasoning":{"enabled":false}}"#]),
        ..CUSTOM
    },
    Preset {
        name: "gemini",
        urls: &["https://generativelanguage.googleapis.com/v1beta/openai"],
        key_variable: Some("GEMINI_API_KEY"),
        ..CUSTOM
    },
    Preset {
        name: "anthropic",
        urls: &["https://api.anthropic.com/v1"],
        key_variable: Some("ANTHROPIC_API_KEY"),
        think: Some([
            r#"{"thinking":{"type":"enabled","budget_tokens":2048}}"#,
            r#"{"thinking":{"type":"disabled"}}"#,
        ]),
        ..CUSTOM
    },
    Preset {
        name: "ollama",
        urls: &["http://localhost:11434/v1", "http://127.0.0.1:11434/v1"],
        model: Some("qwen2.5:7b"),
        window: 4096,
        think: Some(REASONING_EFFORT),
        ..CUSTOM
    },
    Preset {
        name: "llama.cpp",
        urls: &["http://localhost:8080/v1", "http://localhost:9931/v1"],
        model: Some("default"), // it serves one model, whatever the request calls it
        think: Some(TEMPLATE_ARGUMENT),
        ..CUSTOM
    },
    Preset {
        name: "vllm",
        urls: &["http://localhost:8000/v1"],
        think: Some(TEMPLATE_ARGUMENT),
        ..CUSTOM
    },
    Preset {
        name: "lmstudio",
        urls: &["http://localhost:1234/v1"],
        key_variable: Some("LM_API_TOKEN"),
        ..CUSTOM
    },
];

impl Preset {
    /// Forgives case and punctuation: `LM Studio`, `llama-cpp`.
    pub fn named(name: &str) -> Option<&'static Preset> {
        let plain = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        PRESETS.iter().find(|preset| plain(preset.name) == plain(name))
    }

    pub fn at(url: &str) -> Option<&'static Preset> {
        PRESETS.iter().find(|preset| preset.serves(url))
    }

    pub fn serves(&self, url: &str) -> bool {
        self.urls.iter().any(|own| same_origin(own, url))
    }

    pub fn is_hosted(&self) -> bool {
        self.urls.first().is_some_and(|url| url.starts_with("https:"))
    }

    /// For example `DEEPSEEK_MODEL`.
    pub fn variable(&self, suffix: &str) -> Option<String> {
        self.well_known.then(|| format!("{}_{suffix}", self.name.to_uppercase()))
    }
}

pub fn same_origin(a: &str, b: &str) -> bool {
    matches!((Url::parse(a), Url::parse(b)), (Ok(a), Ok(b)) if a.origin() == b.origin())
}
