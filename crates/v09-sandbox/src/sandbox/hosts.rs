//! A fetch looks like a read, but its address is a message to whoever runs the host:
//! `https://example.com/?q=` and then anything that the model knows.

use crate::state::State;
use crate::turn::Turn;
use anyhow::{Result, bail, ensure};

impl State {
    /// A redirect is a fetch too, and so is each page that `research_topic` reads.
    pub async fn fetch(&self, url: &str, offset: usize, max_bytes: usize) -> Result<String> {
        let check = |host: &str, url: &str| {
            ensure!(
                may_reach(host, self),
                "the user has not approved the host of {url}. To ask, call fetch_url with that URL."
            );
            Ok(())
        };
        self.web.fetch_among(url, offset, max_bytes, check).await
    }
}

fn may_reach(host: &str, state: &State) -> bool {
    let is_named = |allowed: &String| allowed == host || allowed.starts_with(&format!("{host}:"));
    state.sandbox.is_none()
        || state.hosts.borrow().contains(host)
        || state.web.allow_host.iter().any(is_named)
}

/// It takes a person. If `--yes` could answer, a run that nobody watches would have no guard at all.
pub async fn approve(host: &str, url: &str, turn: &Turn<'_>) -> Result<()> {
    if may_reach(host, turn.state) {
        return Ok(());
    }
    let what = format!("fetching from {host} from now on");
    if let Err(refusal) = turn.approve_in_person(&what, url).await {
        bail!("{refusal} (The user can allow {host} by giving its URL in a message.)");
    }
    turn.state.hosts.borrow_mut().insert(host.into());
    Ok(())
}
