//! Decides which server, model and key to use.

use super::env::Source;
use super::presets::{CUSTOM, PRESETS, Preset, same_origin};
use super::strict;
use super::trace::Header;
use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

/// The flags that choose a model.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Model")]
pub struct ProviderArgs {
    /// deepseek, openai, kimi, kimi-cn, qwen, qwen-cn, glm, siliconflow, doubao, modelscope,
    /// openrouter, gemini, anthropic, ollama, llama.cpp, vllm or lmstudio
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// Any server that has /chat/completions, e.g. http://localhost:11434/v1
    #[arg(long, value_name = "URL")]
    pub base_url: Option<String>,
    /// The model, as the server calls it
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// More fields for every request, e.g. '{"temperature":0}'
    #[arg(long, value_name = "JSON", value_parser = parse_extra_body)]
    pub extra_body: Option<Map<String, Value>>,
    /// How the model calls tools
    #[arg(long, value_enum, default_value = "native", default_value_if("strict", "true", "json"))]
    pub protocol: Protocol,
    /// Have the server allow only a valid call or an answer; implies --protocol json
    #[arg(long)]
    pub strict: bool,
}

impl ProviderArgs {
    /// As they would be typed again.
    pub(crate) fn as_flags(&self) -> Vec<String> {
        let flags = [
            ("--provider", self.provider.clone()),
            ("--base-url", self.base_url.clone()),
            ("--model", self.model.clone()),
            ("--extra-body", self.extra_body.clone().map(|fields| Value::from(fields).to_string())),
            ("--protocol", (self.protocol == Protocol::Json).then(|| "json".to_owned())),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]))
            .flatten()
            .chain(self.strict.then(|| "--strict".to_owned()))
            .collect()
    }
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Protocol {
    /// The server's own tool calling
    #[default]
    Native,
    /// JSON in plain replies, for models without tool calling
    Json,
}

#[derive(Clone)]
pub(crate) struct Config {
    pub preset: &'static Preset,
    pub base_url: String,
    pub model: String,
    pub key: Option<String>,
    /// Where the key came from, or why there is none.
    pub key_origin: String,
    pub extra_body: Map<String, Value>,
    pub protocol: Protocol,
    pub strict: bool,
}

impl Config {
    /// `sources` come strongest first. `None` when nothing at all names a provider.
    pub(crate) fn resolve(args: &ProviderArgs, sources: &[Source]) -> Result<Option<Self>> {
        let sources = with_flags(args, sources);
        let Some(target) = Target::choose(&sources)? else { return Ok(None) };
        let preset = target.preset;
        let base_url =
            tidy_url(target.url).with_context(|| format!("in {}", target.source.name))?;
        let (key, key_origin) = target.key(&sources)?;
        let model = setting("MODEL", preset, &sources)
            .map(|(model, ..)| model)
            .or(preset.model)
            .with_context(|| {
                format!("no model is named for {base_url}: pass --model NAME or set AGENT_MODEL")
            })?;
        let (model, extra_body) = (model.to_owned(), args.extra_body.clone().unwrap_or_default());
        let ProviderArgs { protocol, strict, .. } = *args;
        ensure!(
            !strict || protocol == Protocol::Json,
            "--strict needs the JSON protocol: leave out --protocol native"
        );
        ensure!(
            !strict || !extra_body.contains_key(strict::FIELD),
            "--strict sets `{}` itself: leave that out of --extra-body",
            strict::FIELD
        );
        Ok(Some(Self { preset, base_url, model, key, key_origin, extra_body, protocol, strict }))
    }

    /// The address that `sources` name, even if they lack its key or its model.
    pub(crate) fn address(args: &ProviderArgs, sources: &[Source]) -> Option<String> {
        let sources = with_flags(args, sources);
        tidy_url(Target::choose(&sources).ok()??.url).ok()
    }

    /// The same for the key.
    pub(crate) fn key(args: &ProviderArgs, sources: &[Source]) -> Option<String> {
        let sources = with_flags(args, sources);
        Target::choose(&sources).ok()??.key(&sources).ok()?.0
    }

