//! The parts of a message. Each says where its text came from.
//!
//! Anyone can write any text: a user, a file, a web page or the model. So the agent never learns
//! anything by searching a message for a marker. It looks at each part's [`Kind`], which only our
//! own code can set.

use crate::Picture;
use serde::{Deserialize, Serialize};

/// In a user's message, this line tells the model where the user's words end. It is for the model
/// alone, and proves nothing.
pub const LABEL: &str = "\n\n[Added by the agent]\n";

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub kind: Kind,
    /// What the model reads.
    pub text: String,
}

/// Databases hold these names, and every stage can open the sessions of every other. So all the
/// kinds are listed here, and none is ever renamed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    /// The user's own words.
    Typed,
    /// The prompt of a scheduled job. The model wrote it, and the user approved it.
    Job,

    /// Piped input, or a chat message that the user has replied to.
    Quoted,
    /// A file that goes with the user's message.
    Attached { path: String },
    /// A picture, from the user or from a tool. The part's text names it.
    Picture(Picture),
    /// The names of the workspace's files.
    Listing,
    /// A remark from the agent to the model.
    Remark,
    /// The remark that the model is repeating itself.
    Repetition,
    /// Tells the model that today is `day`.
    Date { day: String },
    /// Saved notes, one to a line.
    Notes,
    /// How to go about a phase of a plan.
    Instructions,
    /// A skill's instructions.
    Skill { name: String },

    /// Stands for messages that were compacted.
    Summary,
    /// Follows a summary, and repeats one thing that the user said in those messages.
    UsersWords,
    /// Stands for a skill that the user has ended.
    SkillEnded { name: String },

    /// A result: one page of a file.
    Read { path: String },
    /// A result: a list of files, or the lines that a search has found in them.
    Found,
    /// A result: the file now holds the call's `content`.
    Written { path: String },
    /// A result: each `old` of the call has been replaced with its `new`.
    Edited { path: String },
    /// A result: a web page.
    Page { address: String },
    /// A result: what a search of the web has found.
    Search { query: String },
    /// A result: one of a skill's own files.
    SkillFile { name: String },
    /// Follows a result, and points to the rules for that file.
    Rules,

    /// A whole message that was stored without parts. The `database` crate sorts it into parts.
    Unsorted,
    /// Any other text, such as the model's. A kind from a later release is read as this too.
    #[serde(other)]
    Plain,
}

impl Kind {
    /// Whether [`LABEL`] goes before such a part in a user's message.
    pub(crate) fn is_labelled(&self) -> bool {
        matches!(
            self,
            Kind::Quoted
                | Kind::Attached { .. }
                | Kind::Listing
                | Kind::Remark
                | Kind::Repetition
                | Kind::Date { .. }
                | Kind::Notes
                | Kind::Instructions
                | Kind::Skill { .. }
        )
    }
}

impl Part {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self {
            kind,
            text: text.into(),
        }
    }
}
