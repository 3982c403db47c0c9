mod conversation {
    pub struct Conversation {
        pub history: Vec<String>,
    }

    impl Conversation {
        pub fn message(&mut self, text: &str) {
            self.history.push(text.into());
        }
    }
}

mod commands {
    use super::conversation::Conversation;

    impl Conversation {
        pub fn status(&self) -> String {
            format!("messages: {}", self.history.len())
        }
    }
}

pub fn main() {
    let mut chat = conversation::Conversation {
        history: Vec::new(),
    };
    chat.message("Hello");
    println!("{}", chat.status());
}