    /// From these values, and nothing of the environment.
    pub fn given(base_url: &str, model: &str, key: Option<&str>) -> Result<Self> {
        let key = key.unwrap_or_default();
        let values = [("AGENT_BASE_URL", base_url), ("AGENT_MODEL", model), ("AGENT_API_KEY", key)];
        let source = Source::new("the code", values.map(|(name, it)| (name.into(), it.into())));
        Self::resolve(&ProviderArgs::default(), &[source])?.context("the base URL is empty")
    }

    /// What a reply is marked with, to tell later whether it came from this model.
    pub fn author(&self) -> String {
        format!("{} {} {}", self.preset.name, self.base_url, self.model)
    }

    /// For replies that come from a file.
    pub fn offline(header: &Header) -> Self {
        let (base_url, key, key_origin, extra_body) = Default::default();
        let Header { model, protocol, strict, .. } = header.clone();
        Self { preset: &CUSTOM, base_url, model, key, key_origin, extra_body, protocol, strict }
    }
}

fn with_flags(args: &ProviderArgs, sources: &[Source]) -> Vec<Source> {
    let flags = [
        ("AGENT_PROVIDER", &args.provider),
        ("AGENT_BASE_URL", &args.base_url),
        ("AGENT_MODEL", &args.model),
    ];
    let flags = flags.map(|(name, value)| (name.into(), value.clone().unwrap_or_default()));
    [&[Source::new("the flags", flags)], sources].concat()
}

/// The value of `AGENT_{suffix}` or of the provider's own variable, with its source and its name.
fn setting<'a>(
    suffix: &str,
    preset: &Preset,
    sources: &'a [Source],
) -> Option<(&'a str, &'a Source, String)> {
    sources.iter().find_map(|source| {
        let general = Some(format!("AGENT_{suffix}")).filter(|_| is_about(source, preset));
        let mut variables = general.into_iter().chain(preset.variable(suffix));
        variables.find_map(|name| Some((source.get(&name)?, source, name)))
    })
}

/// What was chosen on purpose wins over a key that happens to be exported for another program.
fn choose_provider(sources: &[Source]) -> Result<Option<(&'static Preset, &Source)>> {
    let mut with_url: Option<&Source> = None;
    for source in sources {
        let url = with_url.and_then(|source| source.get("AGENT_BASE_URL"));
        if let Some(name) = source.get("AGENT_PROVIDER") {
            let names: Vec<_> = PRESETS.iter().map(|preset| preset.name).collect();
            let preset = Preset::named(name).with_context(|| {
                let (place, names) = (&source.name, names.join(", "));
                format!("unknown provider `{name}` in {place}: use {names}, or --base-url URL")
            })?;
            let elsewhere =
                url.and_then(Preset::at).is_some_and(|other| !other.is_same_provider(preset));
            if !elsewhere {
                return Ok(Some((preset, source)));
            }
        }
        with_url = with_url.or(source.get("AGENT_BASE_URL").map(|_| source));
    }
    for source in sources {
        if let Some(url) = source.get("AGENT_BASE_URL") {
            return Ok(Some((Preset::at(url).unwrap_or(&CUSTOM), source)));
        }
        let is_set = |preset: &Preset, suffix| {
            preset.variable(suffix).is_some_and(|name| source.get(&name).is_some())
        };
        let known = PRESETS.iter().find(|it| is_set(it, "API_KEY") || is_set(it, "BASE_URL"));
        if let Some(preset) = known {
            return Ok(Some((preset, source)));
        }
    }
    if let Some(source) =
        sources.iter().find(|it| it.get("AGENT_API_KEY").is_some() && !it.untrusted)
    {
        let key = source.describe("AGENT_API_KEY");
        bail!("{key} does not say whose key it is: set AGENT_PROVIDER or AGENT_BASE_URL too");
    }
    Ok(None)
}

