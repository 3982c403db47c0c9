struct Turn<'a> {
    history: &'a mut Vec<String>,
    steps: usize,
}

fn step(turn: &mut Turn<'_>, reply: &str) {
    turn.history.push(reply.into());
    turn.steps += 1;
}

pub fn main() {
    let mut history = vec![String::from("Hello")];
    let mut turn = Turn {
        history: &mut history,
        steps: 0,
    };
    step(&mut turn, "Let me look");
    step(&mut turn, "It is Bluebird");
    println!("{} steps", turn.steps);
    println!("{} messages", history.len());
}
