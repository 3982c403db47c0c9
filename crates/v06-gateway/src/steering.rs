//! Steering: a message that the user sends during a turn joins that turn.

use crate::attach::attach_files;
use crate::state::State;

impl State {
    /// Adds to the history whatever the user has sent since the last step. The start of a step is
    /// the only safe moment for that, because nothing may come between a call and its result.
    pub async fn take_in_messages(&mut self) {
        for mut message in self.frontend.take_messages() {
            self.trace.joined(&message);
            self.note_hosts(&message);
            attach_files(&mut message, &self.workspace, self.frontend.as_ref()).await;
            self.history.push(message);
        }
    }
}