/// False for a source whose general settings were written for some other provider.
fn is_about(source: &Source, preset: &Preset) -> bool {
    let named = source.get("AGENT_PROVIDER").and_then(Preset::named);
    let hosted = || source.get("AGENT_BASE_URL").and_then(Preset::at).filter(|it| it.is_hosted());
    named.or_else(hosted).is_none_or(|theirs| theirs.is_same_provider(preset))
}

/// The URL that requests will go to, and who said so.
struct Target<'a> {
    preset: &'static Preset,
    url: &'a str,
    source: &'a Source,
    /// `None` when it is the preset's own URL.
    variable: Option<String>,
}

impl<'a> Target<'a> {
    fn choose(sources: &'a [Source]) -> Result<Option<Self>> {
        let Some((preset, chooser)) = choose_provider(sources)? else { return Ok(None) };
        // Naming a region overrules an address of the provider's other one.
        let is_other_region = |url| {
            Preset::at(url).is_some_and(|it| it.is_same_provider(preset)) && !preset.serves(url)
        };
        let (url, source, variable) = setting("BASE_URL", preset, sources)
            .filter(|(url, ..)| !is_other_region(url))
            .map(|(url, source, variable)| (url, source, Some(variable)))
            .unwrap_or((preset.urls.first().copied().unwrap_or_default(), chooser, None));
        Ok(Some(Self { preset, url, source, variable }))
    }

    fn key(&self, sources: &[Source]) -> Result<(Option<String>, String)> {
        let mut origin = "no key".to_owned();
        for source in sources {
            for variable in ["AGENT_API_KEY"].iter().chain(self.preset.key_variables) {
                let Some(key) = source.get(variable) else { continue };
                let place = source.describe(variable);
                if let Some(reason) = self.withholds(source, variable) {
                    origin = format!("no key ({place} is not sent: {reason})");
                    continue;
                }
                let clean = key.chars().all(|c| c.is_ascii_graphic());
                ensure!(clean, "{place} has a space or a non-ASCII character; paste the key again");
                return Ok((Some(key.to_owned()), format!("key from {place}")));
            }
        }
        if self.preset.is_hosted() && self.preset.serves(self.url) {
            let (name, variable) = (self.preset.name, self.preset.key_variables[0]);
            bail!("{name} needs a key and there is {origin}: set {variable} in .env");
        }
        Ok((None, origin))
    }

    /// Why the key in `variable` must not go to this URL.
    fn withholds(&self, source: &Source, variable: &str) -> Option<&'static str> {
        let general = variable == "AGENT_API_KEY";
        let other_file = self.source.untrusted && !std::ptr::eq(source, self.source);
        if other_file && (general || self.variable.is_some()) {
            return Some("a server chosen by a folder's .env gets only a key from that file");
        }
        let belongs = if general {
            let paired = source.get("AGENT_BASE_URL");
            is_about(source, self.preset) && paired.is_none_or(|url| same_origin(url, self.url))
        } else {
            let own_variable =
                self.variable.is_some() && self.variable == self.preset.variable("BASE_URL");
            own_variable || self.preset.serves(self.url) || !self.preset.is_hosted()
        };
        (!belongs).then_some("it belongs to another server; use AGENT_API_KEY for this one")
    }
}

fn tidy_url(url: &str) -> Result<String> {
    let parsed = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let parsed = parsed.with_context(|| {
        format!("`{url}` is not a base URL: write it like http://localhost:11434/v1")
    })?;
    let bare = parsed.password().is_none() && parsed.query().is_none();
    ensure!(bare, "the base URL has a password or a query: put the key in AGENT_API_KEY instead");
    Ok(url.trim_end_matches('/').trim_end_matches("/chat/completions").to_owned())
}

fn parse_extra_body(text: &str) -> Result<Map<String, Value>, String> {
    let fields: Map<String, Value> = serde_json::from_str(text).map_err(|error| {
        let error = super::error::explain(&error);
        format!("{error}; expected a JSON object such as '{{\"temperature\":0}}'")
    })?;
    match ["model", "messages", "tools", "stream"].iter().find(|ours| fields.contains_key(**ours)) {
        Some(field) => Err(format!("`{field}` is set by the agent; leave it out")),
        None => Ok(fields),
    }
}
