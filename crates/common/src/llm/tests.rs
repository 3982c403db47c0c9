use super::config::Config;
use super::env::Source;
use super::*;
use crate::testing::seeded;
use proptest::prelude::*;
use serde_json::{Value, json};

/// Settings in the environment, in the folder's `.env` and in `AGENT_HOME/.env`.
fn resolve(flags: ProviderArgs, [environment, folder, home]: [&str; 3]) -> String {
    let lines = |text: &str| text.replace(' ', "\n");
    let pairs = environment.split(' ').filter_map(|pair| pair.split_once('='));
    let environment = Source::new("env", pairs.map(|(name, value)| (name.into(), value.into())));
    let mut folder = Source::parse(".env", &lines(folder));
    folder.untrusted = true;
    match Config::resolve(&flags, &[environment, folder, Source::parse("home", &lines(home))]) {
        Ok(Some(config)) => {
            format!("{} {} {}", config.base_url, config.model, config.key.unwrap_or("-".into()))
        }
        Ok(None) => "nothing".into(),
        Err(error) => format!("{error:#}"),
    }
}

#[test]
fn each_key_goes_only_where_it_belongs() {
    let cases = [
        (["DEEPSEEK_API_KEY=d", "", ""], "https://api.deepseek.com deepseek-flash d"),
        (["", "", "OPENAI_API_KEY=o OPENAI_MODEL=m"], "https://api.openai.com/v1 m o"),
        (["OPENAI_API_KEY=o OPENAI_BASE_URL=http://x.test", "", ""], "http://x.test gpt-5.6 o"),
        (["OPENAI_API_KEY=o", "OPENAI_BASE_URL=http://x.test", ""], "http://x.test gpt-5.6 -"),
        (
            ["OPENAI_API_KEY=o AGENT_BASE_URL=http://x.test AGENT_MODEL=m", "", ""],
            "http://x.test m -",
        ),
        (
            ["OPENAI_API_KEY=o", "AGENT_PROVIDER=ollama", ""],
            "http://localhost:11434/v1 qwen2.5:7b -",
        ),
        (
            ["OPENAI_API_KEY=o", "API_BASE_URL=http://x.test API_KEY=k MODEL_NAME=m", ""],
            "http://x.test m k",
        ),
        (
            ["DEEPSEEK_API_KEY=d", "AGENT_PROVIDER=deepseek", ""],
            "https://api.deepseek.com deepseek-flash d",
        ),
        (
            ["AGENT_API_KEY=a", "AGENT_PROVIDER=vllm AGENT_MODEL=m", ""],
            "http://localhost:8000/v1 m -",
        ),
        (
            [
                "AGENT_BASE_URL=http://x.test AGENT_MODEL=m",
                "",
                "API_BASE_URL=http://y.test API_KEY=y",
            ],
            "http://x.test m -",
        ),
        (
            ["AGENT_MODEL=first", "MODEL_NAME=second", "DEEPSEEK_API_KEY=d"],
            "https://api.deepseek.com first d",
        ),
        (["ANTHROPIC_API_KEY=a API_KEY=k API_BASE_URL=http://x.test", "", ""], "nothing"),
        (["", "API_KEY=for-some-other-program", ""], "nothing"),
    ];
    for (sources, expected) in cases {
        assert_eq!(resolve(ProviderArgs::default(), sources), expected, "{sources:?}");
    }
}

#[test]
fn a_named_provider_ignores_settings_meant_for_another() {
    let named = |name: &str, url: Option<&str>| ProviderArgs {
        provider: Some(name.into()),
        base_url: url.map(Into::into),
        ..Default::default()
    };
    let deepseek = "API_BASE_URL=https://api.deepseek.com API_KEY=d MODEL_NAME=x";
    assert_eq!(
        resolve(named("Ollama", None), ["", deepseek, ""]),
        "http://localhost:11434/v1 qwen2.5:7b -"
    );
    assert!(resolve(named("openai", None), ["", deepseek, ""]).contains("set OPENAI_API_KEY"));
    let kimi = ["MOONSHOT_API_KEY=k AGENT_MODEL=m", "", ""];
    assert_eq!(
        resolve(named("kimi", Some("https://api.moonshot.cn/v1/")), kimi),
        "https://api.moonshot.cn/v1 m k"
    );
    assert_eq!(resolve(named("kimi", Some("http://x.test")), kimi), "http://x.test m -");
}

