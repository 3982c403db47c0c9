use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Default)]
struct State {
    trusted: RefCell<Vec<String>>,
    calls: Cell<usize>,
}

fn trust(state: &State, tool: &str) {
    state.trusted.borrow_mut().push(tool.into());
    state.calls.set(state.calls.get() + 1);
}

pub fn main() {
    let first = Rc::new(State::default());
    let second = first.clone();
    trust(&first, "write_file");
    trust(&second, "edit_file");
    println!(
        "{} calls: {}",
        first.calls.get(),
        first.trusted.borrow().join(", ")
    );
}
