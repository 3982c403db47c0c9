//! Exact arithmetic. fend is a whole language, with units and recursion; only its sums are let in.

use super::{PAGE_BYTES, in_background};
use anyhow::{Result, anyhow, ensure};
use std::time::{Duration, Instant};

const MAX_EXPRESSION_BYTES: usize = 2000;
const PATIENCE: Duration = Duration::from_secs(1);
const WORDS: &[&str] = &[
    "sqrt", "cbrt", "abs", "round", "floor", "ceil", "ln", "log2", "log10", "log", "exp", "sin",
    "cos", "tan", "asin", "acos", "atan", "pi", "e", "mod", "of",
];

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

pub async fn calculate(expression: &str) -> Result<String> {
    ensure!(
        expression.len() <= MAX_EXPRESSION_BYTES,
        "the expression is over 2,000 bytes. Work it out in parts."
    );
    let expression = plain_arithmetic(expression)?;
    let work = in_background(move |_| {
        let (mut context, deadline) =
            (fend_core::Context::new(), Deadline(Instant::now() + PATIENCE * 2));
        let result = fend_core::evaluate_with_interrupt(&expression, &mut context, &deadline);
        let result = result.map_err(|error| anyhow!("{error}. Write it like (2 + 3) * 4^2."))?;
        Ok(result.get_main_result().to_owned())
    });
    let result = tokio::time::timeout(PATIENCE, work).await;
    let result = result
        .map_err(|_| anyhow!("the result is too large to work out. Use smaller numbers."))??;
    ensure!(
        result.contains(|c: char| c.is_ascii_digit()),
        "there is nothing to work out. Write it like 2 + 3."
    );
    Ok(crate::text::clip(&result, PAGE_BYTES).into_owned())
}

fn plain_arithmetic(expression: &str) -> Result<String> {
    let plain = |c: char| match c {
        '×' => '*',
        '÷' => '/',
        '−' => '-',
        '！'..='～' => char::from_u32(c as u32 - 0xfee0).unwrap_or(c), // from a Chinese keyboard
        c if c.is_whitespace() => ' ',
        c => c.to_ascii_lowercase(),
    };
    let expression: String = expression.chars().map(plain).collect();
    let expression = expression.trim_end_matches([' ', '=']);
    let is_sign = |c: char| "+-*/^%!()., ".contains(c);
    let words =
        expression.split(is_sign).map(|word| word.trim_start_matches(|c: char| c.is_ascii_digit()));
    for word in words.filter(|word| !word.is_empty() && !WORDS.contains(word)) {
        let is_exponent =
            word.strip_prefix('e').is_some_and(|rest| rest.bytes().all(|it| it.is_ascii_digit()));
        ensure!(
            is_exponent,
            "`{word}` is not arithmetic. Use numbers, + - * / ^ ! ( ) and {}.",
            WORDS.join(" ")
        );
    }
    // fend drops every comma, which would turn `1,5` into 15.
    let groups_thousands = |rest: &str| rest.bytes().take_while(u8::is_ascii_digit).count() == 3;
    ensure!(
        expression.split(',').skip(1).all(groups_thousands),
        "a comma may only group thousands. Write 1.5, and give functions one argument."
    );
    Ok(expression.to_owned())
}
