//! Tokens that nobody can guess.

use anyhow::{Result, anyhow};
use ring::rand::{SecureRandom, SystemRandom};

pub fn new_token() -> Result<String> {
    let mut bytes = [0; 16];
    SystemRandom::new()
        .fill(&mut bytes)
        .map_err(|_| anyhow!("the system gave no random numbers"))?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}
