//! What a chat's conversation may do. The owner in person has what the terminal has. A guest and a
//! job can reach only what is listed here, so a new kind of tool goes to neither.

use crate::permissions::Grants;
use crate::store::Person;
use crate::tool::Reach;

/// A guest has no shell, since any command can read the owner's files.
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

/// A job can't make jobs, since those could multiply unseen.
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

/// A guest inherits `--tools`, `--allow` and `--allow-host`, but not `--yes`. Guests answer their
/// own questions.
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

/// A job keeps the grants of whoever made it, the owner's `--yes` included, but reaches less.
pub fn for_job(mut grants: Grants) -> Grants {
    grants.reach.retain(|reach| FOR_A_JOB.contains(reach));
    grants.is_job = true;
    grants
}
