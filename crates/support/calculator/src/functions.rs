//! Functions of several arguments, which fend lacks. Each call is worked out here, from the inside
//! outwards, and gives way to the name of a variable that holds its value.

use crate::fend::Fend;
use anyhow::{Result, bail, ensure};

pub const NAMES: [&str; 12] = [
    "sum", "mean", "avg", "average", "min", "max", "pow", "cbrt", "log", "round", "floor", "ceil",
];

pub fn expand(expression: &str, fend: &mut Fend) -> Result<String> {
    let mut text = String::new();
    let mut opened = Vec::new();
    for c in expression.chars() {
        if c == '(' {
            opened.push(text.len());
        }
        text.push(c);
        let open = if c == ')' { opened.pop() } else { None };
        let Some(open) = open else { continue };
        let before = text[..open].trim_end();
        let start = before
            .trim_end_matches(|c: char| c.is_ascii_lowercase())
            .len();
        let name = &before[start..];
        let inside = &text[open + 1..text.len() - 1];
        if NAMES.contains(&name) {
            let value = call(name, inside, fend)?;
            text.replace_range(start.., &format!("({value})"));
        }
    }
    // fend drops every comma, which would turn `1,5` into 15.
    ensure!(
        text.split(',').skip(1).all(groups_thousands),
        "a comma may only group thousands here. Write 1.5, and not 1,5."
    );
    ensure!(
        !text.contains(['[', ']']),
        "only a function takes a [list]. Group with ( )."
    );
    Ok(text)
}

fn call(name: &str, inside: &str, fend: &mut Fend) -> Result<String> {
    let mut values = Vec::new();
    for argument in arguments(name, inside)? {
        ensure!(
            !argument.trim().is_empty(),
            "an argument of {name} is empty."
        );
        values.push(fend.keep(argument)?);
    }
    let formula = match (name, &values[..]) {
        ("sum", _) => values.join(" + "),
        ("mean" | "avg" | "average", _) => format!("({}) / {}", values.join(" + "), values.len()),
        ("min" | "max", [first, rest @ ..]) => {
            let mut best = first.clone();
            for other in rest {
                let is_less = fend.is_negative(&format!("{other} - {best}"))?;
                if is_less == (name == "min") {
                    best = other.clone();
                }
            }
            best
        }
        ("pow", [base, exponent]) => format!("{base} ^ {exponent}"),
        ("cbrt", [number]) => {
            let sign = if fend.is_negative(number)? { "-" } else { "" };
            format!("{sign}cbrt(abs({number}))")
        }
        ("log", [number]) => format!("log({number})"),
        ("log", [number, base]) => format!("ln({number}) / ln({base})"),
        ("round" | "floor" | "ceil", [number]) => whole(name, number, fend)?,
        ("round", [number, places]) => {
            format!(
                "{} / 10^{places}",
                whole(name, &format!("{number} * 10^{places}"), fend)?
            )
        }
        _ => bail!("{name} does not take {} arguments.", values.len()),
    };
    fend.keep(&formula)
}

/// fend rounds by way of a float, which has 15 digits to rely on.
fn whole(rounding: &str, number: &str, fend: &mut Fend) -> Result<String> {
    let fits = fend.is_negative(&format!("abs({number}) - 10^15"))?;
    ensure!(fits, "{rounding} works on up to 15 digits. Do without it.");
    Ok(format!("{rounding}({number})"))
}

/// A comma separates arguments, unless it may just as well group thousands.
fn arguments<'a>(name: &str, inside: &'a str) -> Result<Vec<&'a str>> {
    let inside = inside.trim().trim_matches(['[', ']']);
    let parts: Vec<&str> = inside.split(',').collect();
    let is_whole = |part: &&str| part.matches('(').count() == part.matches(')').count();
    let ends_in_a_group =
        |part: &str| part.bytes().rev().take_while(u8::is_ascii_digit).count() <= 3;
    let pairs = parts
        .windows(2)
        .filter(|pair| ends_in_a_group(pair[0]) && groups_thousands(pair[1]));
    let doubtful: Vec<&str> = pairs.map(|pair| pair[1]).collect();
    if doubtful.len() == parts.len() - 1 && ["floor", "ceil", "round", "cbrt"].contains(&name) {
        return Ok(vec![inside]);
    }
    let is_plain_list = !inside.contains(' ') && name != "log";
    let is_unclear = doubtful
        .iter()
        .any(|part| !is_plain_list || part.starts_with('0'));
    ensure!(
        !is_unclear && parts.iter().all(is_whole),
        "the commas in {name}(…) are unclear. Write 1000, and not 1,000."
    );
    Ok(parts)
}

fn groups_thousands(after_comma: &str) -> bool {
    after_comma.bytes().take_while(u8::is_ascii_digit).count() == 3
}
