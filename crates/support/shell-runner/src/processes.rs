//! A command and everything that it starts, ended together.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use std::io;
use std::process::ExitStatus;
use tokio::process::Command;

pub struct Job {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    session: Option<unix::Session>,
}

impl Job {
    pub fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        // A session of its own has no terminal, so not even /dev/tty can steal a keystroke.
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessSession);
        #[cfg(windows)]
        windows::prepare(&mut command)?;
        #[cfg(unix)]
        let watch = unix::Watch::begin();
        let child = command.spawn()?;
        Ok(Self {
            #[cfg(unix)]
            session: child.id().map(|leader| watch.over(leader)),
            child,
        })
    }

    /// A kill gives us no chance to end a job. On Windows the system does that for us.
    pub fn end_if_we_are_killed(&mut self) -> io::Result<()> {
        #[cfg(unix)]
        if let Some(session) = &mut self.session {
            session.start_watchdog()?;
        }
        Ok(())
    }

    /// Waits for the shell alone, not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }
}

/// For a program that runs on, and is talked to.
impl Job {
    pub fn child(&mut self) -> &mut dyn ChildWrapper {
        self.child.as_mut()
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        self.child.inner_mut().try_wait().ok().flatten()
    }
}

#[cfg(windows)]
impl Drop for Job {
    fn drop(&mut self) {
        _ = self.child.start_kill();
    }
}
