fn handle(line: &str) -> String {
    let Some(command) = line.strip_prefix('/') else {
        return format!("send: {line}");
    };
    let words: Vec<&str> = command.split_whitespace().collect();
    match &words[..] {
        [] => "give a command".into(),
        ["exit" | "quit"] => "leave".into(),
        ["resume", id] if id.len() >= 4 => format!("resume {id}"),
        [name, ..] => format!("bad use of /{name}"),
    }
}

pub fn main() {
    for line in ["hello", "/", "/quit", "/resume 3fa9", "/resume 3"] {
        println!("{}", handle(line));
    }
}
