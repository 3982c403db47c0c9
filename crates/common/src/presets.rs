//! What we know about each provider. To add one, add an entry.

use crate::{Api, Switch};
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
    pub api: Api,
    /// Assumed for a model that neither our table nor the server describes.
    pub window: usize,
    pub local_server: Option<LocalServer>,
    /// Whether it is a monthly plan. Those are sold for a person at the keyboard.
    pub is_subscription: bool,
    /// How thinking is switched on `/chat/completions`.
    pub think: Option<Switch>,
    /// Where these are false, thinking is switched off for such a request on `/chat/completions`.
    pub thinks_with_tools: bool,
    pub thinks_unstreamed: bool,
    pub reasoning: MissingReasoning,
    /// Whether a stream is silent while a call is written, unless we ask for `tool_stream`.
    pub holds_back_arguments: bool,
    /// What to add when the key is refused, and when the account is said to be empty.
    pub key_advice: Option<&'static str>,
    pub balance_advice: Option<&'static str>,
}

/// The kinds of server that can be asked about their models.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LocalServer {
    Ollama,
    LlamaCpp,
    Vllm,
    LmStudio,
}

/// What to send when an assistant message has no `reasoning_content` to give back.
#[derive(Debug, PartialEq)]
pub enum MissingReasoning {
    Nothing,
    EmptyOnEveryMessage,
    SpaceOnCalls,
}

const THINKING_OBJECT: Option<Switch> = Some(Switch::TypeAndEffort { medium: "high" });
const REASONING_EFFORT: Option<Switch> = Some(Switch::Effort { off: "none" });
const ENABLE_THINKING: Option<Switch> = Some(Switch::FlagAndBudget);
const TEMPLATE_ARGUMENT: Option<Switch> = Some(Switch::TemplateArgument);

/// A server that we know only by its URL.
pub const CUSTOM: Preset = Preset {
    name: "custom",
    urls: &[],
    key_variables: &[],
    well_known: false,
    model: None,
    api: Api::Chat,
    window: 32_768,
    local_server: None,
    is_subscription: false,
    think: None,
    thinks_with_tools: true,
    thinks_unstreamed: true,
    reasoning: MissingReasoning::Nothing,
    holds_back_arguments: false,
    key_advice: None,
    balance_advice: None,
};

/// Hardly any hosted model of today holds less. If one does, it says so, and the agent compacts.
const HOSTED: Preset = Preset {
    window: 128_000,
    ..CUSTOM
};

const SUBSCRIPTION: Preset = Preset {
    is_subscription: true,
    window: 200_000,
    ..CUSTOM
};

const KIMI: Preset = Preset {
    name: "kimi",
    urls: &["https://api.moonshot.ai/v1", "https://api.moonshot.cn/v1"],
    key_variables: &["MOONSHOT_API_KEY"],
    model: Some("kimi-k3"),
    think: THINKING_OBJECT,
    reasoning: MissingReasoning::SpaceOnCalls,
    key_advice: Some(
        "A key from mainland China needs --provider kimi-cn, and any other needs kimi",
    ),
    ..HOSTED
};

const QWEN: Preset = Preset {
    name: "qwen",
    urls: &[
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
    ],
    key_variables: &["DASHSCOPE_API_KEY"],
    model: Some("qwen3.7-plus"),
    think: ENABLE_THINKING,
    thinks_unstreamed: false,
    key_advice: Some(
        "A key from mainland China needs --provider qwen-cn, and any other needs qwen",
    ),
    ..HOSTED
};

const MINIMAX: Preset = Preset {
    name: "minimax",
    urls: &[
        "https://api.minimax.io/anthropic/v1",
        "https://api.minimaxi.com/anthropic/v1",
        "https://api.minimax.cn/anthropic/v1",
    ],
    key_variables: &["MINIMAX_API_KEY"],
    model: Some("MiniMax-M3"),
    api: Api::Messages,
    key_advice: Some(
        "A key from mainland China needs --provider minimax-cn, and any other needs minimax",
    ),
    ..SUBSCRIPTION
};

