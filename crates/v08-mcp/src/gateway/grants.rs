//! What a chat's conversation may do. The owner in person has what the terminal has. A guest and a job
//! start with nothing, and get only what is listed here.

use crate::permissions::Grants;
use crate::store::Person;
use crate::tool::Reach;

/// A guest has no shell, since any command can read the owner's files.
const FOR_A_GUEST: &[Reach] = &[
    Reach::Nothing,
    Reach::Workspace,
    Reach::Network,
    Reach::Memory,
    Reach::Notes,
    Reach::Control,
    Reach::Schedule,
    Reach::Groups,
];

/// A job can't make jobs, since those could multiply unseen.
const FOR_A_JOB: &[Reach] = &[
    Reach::Nothing,
    Reach::Workspace,
    Reach::Network,
    Reach::Memory,
    Reach::Notes,
    Reach::Control,
    Reach::Groups,
    Reach::Shell,
    Reach::Accounts,
];

/// The owner's flags can only narrow what a guest has. `--yes` speaks for the owner alone.
pub fn for_guest(owners: Grants) -> Grants {
    Grants {
        person: Person::Guest,
        reach: FOR_A_GUEST.to_vec(),
        tools: owners.tools,
        allowed: owners.allowed,
        addresses: owners.addresses,
        ..Grants::default()
    }
}

/// A job has no more than whoever made it.
pub fn for_job(mut creators: Grants) -> Grants {
    creators.reach.retain(|reach| FOR_A_JOB.contains(reach));
    creators.is_job = true;
    creators
}
