//! Exact arithmetic. fend is a whole language, with units and recursion; only its sums are let in.

mod fend;
mod functions;

use anyhow::{Result, anyhow, ensure};
use fend::Fend;
use std::time::{Duration, Instant};
use tasks::in_background;
use text::PAGE_BYTES;

const MAX_EXPRESSION_BYTES: usize = 2000;
const PATIENCE: Duration = Duration::from_secs(1);
const WORDS: &[&str] = &[
    "sqrt", "abs", "ln", "log2", "log10", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "pi",
    "e", "mod", "of",
];

pub async fn calculate(expression: &str) -> Result<String> {
    ensure!(
        expression.len() <= MAX_EXPRESSION_BYTES,
        "the expression is over 2,000 bytes. Work it out in parts."
    );
    let expression = plain_arithmetic(expression)?;
    let work = in_background(move |_| {
        let mut fend = Fend::until(Instant::now() + PATIENCE * 2);
        let expression = functions::expand(&expression, &mut fend)?;
        fend.evaluate(&expression)
    });
    let result = tokio::time::timeout(PATIENCE, work).await;
    let result = result
        .map_err(|_| anyhow!("that takes too long to work out exactly. Use smaller numbers."))??;
    ensure!(
        result.contains(|c: char| c.is_ascii_digit()),
        "there is nothing to work out. Write it like 2 + 3."
    );
    Ok(text::clip(&with_exponent(&result).unwrap_or(result), PAGE_BYTES).into_owned())
}

/// `0.000000012` as `1.2e-8`, because models miscount zeros.
fn with_exponent(result: &str) -> Option<String> {
    let (before, decimals) = result.split_once("0.000000")?;
    let digits = decimals.trim_start_matches('0');
    let is_plain = !before.ends_with(|c: char| c.is_ascii_digit()) && !digits.ends_with('%');
    let (first, rest) = digits.split_at_checked(1).filter(|_| is_plain)?;
    let point = if rest.is_empty() { "" } else { "." };
    Some(format!(
        "{before}{first}{point}{rest}e-{}",
        7 + decimals.len() - digits.len()
    ))
}

fn plain_arithmetic(expression: &str) -> Result<String> {
    let plain = |c: char| match c {
        '×' => '*',
        '÷' => '/',
        '−' => '-',
        c if c.is_whitespace() => ' ',
        c => text::narrow(c).to_ascii_lowercase(),
    };
    let expression: String = expression.chars().map(plain).collect();
    let expression = expression.trim_end_matches([' ', '=']);
    let is_sign = |c: char| "+-*/^%!()[]., ".contains(c);
    let words = expression
        .split(is_sign)
        .map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit()));
    let known = [WORDS, &functions::NAMES].concat();
    for word in words.filter(|word| !word.is_empty() && !known.contains(word)) {
        let is_exponent = word
            .strip_prefix('e')
            .is_some_and(|rest| rest.bytes().all(|it| it.is_ascii_digit()));
        ensure!(
            is_exponent,
            "`{word}` is not arithmetic. Use numbers, + - * / ^ ! ( ) and {}.",
            known.join(" ")
        );
    }
    // To fend, `7 // 2` is 7 divided by a half.
    ensure!(
        !expression.replace(' ', "").contains("//"),
        "there is no //. Write floor(7 / 2)."
    );
    // And `10 % -3` is 10 per cent less 3.
    let mut after_percent = expression.split(" %").skip(1).map(str::trim_start);
    ensure!(
        !after_percent.any(|rest| rest.starts_with(['-', '+'])),
        "that % is unclear. Write 10% or 10 mod 3."
    );
    Ok(with_times_signs(expression))
}

/// `2.5(4)` as `2.5*(4)`. To fend, it is 2.5444…
fn with_times_signs(expression: &str) -> String {
    let mut plain = String::new();
    for c in expression.chars() {
        if c == '('
            && plain
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .ends_with('.')
        {
            plain.push('*');
        }
        plain.push(c);
    }
    plain
}
