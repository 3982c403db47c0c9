//! Where secrets are kept, so that tools can stay away from them.
//!
//! * [`protected`]: the verdict on a file. It rests on the next five.
//! * [`search`]: the walk that finds a workspace's secrets, and how long its result holds.
//! * [`restricted`]: the paths that the user's rules name.
//! * [`own_files`]: the agent's own files.
//! * [`secret_places`], [`git_settings`]: the files in which people keep secrets.
//! * [`paths`]: which file a name stands for.
//! * [`open`]: opening a file so that it can't turn out to be another.
//! * [`dotenv`], [`variables`], [`hidden_values`]: variables, which of them are secret, and hiding those.

pub mod dotenv;
pub mod git_settings;
pub mod hidden_values;
pub mod open;
pub mod own_files;
pub mod paths;
pub mod protected;
pub mod restricted;
pub mod search;
pub mod secret_places;
pub mod variables;

pub use dotenv::own_variables;
