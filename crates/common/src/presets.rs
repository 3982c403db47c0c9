//! What we know about each provider. To add one, add an entry.

use url::Url;

#[derive(Debug, PartialEq)]
pub struct Preset {
    pub name: &'static str,
    /// The default first, then the provider's other regions.
    pub urls: &'static [&'static str],
    /// The usual one first. Presets that share it are regions of one provider.
    pub key_variables: &'static [&'static str],
    /// Whether `NAME_BASE_URL` and `NAME_MODEL` are read, and the key alone picks the provider.
    pub well_known: bool,
    pub model: Option<&'static str>,
    pub window: usize,
    /// The request fields that switch thinking on, and off.
    pub think: Option<[&'static str; 2]>,
    /// Where these are false, thinking is switched off for such a request.
    pub thinks_with_tools: bool,
    pub thinks_unstreamed: bool,
    pub reasoning: MissingReasoning,
    /// What to add when the key is refused.
    pub key_advice: Option<&'static str>,
}

/// What to send when an assistant message has no `reasoning_content` to give back.
#[derive(Debug, PartialEq)]
pub enum MissingReasoning {
    Nothing,
    EmptyOnEveryMessage,
    SpaceOnCalls,
}

const THINKING_OBJECT: [&str; 2] = [
    r#"{"thinking":{"type":"enabled"}}"#,
    r#"{"thinking":{"type":"disabled"}}"#,
];
const REASONING_EFFORT: [&str; 2] = [
    r#"{"reasoning_effort":"medium"}"#,
    r#"{"reasoning_effort":"none"}"#,
];
const ENABLE_THINKING: [&str; 2] = [
    r#"{"enable_thinking":true}"#,
    r#"{"enable_thinking":false}"#,
];
const TEMPLATE_ARGUMENT: [&str; 2] = [
    r#"{"chat_template_kwargs":{"enable_thinking":true}}"#,
    r#"{"chat_template_kwargs":{"enable_thinking":false}}"#,
];

/// A server that we know only by its URL.
pub const CUSTOM: Preset = Preset {
    name: "custom",
    urls: &[],
    key_variables: &[],
    well_known: false,
    model: None,
    window: 32_768,
    think: None,
    thinks_with_tools: true,
    thinks_unstreamed: true,
    reasoning: MissingReasoning::Nothing,
    key_advice: None,
};

const KIMI: Preset = Preset {
    name: "kimi",
    urls: &["https://api.moonshot.ai/v1", "https://api.moonshot.cn/v1"],
    key_variables: &["MOONSHOT_API_KEY"],
    think: Some(THINKING_OBJECT),
    reasoning: MissingReasoning::SpaceOnCalls,
    key_advice: Some(
        "A key from mainland China needs --provider kimi-cn, and any other needs kimi",
    ),
    ..CUSTOM
};

const QWEN: Preset = Preset {
    name: "qwen",
    urls: &[
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
    ],
    key_variables: &["DASHSCOPE_API_KEY"],
    think: Some(ENABLE_THINKING),
    thinks_unstreamed: false,
    key_advice: Some(
        "A key from mainland China needs --provider qwen-cn, and any other needs qwen",
    ),
    ..CUSTOM
};

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "deepseek",
        urls: &["https://api.deepseek.com"],
        key_variables: &["DEEPSEEK_API_KEY"],
        well_known: true,
        model: Some("deepseek-flash"),
        window: 1_048_576,
        think: Some(THINKING_OBJECT),
        reasoning: MissingReasoning::EmptyOnEveryMessage,
        ..CUSTOM
    },
    Preset {
        name: "openai",
        urls: &["https://api.openai.com/v1"],
        key_variables: &["OPENAI_API_KEY"],
        well_known: true,
        model: Some("gpt-5.6"),
        think: Some(REASONING_EFFORT),
        thinks_with_tools: false,
        ..CUSTOM
    },
    KIMI,
    Preset {
        name: "kimi-cn",
        urls: &[KIMI.urls[1]],
        ..KIMI
    },
    QWEN,
    Preset {
        name: "qwen-cn",
        urls: &[QWEN.urls[1]],
        ..QWEN
    },
    Preset {
        name: "glm",
        urls: &["https://open.bigmodel.cn/api/paas/v4"],
        key_variables: &["ZHIPU_API_KEY"],
        think: Some(THINKING_OBJECT),
        ..CUSTOM
    },
    Preset {
        name: "siliconflow",
        urls: &["https://api.siliconflow.cn/v1"],
        key_variables: &["SILICONFLOW_API_KEY", "SILICONFLOW_CN_API_KEY"],
        think: Some(ENABLE_THINKING),
        ..CUSTOM
    },
    Preset {
        name: "doubao",
        urls: &["https://ark.cn-beijing.volces.com/api/v3"],
        key_variables: &["ARK_API_KEY"],
        think: Some(THINKING_OBJECT),
        ..CUSTOM
    },
    Preset {
        name: "modelscope",
        urls: &["https://api-inference.modelscope.cn/v1"],
        key_variables: &["MODELSCOPE_API_KEY"],
        think: Some(ENABLE_THINKING),
        thinks_unstreamed: false,
        ..CUSTOM
    },
    Preset {
        name: "openrouter",
        urls: &["https://openrouter.ai/api/v1"],
        key_variables: &["OPENROUTER_API_KEY"],
        think: Some([
            r#"{"reasoning":{"enabled":true}}"#,
            r#"{"reasoning":{"enabled":false}}"#,
        ]),
        ..CUSTOM
    },
    Preset {
        name: "gemini",
        urls: &["https://generativelanguage.googleapis.com/v1beta/openai"],
        key_variables: &["GEMINI_API_KEY"],
        ..CUSTOM
    },
    Preset {
        name: "anthropic",
        urls: &["https://api.anthropic.com/v1"],
        key_variables: &["ANTHROPIC_API_KEY"],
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
        key_variables: &["LM_API_TOKEN"],
        ..CUSTOM
    },
];

impl Preset {
    /// Forgives case and punctuation: `LM Studio`, `llama-cpp`.
    pub fn named(name: &str) -> Option<&'static Preset> {
        let plain = |name: &str| {
            name.to_lowercase()
                .replace(|c: char| !c.is_alphanumeric(), "")
        };
        PRESETS
            .iter()
            .find(|preset| plain(preset.name) == plain(name))
    }

    pub fn at(url: &str) -> Option<&'static Preset> {
        PRESETS.iter().find(|preset| preset.serves(url))
    }

    pub fn serves(&self, url: &str) -> bool {
        self.urls.iter().any(|own| same_origin(own, url))
    }

    pub fn is_same_provider(&self, other: &Preset) -> bool {
        self == other || !self.key_variables.is_empty() && self.key_variables == other.key_variables
    }

    pub fn is_hosted(&self) -> bool {
        self.urls
            .first()
            .is_some_and(|url| url.starts_with("https:"))
    }

    /// For example `DEEPSEEK_MODEL`.
    pub fn variable(&self, suffix: &str) -> Option<String> {
        self.well_known
            .then(|| format!("{}_{suffix}", self.name.to_uppercase()))
    }
}

pub fn same_origin(a: &str, b: &str) -> bool {
    matches!((Url::parse(a), Url::parse(b)), (Ok(a), Ok(b)) if a.origin() == b.origin())
}
