//! What a running command has printed so far.

use std::cell::RefCell;
use std::rc::Rc;

/// Clones share one text. The work that runs a command holds one, and whoever may stop that work
/// holds another, and so still has the output afterwards.
#[derive(Clone, Default)]
pub struct LatestOutput(Rc<RefCell<String>>);

impl LatestOutput {
    pub fn set(&self, output: &str) {
        self.0.replace(output.to_owned());
    }

    pub fn get(&self) -> String {
        self.0.borrow().clone()
    }
}
