//! What a tool is: a description for the model, and a function for us.
//!
//! A call happens in two halves. First the function *prepares* an [`Action`], which changes
//! nothing. Then, if the action is allowed, its work is done. So the user can see exactly what
//! would happen, and still say no.

use crate::background::BackgroundCommands;
use crate::frontend::{Event, Frontend};
use crate::grants::{Grants, Phase, Reach};
use crate::job_grant::Post;
use crate::reserve::ParentTurn;
use crate::step::Verdict;
use crate::store::plan::Plan;
use crate::store::session::Session;
use anyhow::Result;
use common::{Arguments, Client, Kind, Output, ToolCall, ToolSpec};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use shell_runner::LatestOutput;
use std::rc::Rc;
use tasks::Clock;
use trace::Trace;
use web_client::Web;
use workspace_files::{Change, Workspace};

/// How much harm a tool can do. `permissions::decide` goes by this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Risk {
    /// It only reads, so it runs at once, unless its action `needs_a_person`.
    Read,
    /// It changes something. The user sees what, and is asked first.
    Write,
    /// It can act beyond the workspace. It is off unless `--allow` names it, and asks every time.
    External,
}

/// Work that has not started, and will give a `T` or an error.
///
/// Calling an `async fn` runs none of it. It makes a *future*, which runs only when it is awaited,
/// as a coroutine does in Python. Each future has a type of its own, so we keep them in a box.
/// `.boxed_local()` puts one there.
pub type Pending<T> = LocalBoxFuture<'static, Result<T>>;

/// What a call is about to do.
pub struct Action {
    /// What the user is shown before they are asked, such as a diff or a command.
    pub preview: String,
    /// If true, a person must say yes to this call. `--yes` and "always" are not enough.
    pub needs_a_person: bool,
    /// The web address that the work would fetch.
    pub address: Option<String>,
    /// Set if all that the work does is this change to one file.
    pub change: Option<Change>,
    /// Set if the call ends the turn, with what it gives to the plan that started the turn.
    pub handback: Option<Handback>,
    /// Set if all that the work does is post to a group.
    pub post: Option<Post>,
    /// The work itself. If the call is refused, this is dropped, and none of it runs.
    pub work: Pending<Output>,
}

pub enum Handback {
    Plan(Plan),
    Step(Verdict),
}

impl Action {
    /// `work` is usually an `async move { … }` block that ends in `Ok(text)`. The model gets that
    /// text as the call's result, or else the error. `T: Into<Output>` accepts a `String`.
    pub fn new<T: Into<Output>>(
        preview: &str,
        work: impl Future<Output = Result<T>> + 'static,
    ) -> Self {
        let work = async {
            let result = work.await?;
            Ok(result.into())
        };
        Self {
            preview: preview.to_owned(),
            needs_a_person: false,
            address: None,
            change: None,
            handback: None,
            post: None,
            work: work.boxed_local(),
        }
    }

    /// The action that makes one change to a file. Its preview is the diff.
    /// Its result is of that `kind`.
    pub fn for_change(change: Change, kind: Kind) -> Self {
        let diff = change.diff();
        // Whoever writes `.mcp.json` chooses programs for us, and for other agents, to run.
        let needs_a_person = change.is_secret()
            || change.loses_formatting()
            || change.is_to(mcp_client::WORKSPACE_FILE);
        let applying = change.clone().apply();
        let work = async { Ok(Output::new(kind, applying.await?)) };
        Self {
            needs_a_person,
            change: Some(change),
            ..Self::new(&diff, work)
        }
    }

    /// The host that the work would fetch from.
    pub fn host(&self) -> Option<String> {
        Web::host_of(self.address.as_ref()?).ok()
    }
}

/// What a tool is lent for one call. It is not given the conversation's state, so a mistake in a
/// tool can't damage the history.
///
/// An `Rc` is a shared pointer: a clone of it points to the same value. So a tool can own its
/// context, and take it into an `async move` block.
pub struct ToolContext {
    /// The folder that the agent works in. `tools/files.rs` says how to use it safely.
    pub workspace: Rc<Workspace>,
    pub web: Rc<Web>,
    /// A copy of the conversation's. Its record of addresses is the conversation's own.
    pub grants: Grants,
    /// A copy. It has the database, and the history as it was when the call began.
    pub session: Session,
    pub background: BackgroundCommands,
    /// The turn's time limit.
    pub clock: Rc<Clock>,
    /// This and the next two are for `show_output`.
    pub frontend: Rc<dyn Frontend>,
    pub call_id: String,
    pub output: LatestOutput,
    pub caller: Caller,
}

/// What a subagent takes over from the agent that calls it, besides the rest of the context.
pub struct Caller {
    pub client: Client,
    pub is_streaming: bool,
    pub trace: Trace,
    pub turn: ParentTurn,
}

