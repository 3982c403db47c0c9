//! The library that does the arithmetic.

use anyhow::{Result, anyhow, ensure};
use std::time::Instant;

/// Of a result that is not exact: decimal places, or of a small one significant digits.
const DIGITS: usize = 10;

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

pub struct Fend {
    context: fend_core::Context,
    deadline: Deadline,
    variables: usize,
}

impl Fend {
    pub fn until(deadline: Instant) -> Self {
        Self {
            context: fend_core::Context::new(),
            deadline: Deadline(deadline),
            variables: 0,
        }
    }

    pub fn evaluate(&mut self, expression: &str) -> Result<String> {
        let value = self.keep(expression)?;
        let result = self.run(&value)?;
        ensure!(!result.contains('i'), "the result is not a real number.");
        if !result.starts_with("approx.") {
            return Ok(result);
        }
        // fend gives ten decimal places, which is nothing of a small number, and it rounds
        // 10.00000000009 to 11. So we ask it for whole numbers only, and place the point ourselves.
        for scale in [20, 60, 400, 4000] {
            let length = self.digits(&value, scale)?.len();
            if length > DIGITS {
                let places = DIGITS + scale.saturating_sub(length);
                let digits = format!("{:0>1$}", self.digits(&value, places)?, places + 1);
                let (whole, decimals) = digits.split_at(digits.len() - places);
                let number = format!("{whole}.{decimals}");
                let number = number.trim_end_matches('0').trim_end_matches('.');
                let sign = if self.is_negative(&value)? { "-" } else { "" };
                let unit = if result.ends_with('%') { "%" } else { "" };
                return Ok(format!("approx. {sign}{number}{unit}"));
            }
        }
        Ok("approx. 0".into())
    }

    /// Those of `value` as far as this many decimal places, without a sign or a point.
    fn digits(&mut self, value: &str, places: usize) -> Result<String> {
        let scaled = self.run(&format!("{value} * 10^{places} to 0 dp"))?;
        Ok(scaled.chars().filter(char::is_ascii_digit).collect())
    }

    pub fn is_negative(&mut self, expression: &str) -> Result<bool> {
        Ok(self
            .run(&format!("({expression}) to fraction"))?
            .contains('-'))
    }

    /// Returns the name of a new variable, which holds the exact value.
    pub fn keep(&mut self, expression: &str) -> Result<String> {
        self.variables += 1;
        let name = format!("kept_{}", self.variables);
        self.run(&format!("{name} = ({expression}); 0"))?;
        Ok(name)
    }

    pub fn run(&mut self, text: &str) -> Result<String> {
        let result = fend_core::evaluate_with_interrupt(text, &mut self.context, &self.deadline);
        let result = result.map_err(|error| anyhow!("{error}. Write it like (2 + 3) * 4^2."))?;
        Ok(result.get_main_result().to_owned())
    }
}
