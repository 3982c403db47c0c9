//! What a chat's conversation may do. In their own chats, the owner has the same grants as at the
//! terminal. A guest and a job can reach only what is listed here, so neither gets a new kind of
//! tool by accident.

use crate::grants::{Grants, Reach};
use crate::job_grant::JobGrant;
use crate::store::Person;

/// What a guest's tools may reach. A guest has no shell, since any command can read the owner's
/// files.
const FOR_A_GUEST: &[Reach] = &[
    Reach::Nothing,
    Reach::Workspace,
    Reach::Network,
    Reach::SearchMemory,
    Reach::SaveNotes,
    Reach::Control,
    Reach::Schedule,
    Reach::Groups,
];

/// The most that a job's tools may reach. A job can't make jobs, because their number could then
/// grow while nobody is watching.
const FOR_A_JOB: &[Reach] = &[
    Reach::Nothing,
    Reach::Workspace,
    Reach::Network,
    Reach::SearchMemory,
    Reach::SaveNotes,
    Reach::Control,
    Reach::Groups,
    Reach::Shell,
    Reach::Accounts,
];

/// Makes a guest's grants from the owner's. A guest inherits `--tools`, `--allow` and
/// `--allow-host`, but not `--yes`, so guests answer their own questions.
pub fn for_guest(owner_grants: Grants) -> Grants {
    Grants {
        person: Person::Guest,
        reach: FOR_A_GUEST.to_vec(),
        tools: owner_grants.tools,
        allowed: owner_grants.allowed,
        addresses: owner_grants.addresses,
        ..Grants::default()
    }
}

/// Makes a job's grants from those of its chat. The job keeps them all, including the owner's
/// `--yes`, but loses any reach that is not in `FOR_A_JOB`. `its_own` is what the user
/// has granted to this job alone.
pub fn for_job(mut grants: Grants, its_own: JobGrant) -> Grants {
    grants.reach.retain(|reach| FOR_A_JOB.contains(reach));
    grants.is_job = true;
    grants.job_grant = its_own;
    grants
}