impl ToolContext {
    /// Shows the user what a slow call has printed so far.
    pub fn show_output(&self, output: &str) {
        self.output.set(output);
        self.frontend.show(Event::Output(&self.call_id, output));
    }
}

/// Reads a call's arguments, and hands them to a tool's function.
type Start = dyn Fn(&ToolSpec, &ToolCall, ToolContext) -> Result<Pending<Action>>;
type Check = dyn Fn(&mut Action, &Grants) -> Result<()>;

#[derive(Clone)]
pub struct Tool {
    /// The name, the description and the arguments. This is all that the model knows of the tool.
    pub spec: ToolSpec,
    pub risk: Risk,
    /// If false, requests don't pay for its description, but a call by its name still works.
    pub is_advertised: bool,
    /// If set, the tool is offered in that phase, whatever the flags say, and in no other.
    pub phase: Option<Phase>,
    pub reach: Reach,
    /// If set, the tool is switched on exactly when that one is.
    pub goes_with: Option<Rc<Tool>>,
    /// If true, neighbouring calls run at the same time. Their work must stop by itself at Ctrl-C.
    pub runs_side_by_side: bool,
    /// If true, the tool is only a way to reach other tools, so no list of tools need name it.
    pub leads_to_others: bool,
    start: Rc<Start>,
    check: Option<Rc<Check>>,
}

impl Tool {
    /// Makes a tool of a function such as this one:
    ///
    /// ```text
    /// async fn write_file(args: WriteFile, context: ToolContext) -> Result<Action>
    /// ```
    ///
    /// `A` is the struct of its arguments, here `WriteFile`. It both describes them to the model
    /// and receives them, so the two cannot drift apart. `A: Arguments` says that it must derive
    /// `Deserialize` and `JsonSchema`. `F` is the future that the function returns.
    pub fn new<A, F>(
        name: &str,
        risk: Risk,
        function: impl Fn(A, ToolContext) -> F + 'static,
    ) -> Self
    where
        A: Arguments,
        F: Future<Output = Result<Action>> + 'static,
    {
        // Every tool has its own `A` and `F`. This closure hides both, so all tools fit in one
        // list.
        let start = move |spec: &ToolSpec, call: &ToolCall, context: ToolContext| {
            let arguments: A = spec.arguments(call)?;
            Ok(function(arguments, context).boxed_local())
        };
        Self {
            spec: ToolSpec::of::<A>(name),
            risk,
            is_advertised: true,
            phase: None,
            reach: Reach::Undeclared,
            goes_with: None,
            runs_side_by_side: false,
            leads_to_others: false,
            start: Rc::new(start),
            check: None,
        }
    }

    /// Makes a tool that only reads. It has nothing to preview, so its function is the work itself:
    ///
    /// ```text
    /// async fn calc(args: Calc, context: ToolContext) -> Result<String>
    /// ```
    pub fn read<A, F, T>(name: &str, function: impl Fn(A, ToolContext) -> F + 'static) -> Self
    where
        A: Arguments,
        F: Future<Output = Result<T>> + 'static,
        T: Into<Output>,
    {
        Self::new(name, Risk::Read, move |arguments, context| {
            let action = Action::new("", function(arguments, context));
            async { Ok(action) }
        })
    }

    /// Declares what the tool can get at.
    pub fn reaching(self, reach: Reach) -> Self {
        Self { reach, ..self }
    }

    /// Adds a check that each of the tool's actions must pass. It may also amend the action.
    pub fn checked_by(self, check: impl Fn(&mut Action, &Grants) -> Result<()> + 'static) -> Self {
        Self {
            check: Some(Rc::new(check)),
            ..self
        }
    }

    /// Checks the call's arguments, and works out what it would do.
    pub async fn prepare(&self, call: &ToolCall, context: ToolContext) -> Result<Action> {
        let grants = context.grants.clone();
        let preparing = (self.start)(&self.spec, call, context)?;
        // A model may give an argument that the tool lacks. To write without it could do the wrong
        // thing, so that is an error. A read goes ahead, and a remark says what was ignored.
        let may_ignore = self.risk == Risk::Read && self.reach != Reach::Accounts;
        let remark = self.spec.check_unknown(call, may_ignore)?;

        let mut action = preparing.await?;
        if let Some(check) = &self.check {
            check(&mut action, &grants)?;
        }
        action.work = add_remark(action.work, remark).boxed_local();
        Ok(action)
    }

    /// Whether its result says no more than "done". Any other result is data for the model.
    pub fn only_writes(&self) -> bool {
        self.risk == Risk::Write
    }
}

async fn add_remark(work: Pending<Output>, remark: String) -> Result<Output> {
    let mut output = work.await?;
    output.add(Kind::Remark, &remark);
    Ok(output)
}