#[test]
fn a_mainland_key_goes_to_its_mainland_address() {
    let cases = [
        ("kimi-cn", "MOONSHOT_API_KEY", "https://api.moonshot.cn/v1"),
        ("qwen-cn", "DASHSCOPE_API_KEY", "https://dashscope.aliyuncs.com/compatible-mode/v1"),
        ("glm", "ZHIPU_API_KEY", "https://open.bigmodel.cn/api/paas/v4"),
        ("siliconflow", "SILICONFLOW_API_KEY", "https://api.siliconflow.cn/v1"),
        ("siliconflow", "SILICONFLOW_CN_API_KEY", "https://api.siliconflow.cn/v1"),
        ("doubao", "ARK_API_KEY", "https://ark.cn-beijing.volces.com/api/v3"),
        ("modelscope", "MODELSCOPE_API_KEY", "https://api-inference.modelscope.cn/v1"),
    ];
    for (name, variable, url) in cases {
        let key = format!("{variable}=k AGENT_MODEL=m");
        for choice in [format!("AGENT_PROVIDER={name}"), format!("AGENT_BASE_URL={url}")] {
            let resolved = resolve(ProviderArgs::default(), [&format!("{key} {choice}"), "", ""]);
            assert_eq!(resolved, format!("{url} m k"), "{choice}");
        }
    }
}

#[test]
fn every_thinking_switch_is_a_json_object() {
    for switch in presets::PRESETS.iter().filter_map(|preset| preset.think).flatten() {
        assert!(switch.parse::<Value>().unwrap().is_object(), "{switch}");
    }
}

fn extract(text: &str) -> Result<Value, String> {
    extract_object(text, |object| object.contains_key("answer")).map(Value::Object)
}

#[test]
fn extraction_finds_the_intended_object() {
    for text in [
        r#"<think>{"answer": 0}</think>{"answer": 1}"#,
        r#"fn main() { {"other": {"answer": 0}} {"answer": 1} {"answer": 2}"#,
        "{\"broken\": 'x'}\n```json\n{\"answer\": 1}\n```",
        r#"Start with {" and then {"answer": 1}"#,
    ] {
        assert_eq!(extract(text), Ok(json!({"answer": 1})), "{text}");
    }
    assert!(extract(r#"{"args": {"answer": 1}, "cut": "sh"#).unwrap_err().contains("broken"));
    assert!(extract(&r#"{"a":"#.repeat(200)).unwrap_err().contains("128 deep"));
}

#[test]
fn extraction_survives_megabytes_of_false_starts() {
    for junk in ["{", "{\"", "{} ", "{\"a\":1,]\n"] {
        assert!(extract(&junk.repeat(200_000)).is_err());
    }
}

#[test]
fn chinese_is_not_underestimated() {
    assert_eq!(estimate_tokens(&"智能体".repeat(100)), 300);
    assert_eq!(estimate_tokens(&"word ".repeat(100)), 125);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_object_is_found_in_any_prose(before in "[a-z中 \n`}\"']{0,30}", answer in ".*", after in ".*") {
        let object = json!({"answer": answer});
        prop_assert_eq!(extract(&format!("{before}{object}{after}")), Ok(object));
    }

    #[test]
    fn extraction_returns_only_what_was_asked_for(text in r#"([{}\[\]":,\\ \n1é]|"answer"){0,40}"#) {
        prop_assert!(extract(&text).ok().is_none_or(|object| object.get("answer").is_some()));
    }

    #[test]
    fn text_becomes_calls_only_if_it_is_nothing_else(
        text in r#"(<tool_call>|</tool_call>|\{"name":"calc","arguments":\{\}\}|```|[`\n字{\[\]]){0,6}"#,
    ) {
        let mut message = Message::assistant(text.as_str(), Vec::new());
        _ = text_calls::interpret(&mut message, &[ToolSpec::of::<()>("calc")]);
        if message.calls.is_empty() {
            prop_assert_eq!(message.content, text);
        } else {
            prop_assert!(!text.contains(['`', '字']));
            prop_assert_eq!(message.calls.len(), text.matches("calc").count());
        }
    }

    #[test]
    fn think_tags_do_not_depend_on_the_pieces(text in "(<think>|</think>|<|想| |a){0,8}") {
        let mut tags = ThinkTags::default();
        let pieces: (String, String) = text.chars().map(|c| tags.push(&c.to_string())).collect();
        prop_assert_eq!(pieces, ThinkTags::default().push(&text));
    }

    #[test]
    fn a_setting_survives_quotes_and_comments(value in "[a-zA-Z0-9$_=:/.-]{1,20}", quote in "[\"']?", pad in " {0,2}") {
        let source = Source::parse("", &format!("{pad}A{pad}={pad}{quote}{value}{quote} # note\r\nB=1"));
        prop_assert_eq!(source.get("A"), Some(value.as_str()));
    }
}