const QWEN_CODING: Preset = Preset {
    name: "qwen-coding",
    urls: &[
        "https://coding-intl.dashscope.aliyuncs.com/v1",
        "https://coding.dashscope.aliyuncs.com/v1",
    ],
    key_variables: &["ALIBABA_CODING_PLAN_API_KEY"],
    model: Some("qwen3.7-plus"),
    think: ENABLE_THINKING,
    thinks_unstreamed: false,
    key_advice: Some(
        "A key from mainland China needs --provider qwen-coding-cn, and any other needs qwen-coding",
    ),
    ..SUBSCRIPTION
};

pub const PRESETS: &[Preset] = &[
    Preset {
        name: "deepseek",
        urls: &["https://api.deepseek.com"],
        key_variables: &["DEEPSEEK_API_KEY"],
        well_known: true,
        model: Some("deepseek-flash"),
        window: 1_000_000,
        think: THINKING_OBJECT,
        reasoning: MissingReasoning::EmptyOnEveryMessage,
        ..HOSTED
    },
    Preset {
        name: "openai",
        urls: &["https://api.openai.com/v1"],
        key_variables: &["OPENAI_API_KEY"],
        well_known: true,
        model: Some("gpt-5.6"),
        api: Api::Responses,
        window: 272_000,
        think: REASONING_EFFORT,
        thinks_with_tools: false,
        ..HOSTED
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
        model: Some("glm-5.3"),
        think: THINKING_OBJECT,
        holds_back_arguments: true,
        balance_advice: Some(
            "A Coding Plan's key gets this answer too: that plan has an address of its own, \
             /api/coding/paas/v4, and its terms allow only the tools that Zhipu lists",
        ),
        ..HOSTED
    },
    Preset {
        name: "siliconflow",
        urls: &["https://api.siliconflow.cn/v1"],
        key_variables: &["SILICONFLOW_API_KEY", "SILICONFLOW_CN_API_KEY"],
        think: ENABLE_THINKING,
        ..HOSTED
    },
    Preset {
        name: "doubao",
        urls: &["https://ark.cn-beijing.volces.com/api/v3"],
        key_variables: &["ARK_API_KEY"],
        model: Some("doubao-seed-2-1-pro-260915"),
        think: Some(Switch::TypeAndEffort { medium: "medium" }),
        ..HOSTED
    },
    Preset {
        name: "modelscope",
        urls: &["https://api-inference.modelscope.cn/v1"],
        key_variables: &["MODELSCOPE_API_KEY"],
        think: ENABLE_THINKING,
        thinks_unstreamed: false,
        ..HOSTED
    },
    Preset {
        name: "openrouter",
        urls: &["https://openrouter.ai/api/v1"],
        key_variables: &["OPENROUTER_API_KEY"],
        think: Some(Switch::OpenRouter),
        ..HOSTED
    },
    Preset {
        name: "gemini",
        urls: &["https://generativelanguage.googleapis.com/v1beta/openai"],
        key_variables: &["GEMINI_API_KEY"],
        model: Some("gemini-3.8-flash"),
        window: 1_000_000,
        think: Some(Switch::Effort { off: "minimal" }),
        ..HOSTED
    },
    Preset {
        name: "anthropic",
        urls: &["https://api.anthropic.com/v1"],
        key_variables: &["ANTHROPIC_API_KEY"],
        model: Some("claude-sonnet-5-5"),
        api: Api::Messages,
        window: 200_000,
        think: Some(Switch::Adaptive),
        ..HOSTED
    },
    Preset {
        name: "kimi-code",
        urls: &[
            "https://api.kimi.com/coding/v1",
            "https://api.kimi.ai/coding/v1",
        ],
        key_variables: &["KIMI_API_KEY"],
        model: Some("kimi-for-coding"),
        api: Api::Messages,
        key_advice: Some(
            "Kimi Code may also refuse a program that it does not know; kimi and kimi-cn are paid by use, and don't",
        ),
        ..SUBSCRIPTION
    },
    MINIMAX,
    Preset {
        name: "minimax-cn",
        urls: &[MINIMAX.urls[1], MINIMAX.urls[2]],
        ..MINIMAX
    },
    QWEN_CODING,
    Preset {
        name: "qwen-coding-cn",
        urls: &[QWEN_CODING.urls[1]],
        ..QWEN_CODING
    },
    Preset {
        name: "tencent-coding",
        urls: &["https://api.lkeap.cloud.tencent.com/coding/v3"],
        key_variables: &["TENCENT_CODING_PLAN_API_KEY"],
        model: Some("tc-code-latest"),
        window: 128_000,
        think: THINKING_OBJECT,
        ..SUBSCRIPTION
    },
    Preset {
        name: "xiaomi-coding",
        urls: &[
            "https://token-plan-cn.xiaomimimo.com/v1",
            "https://token-plan-sgp.xiaomimimo.com/v1",
            "https://token-plan-ams.xiaomimimo.com/v1",
        ],
        key_variables: &["XIAOMI_API_KEY"],
        model: Some("mimo-v2.6-pro"),
        think: THINKING_OBJECT,
        key_advice: Some(
            "A key belongs to one region. For Singapore or Europe, give that address with --base-url",
        ),
        ..SUBSCRIPTION
    },
    Preset {
        name: "ollama",
        urls: &["http://localhost:11434/v1", "http://127.0.0.1:11434/v1"],
        model: Some("qwen2.5:7b"),
        window: 4096,
        local_server: Some(LocalServer::Ollama),
        think: REASONING_EFFORT,
        ..CUSTOM
    },
    Preset {
        name: "llama.cpp",
        urls: &["http://localhost:8080/v1", "http://localhost:9931/v1"],
        model: Some("default"), // it serves one model, whatever the request calls it
        local_server: Some(LocalServer::LlamaCpp),
        think: TEMPLATE_ARGUMENT,
        ..CUSTOM
    },
    Preset {
        name: "vllm",
        urls: &["http://localhost:8000/v1"],
        local_server: Some(LocalServer::Vllm),
        think: TEMPLATE_ARGUMENT,
        ..CUSTOM
    },
    Preset {
        name: "lmstudio",
        urls: &["http://localhost:1234/v1"],
        key_variables: &["LM_API_TOKEN"],
        local_server: Some(LocalServer::LmStudio),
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
        let mut all = PRESETS.iter().chain([&CUSTOM]);
        all.find(|preset| plain(preset.name) == plain(name))
    }

    pub fn at(url: &str) -> Option<&'static Preset> {
        let origin = origin_of(url)?;
        PRESETS.iter().find(|preset| preset.has_origin(&origin))
    }

    pub fn serves(&self, url: &str) -> bool {
        origin_of(url).is_some_and(|origin| self.has_origin(&origin))
    }

    /// Our own addresses are written in normal form. To parse them all would slow every start.
    fn has_origin(&self, origin: &str) -> bool {
        let mut paths = self.urls.iter().filter_map(|own| own.strip_prefix(origin));
        paths.any(|path| path.is_empty() || path.starts_with('/'))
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

/// The scheme, host and port, such as `https://api.openai.com`.
fn origin_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.origin().ascii_serialization())
}

pub fn same_origin(a: &str, b: &str) -> bool {
    matches!((Url::parse(a), Url::parse(b)), (Ok(a), Ok(b)) if a.origin() == b.origin())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_address_is_in_normal_form() {
        for preset in PRESETS {
            for url in preset.urls {
                assert!(preset.serves(url), "{url}");
            }
        }
    }

    #[test]
    fn only_the_same_scheme_host_and_port_are_a_presets() {
        let name_at = |url| Preset::at(url).map(|preset| preset.name);
        assert_eq!(name_at("https://API.openai.com:443/v2"), Some("openai"));
        for url in [
            "http://api.openai.com/v1",
            "https://api.openai.com:8443/v1",
            "https://api.openai.co/v1",
            "https://api.openai.com.example.org/v1",
            "https://api.openai.com@example.org/v1",
            "http://localhost:1143/v1",
            "http://localhost/v1",
            "file:///v1",
        ] {
            assert_eq!(name_at(url), None, "{url}");
        }
    }
}
