use anyhow::{Context, Result, bail, ensure};

fn number(text: &str) -> Result<i32> {
    ensure!(!text.is_empty(), "it is empty");
    match text.parse() {
        Ok(number) => Ok(number),
        Err(_) => bail!("`{text}` is not a number"),
    }
}

fn limit(text: &str) -> Result<String> {
    let steps = number(text).context("bad limit")?;
    Ok(format!("at most {steps} steps"))
}

pub fn main() {
    for text in ["30", "", "ten"] {
        match limit(text) {
            Ok(limit) => println!("{limit}"),
            Err(error) => println!("{error:#}"),
        }
    }
}
