//! Files in a chat. Those that come with a message are saved in the chat's workspace, and go to the
//! model as if the user had named them with `@`. Those that an answer links to are sent with it.

use super::queue::Queue;
use crate::attach::attachment;
use crate::frontend::{Event, Frontend};
use crate::pictures;
use crate::store::inbox::InboxItem;
use anyhow::Result;
use channels::{Attachment, File, MAX_FILES, Source, Style};
use common::{Kind, Message, Part};
use std::path::Path;
use workspace_files::{Page, Workspace, is_picture};

impl Queue {
    /// Makes the conversation's message from `item` and its files. Returns `None` if there is nothing to
    /// answer, because the item has no words, and none of its files has arrived.
    pub async fn message_with_files(
        &self,
        item: &InboxItem,
        workspace: &Workspace,
    ) -> Result<Option<Message>> {
        let mut message = item.to_message();
        if item.message.files.is_empty() {
            return Ok(Some(message));
        }
        let mut arrived = self.add_files(item, &mut message, workspace).await;
        // An album comes as a message for each picture, and only the first has words.
        let is_more = |next: &InboxItem| {
            !next.message.files.is_empty()
                && !next.has_words()
                && next.message.sender == self.sender()
        };
        while arrived < MAX_FILES
            && let Some(next) = self.start_next(is_more)?
        {
            arrived += self.add_files(&next, &mut message, workspace).await;
        }
        Ok((arrived > 0 || item.has_words()).then_some(message))
    }

    /// Returns how many of the item's files have arrived. Both the user and the model hear of the rest.
    async fn add_files(
        &self,
        item: &InboxItem,
        message: &mut Message,
        workspace: &Workspace,
    ) -> usize {
        let mut arrived = 0;
        for (file, number) in item.message.files.iter().zip(1..) {
            if number > MAX_FILES {
                self.say(&format!(
                    "Only the first {MAX_FILES} files were taken. Send the rest apart."
                ));
                break;
            }
            match self.save(file, workspace).await {
                Ok(path) => {
                    message.add(
                        Kind::Remark,
                        format!("The user sent a file, which is now at {path}."),
                    );
                    message.parts.push(self.content_of(&path, workspace).await);
                    arrived += 1;
                }
                Err(error) => {
                    let news = format!("The file {:?} did not arrive: {error:#}", file.name);
                    self.say(&news);
                    message.add(Kind::Remark, news);
                }
            }
        }
        arrived
    }

    /// Returns the file's path in the workspace.
    async fn save(&self, file: &Attachment, workspace: &Workspace) -> Result<String> {
        if let Source::Workspace(path) = &file.source {
            return Ok(path.clone());
        }
        let bytes = self.shared.channels.download(&self.chat, file).await?;
        self.check_room(workspace, bytes.len() as u64).await?;
        let name = match documents::picture_extension(&bytes) {
            Some(extension) if Path::new(&file.name).extension().is_none() => {
                format!("{}.{extension}", file.name)
            }
            _ => file.name.clone(),
        };
        workspace.save_upload(&name, bytes).await
    }

    /// A picture, or a file's first page, or else a remark that says why it can't be read.
    async fn content_of(&self, path: &str, workspace: &Workspace) -> Part {
        let content = if is_picture(path) {
            pictures::read(path, workspace).await
        } else {
            workspace
                .read_file(path, Page::default())
                .await
                .map(|page| attachment(path, &page))
        };
        content.unwrap_or_else(|error| {
            self.show(Event::Notice(&format!("Not attached: {error:#}")));
            Part::new(Kind::Remark, format!("{error:#}"))
        })
    }

    /// Adds to the held reply the files that it links to, if it is the model's. They go only to the chat
    /// whose workspace they are in, where anyone could have asked for their text, so nobody is asked.
    pub async fn hand_back_files(&self, workspace: &Workspace) {
        let reply = self.held_reply.borrow().clone();
        if reply.style != Style::Markdown {
            return;
        }
        let mut paths = markdown::linked_paths(&reply.text);
        paths.retain(|path| workspace.inside(path).is_some_and(|real| real.is_file()));
        for (path, number) in paths.iter().zip(1..) {
            if number > MAX_FILES {
                self.held_reply.borrow_mut().text +=
                    &format!("\n\n(Only the first {MAX_FILES} files are attached.)");
                break;
            }
            let file = File::read(workspace, path).await;
            let mut reply = self.held_reply.borrow_mut();
            match file {
                Ok(file) => reply.files.push(file),
                Err(error) => reply.text += &format!("\n\n(Not attached: {error:#}.)"),
            }
        }
    }
}

impl InboxItem {
    /// Whether it has anything for the model besides its files.
    fn has_words(&self) -> bool {
        self.message
            .text
            .as_ref()
            .is_some_and(|text| !text.is_empty())
    }
}
