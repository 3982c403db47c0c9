//! Steering: a message that the user sends during a turn joins that turn. So does the news that a
//! background command has ended.

use crate::attach::attach_files;
use crate::frontend::Event;
use crate::pictures;
use crate::state::State;

impl State {
    /// Adds to the history whatever has arrived since the last step. The start of a step is the
    /// only safe moment for that, because nothing may come between a call and its result.
    pub async fn take_in_messages(&mut self) {
        pictures::attach_mentioned(self).await; // in the first step, the request may name some
        for news in self.background.take_news().await {
            let first_line = news.parts[0].text.lines().next().unwrap_or_default();
            self.show(Event::Notice(first_line));
            self.history.push(news);
        }
        for mut message in self.frontend.take_messages() {
            self.trace.joined(&message);
            self.note_hosts(&message);
            attach_files(&mut message, &self.workspace, self.frontend.as_ref()).await;
            self.history.push(message);
            pictures::attach_mentioned(self).await;
        }
    }
}
