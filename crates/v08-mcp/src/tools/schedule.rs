//! The tool that schedules a job. The job will run when nobody is watching, so making one counts as
//! a write.

use super::send::{self, Destinations};
use super::time::local_zone;
use crate::addresses::Addresses;
use crate::grants::Grants;
use crate::job_grant::JobGrant;
use crate::store::jobs::Job;
use crate::tool::{Action, Risk, Tool, ToolContext};
use anyhow::{Result, ensure};
use scheduling::next_run;
use schemars::JsonSchema;
use serde::Deserialize;
use web_client::{Web, addresses_in};

/// How many jobs the owner may have, and how many each other chat may have.
const MAX_JOBS: usize = 20;
const MAX_PROMPT_CHARS: usize = 4000;
/// This is shown for a job that is made at a terminal, because only a gateway runs jobs.
const NEEDS_GATEWAY: &str = "\nIt needs a running gateway: start one with --serve.";

pub fn new(destinations: Destinations) -> Tool {
    let has_groups = !destinations.is_empty();
    let function = move |args, context| schedule_task(args, context, destinations.clone());
    let mut tool = Tool::new("schedule_task", Risk::Write, function);
    // With no group to send to, these two would only cost tokens.
    if !has_groups {
        tool.spec.remove_parameter("may_send_to");
        tool.spec.remove_parameter("may_send_files");
    }
    tool
}

/// Give yourself a task to do later or repeatedly. Use it when a request names a time.
#[derive(Deserialize, JsonSchema)]
struct ScheduleTask {
    /// A delay (a number and s, m or h), a local YYYY-MM-DD HH:MM, or five cron fields
    when: String,
    /// The user's whole request, less the time. It must be clear without this conversation
    prompt: String,
    /// Files it must write, e.g. reports/*
    may_write: Option<Vec<String>>,
    /// The groups that it must post to
    may_send_to: Option<Vec<String>>,
    /// The files that it must send to them
    may_send_files: Option<Vec<String>>,
}

/// Checks the prompt, works out when the job will first run, and prepares the action that stores
/// the job.
async fn schedule_task(
    args: ScheduleTask,
    context: ToolContext,
    destinations: Destinations,
) -> Result<Action> {
    let store = context.session.store.clone();
    let length = args.prompt.trim().chars().count();
    ensure!(
        (1..=MAX_PROMPT_CHARS).contains(&length),
        "give 1 to {MAX_PROMPT_CHARS} characters."
    );
    let has_room = store.run(|store| store.jobs()).await?.len() < MAX_JOBS;
    ensure!(
        has_room,
        "{MAX_JOBS} jobs is the limit. The user can /cancel one."
    );

    let grant = JobGrant::new(
        &args.may_write.unwrap_or_default(),
        &args.may_send_to.unwrap_or_default(),
        &args.may_send_files.unwrap_or_default(),
    )?;
    check_rights(&grant, &context.grants, &destinations)?;

    let now = jiff::Timestamp::now().to_zoned_datetime(local_zone()?);
    let next = next_run(&args.when, &now)?;
    // A date's time has a colon, which may be a full-width Chinese one. A delay has no colon.
    let is_delay = next.repeats.is_none() && !args.when.contains([':', '：']);
    let wait = next.at.timestamp().as_millisecond() - now.timestamp().as_millisecond();
    let job = Job {
        // The database chooses the real id when the job is stored.
        id: 0,
        due: next.at.timestamp(),
        cron: next.repeats.is_some().then_some(args.when),
        delay: is_delay.then_some(wait),
        prompt: args.prompt.trim().to_owned(),
        workspace: store.workspace.clone(),
        creator: context.frontend.creator(),
        grant,
        ..Job::default()
    };

    // Models often get cron fields wrong. The date of the next run makes that easy to notice.
    let repeats = next.repeats.unwrap_or("never".into());
    let caveat = if job.creator.is_none() {
        NEEDS_GATEWAY
    } else {
        ""
    };
    let mut terms = format!("Next run: {}\nRepeats: {repeats}{caveat}", job.next_run());
    let has_a_grant = !job.grant.is_empty();
    if has_a_grant {
        terms += &format!("\nWithout asking, this job may {}.", job.grant.describe());
    }
    let preview = format!("{terms}\nTask: {}", job.prompt);

    // When the job runs, the hosts in its prompt count as named by the user. So a person must
    // approve a new host. If `--yes` were enough, a web page could tell the model to schedule a job
    // that sends your files to that page's host.
    let names_a_new_host = !has_only_known_hosts(&job.prompt, &context.grants.addresses);

    let work = async move {
        let id = store.run(move |store| store.add_job(&job)).await?;
        Ok(format!("Scheduled as job {id}.\n{terms}"))
    };
    let mut action = Action::new(&preview, work);
    // A grant outlasts "always" and `--yes`, so neither can give one.
    action.needs_a_person = names_a_new_host || has_a_grant;
    Ok(action)
}

/// Fails if `grant` has anything that the job's creator could not approve in person.
fn check_rights(grant: &JobGrant, creators: &Grants, destinations: &Destinations) -> Result<()> {
    let may_write = creators.includes("write_file") || creators.includes("edit_file");
    ensure!(
        grant.may_write.is_empty() || may_write,
        "writing is switched off, so no job can be granted it."
    );
    for name in &grant.may_send_to {
        ensure!(
            creators.includes(send::NAME),
            "posting is switched off, so no job can be granted it."
        );
        let destination = send::find(name, destinations)?;
        if !grant.may_send_files.is_empty() {
            destination.check_takes_files()?;
        }
    }
    Ok(())
}

/// Whether `text` would add nothing to the record of `addresses`, if it were the user's words.
pub fn has_only_known_hosts(text: &str, addresses: &Addresses) -> bool {
    let mut hosts = Web::hosts_in(text);
    for address in addresses_in(text) {
        hosts.extend(Web::host_of(&address));
    }
    hosts.iter().all(|host| addresses.has_host(host))
}
