//! On Unix, a command leads a session, and to end it is to kill the members of that.

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::{Duration, Instant};

/// Kills the session that it names when it is dropped, or when this program is told to end.
pub struct Session {
    leader: i32,
    started: Instant,
    watchdog: Option<Child>,
}

/// The watchdog reads from a pipe to which we never write, so it wakes when we are gone. It then
/// ends session `$1` and its descendants, as `kill` below does, or with no `ps` just the group.
const WATCHDOG: &str = r#"
    read -r _
    members=$(ps -A -o pid= -o ppid= -o sess= | awk -v leader="$1" '
        { parent[$1] = $2; session[$1] = $3 }
        END { for (id in parent) for (up = id; up in session && up > 1; up = parent[up])
            if (session[up] == leader) { print id; break } }')
    kill -s KILL -- "-$1" $members"#;

impl Session {
    pub fn start_watchdog(&mut self) -> std::io::Result<()> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG, "watchdog", &self.leader.to_string()]);
        shell
            .env_clear()
            .env("PATH", "/usr/bin:/bin")
            .current_dir("/");
        shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // In a group of its own, it outlives a signal that is sent to all of ours.
        self.watchdog = Some(shell.process_group(0).spawn()?);
        Ok(())
    }
}

/// In less time than this, the system can't have used up all the ids for processes.
const A_MOMENT: Duration = Duration::from_millis(200);

fn running() -> MutexGuard<'static, Vec<i32>> {
    static RUNNING: Mutex<Vec<i32>> = Mutex::new(Vec::new());
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every command. No other can start while the result is held.
fn kill_all() -> Watch {
    let sessions = running();
    sessions.iter().for_each(|leader| kill(*leader, 0));
    Watch(sessions)
}

/// Held while a command starts. A signal in that moment waits for it, and so can't miss it.
pub struct Watch(MutexGuard<'static, Vec<i32>>);

impl Watch {
    pub fn begin() -> Self {
        static CLEANUP: Once = Once::new();
        CLEANUP.call_once(|| signals::before_exit(|| Box::new(kill_all())));
        signals::listen();
        Self(running())
    }

    pub fn over(mut self, leader: u32) -> Session {
        self.0.push(leader as i32);
        Session {
            leader: leader as i32,
            started: Instant::now(),
            watchdog: None,
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Ids rise until they start again from the bottom. Until then, no older process is ours.
        let have_only_risen = self.started.elapsed() < A_MOMENT && newest_id() >= Some(self.leader);
        kill(self.leader, if have_only_risen { self.leader } else { 0 });
        running().retain(|leader| *leader != self.leader);
        if let Some(mut watchdog) = self.watchdog.take() {
            _ = watchdog.kill();
            _ = watchdog.wait();
        }
    }
}

fn newest_id() -> Option<i32> {
    std::fs::read_to_string("/proc/loadavg")
        .ok()?
        .split_whitespace()
        .last()?
        .parse()
        .ok()
}

/// No member of the session has an id below `lowest`.
fn kill(leader: i32, lowest: i32) {
    let members = members(leader, lowest);
    _ = Pid::from_raw(leader).map(|group| kill_process_group(group, Signal::KILL));
    for member in members.into_iter().filter_map(Pid::from_raw) {
        _ = kill_process(member, Signal::KILL);
    }
}

/// `timeout`, `setsid` and job control leave the process group. Where there is a /proc, they
/// are still found: as members of the session, or as their descendants.
fn members(leader: i32, lowest: i32) -> Vec<i32> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes: Vec<[i32; 3]> = entries
        .filter_map(|entry| {
            let id = entry
                .file_name()
                .to_str()?
                .parse()
                .ok()
                .filter(|id| *id >= lowest)?;
            let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
            Some([
                id,
                fields.get(1)?.parse().ok()?,
                fields.get(3)?.parse().ok()?,
            ])
        })
        .collect();
    let mut members = Vec::new();
    while let Some([id, ..]) = processes.iter().find(|[id, parent, session]| {
        !members.contains(id) && (*session == leader || members.contains(parent))
    }) {
        members.push(*id);
    }
    members
}
