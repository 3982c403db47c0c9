//! Replies that were written down in advance: a recorded trace, or a stage's demo.

use crate::subagent_script::{Siblings, SubagentCues, SubagentScript};
use common::{Message, ToolCall};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use trace::{Header, Line, Record};

pub enum Cue {
    Recorded(Record),
    /// The demo's commentary.
    Note(String),
    /// A subagent starts here.
    Subagent(SubagentCues),
}

impl Cue {
    /// One conversation's cues, with each subagent's records gathered where it starts.
    pub fn all_of(lines: Vec<Line>) -> Vec<Cue> {
        let mut cues = Vec::new();
        let mut starts = HashMap::new();
        for (
            place,
            Line {
                child: subagent,
                record,
                ..
            },
        ) in lines.into_iter().enumerate()
        {
            let Some(subagent) = subagent else {
                cues.push(Cue::Recorded(record));
                continue;
            };
            let start = *starts.entry(subagent).or_insert(cues.len());
            if start == cues.len() {
                cues.push(Cue::Subagent(SubagentCues::default()));
            }
            if let Cue::Subagent(its_own) = &mut cues[start] {
                its_own.add(place, record);
            }
        }
        cues
    }

    fn is_boundary(&self) -> bool {
        matches!(self, Cue::Recorded(Record::Input(_) | Record::Reply { .. }))
    }
}

/// The transport takes the replies and the user takes the rest, from the one queue.
#[derive(Clone)]
pub struct Script(Rc<Shared>);

struct Shared {
    header: Header,
    cues: RefCell<VecDeque<Cue>>,
    subagents: Siblings,
}

impl Script {
    pub fn new(header: Header, cues: Vec<Cue>) -> Self {
        Self(Rc::new(Shared {
            header,
            cues: RefCell::new(cues.into()),
            subagents: Siblings::default(),
        }))
    }

    pub fn header(&self) -> &Header {
        &self.0.header
    }

    pub fn subagents(&self) -> &Siblings {
        &self.0.subagents
    }

    pub fn is_empty(&self) -> bool {
        self.0.cues.borrow().is_empty()
    }

    pub fn abandon(&self) {
        self.0.cues.borrow_mut().clear();
        self.0.subagents.abandon();
    }

    /// The commentary that comes next.
    pub fn notes(&self) -> Vec<String> {
        let mut cues = self.0.cues.borrow_mut();
        let next = || match cues.pop_front_if(|cue| matches!(cue, Cue::Note(_))) {
            Some(Cue::Note(note)) => Some(note),
            _ => None,
        };
        std::iter::from_fn(next).collect()
    }

    /// Moves to the next input, past whatever the last turn left unused.
    pub fn next_input(&self) -> Option<Message> {
        loop {
            if let Cue::Recorded(Record::Input(said)) = self.0.cues.borrow_mut().pop_front()? {
                return Some(said.into_message());
            }
        }
    }

    /// Takes the first record that `wanted` accepts, looking no further than the next reply or input.
    pub fn take(&self, wanted: impl Fn(&Record) -> bool) -> Option<Record> {
        let mut cues = self.0.cues.borrow_mut();
        let stop = |cue: &Cue| cue.is_boundary() || matches!(cue, Cue::Recorded(it) if wanted(it));
        let at = cues.iter().position(stop)?;
        let Cue::Recorded(record) = &cues[at] else {
            return None;
        };
        let record = wanted(record).then(|| record.clone())?;
        cues.drain(..=at);
        Some(record)
    }

    /// The next message that joined a turn, if it came at this point. It is shown as typed.
    pub fn next_joined(&self) -> Option<Message> {
        match self.take(|record| matches!(record, Record::Joined(_)))? {
            Record::Joined(said) => {
                repl::show_sent(&said.text);
                Some(said.into_message())
            }
            _ => None,
        }
    }

    /// The record of `call`. Calls that ran side by side may have ended in another order then.
    pub fn result_of(&self, call: &ToolCall) -> Option<Record> {
        let is_it = |cue: &Cue| matches!(cue, Cue::Recorded(Record::Tool { arguments, .. }) if *arguments == call.arguments);
        let is_a_result = |cue: &Cue| matches!(cue, Cue::Recorded(Record::Tool { .. }));
        match self.pick(is_it).or_else(|| self.pick(is_a_result))? {
            Cue::Recorded(record) => Some(record),
            _ => None,
        }
    }

    /// The script of the subagent that starts now. It is empty if the recording has none here.
    pub(crate) fn next_subagent(&self, name: &str) -> Rc<SubagentScript> {
        self.0.subagents.add(
            name,
            match self.pick(|cue| matches!(cue, Cue::Subagent(_))) {
                Some(Cue::Subagent(cues)) => cues,
                _ => SubagentCues::default(),
            },
        )
    }

    /// Like `take`, but it leaves the cues that come before.
    fn pick(&self, wanted: impl Fn(&Cue) -> bool) -> Option<Cue> {
        let mut cues = self.0.cues.borrow_mut();
        let at = cues
            .iter()
            .take_while(|cue| !cue.is_boundary())
            .position(wanted)?;
        cues.remove(at)
    }

    /// After a recorded error: whether the same messages were sent again at once.
    pub(crate) fn repeats_request(&self) -> bool {
        let cues = self.0.cues.borrow();
        matches!(cues.front(), Some(Cue::Recorded(Record::Request { new, .. })) if new.is_empty())
    }
}
