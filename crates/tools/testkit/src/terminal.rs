//! A binary in a pseudo-terminal, seen through a terminal emulator.

use crate::{Scene, wait_until};
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};
use std::io::{Read, Write};
use std::sync::{Arc, Mutex};

const ROWS: u16 = 100;
const COLUMNS: u16 = 120;
const WHERE_IS_THE_CURSOR: &[u8] = b"\x1b[6n";

/// Killed when dropped.
pub struct Terminal {
    level: usize,
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Arc<Mutex<Box<dyn Write + Send>>>,
    emulator: Arc<Mutex<vt100::Parser>>,
}

impl Scene {
    pub fn terminal(&self, args: &[&str]) -> Terminal {
        Terminal::start(self, args)
    }
}

impl Terminal {
    fn start(scene: &Scene, args: &[&str]) -> Self {
        let size = PtySize {
            rows: ROWS,
            cols: COLUMNS,
            ..PtySize::default()
        };
        let pty = portable_pty::native_pty_system().openpty(size).unwrap();
        let mut command = CommandBuilder::new(&scene.stage.binary);
        command.args(args);
        command.cwd(scene.path(""));
        command.env_clear();
        command.env("TERM", "xterm-256color");
        scene
            .env
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let terminal = Self {
            level: scene.stage.level,
            child: pty.slave.spawn_command(command).unwrap(),
            keyboard: Arc::new(pty.master.take_writer().unwrap().into()),
            emulator: Arc::new(vt100::Parser::new(cells(ROWS), cells(COLUMNS), 0).into()),
            master: pty.master,
        };
        let mut output = terminal.master.try_clone_reader().unwrap();
        let keyboard = terminal.keyboard.clone();
        let emulator = terminal.emulator.clone();
        std::thread::spawn(move || {
            let mut block = [0; 65536];
            let mut recent = [0; WHERE_IS_THE_CURSOR.len()];
            while let Ok(length @ 1..) = output.read(&mut block) {
                let mut emulator = emulator.lock().unwrap();
                for byte in &block[..length] {
                    emulator.process(&[*byte]);
                    recent = [recent[1], recent[2], recent[3], *byte];
                    if recent == WHERE_IS_THE_CURSOR {
                        let (row, column) = emulator.screen().cursor_position();
                        let report = format!("\x1b[{};{}R", row + 1, column + 1);
                        _ = keyboard.lock().unwrap().write_all(report.as_bytes());
                    }
                }
            }
        });
        terminal
    }

    pub fn send(&self, keys: &str) -> &Self {
        self.keyboard
            .lock()
            .unwrap()
            .write_all(keys.as_bytes())
            .unwrap();
        self
    }

    /// Waits for an empty prompt, then types a line.
    pub fn enter(&self, line: &str) -> &Self {
        self.answer(">", line)
    }

    /// Waits until the cursor stands after `question`, then types a line.
    pub fn answer(&self, question: &str, line: &str) -> &Self {
        self.wait_for_prompt(question);
        let asked = self.look(|screen| (screen.contents(), screen.cursor_position()));
        self.send(&format!("{line}\r"));
        self.wait("the line to be taken", |screen| {
            (screen.contents(), screen.cursor_position()) != asked
        })
    }

    /// Bracketed paste is on exactly while the program is reading keys.
    /// `{remember}` in `ending` stands for the choice that only stages with rules offer.
    pub fn wait_for_prompt(&self, ending: &str) -> &Self {
        let ending = &ending.replace(
            "{remember}",
            if self.level >= 9 { " [r]emember" } else { "" },
        );
        self.wait(ending, |screen| {
            let (row, column) = screen.cursor_position();
            screen.bracketed_paste()
                && screen
                    .contents_between(row, 0, row, column)
                    .trim_end()
                    .ends_with(ending)
        })
    }

    pub fn wait_for(&self, text: &str) -> &Self {
        self.wait(text, |screen| screen.contents().contains(text))
    }

    pub fn wait(&self, what: &str, done: impl Fn(&vt100::Screen) -> bool) -> &Self {
        wait_until(
            || format!("{what:?} on:\n{}", self.screen()),
            || self.look(&done),
        );
        self
    }

    pub fn look<T>(&self, at: impl Fn(&vt100::Screen) -> T) -> T {
        at(self.emulator.lock().unwrap().screen())
    }

    pub fn screen(&self) -> String {
        let contents = self.look(vt100::Screen::contents);
        contents
            .lines()
            .map(str::trim_end)
            .collect::<Vec<_>>()
            .join("\n")
    }

    pub fn resize(&self, columns: u16) {
        self.emulator
            .lock()
            .unwrap()
            .screen_mut()
            .set_size(cells(ROWS), cells(columns));
        self.master
            .resize(PtySize {
                rows: ROWS,
                cols: columns,
                ..PtySize::default()
            })
            .unwrap();
    }

    /// Sends a signal such as `INT`.
    pub fn signal(&self, name: &str) {
        crate::scene::send_signal(name, self.child.process_id().unwrap());
    }

    /// The terminal's settings, as `stty` would show them.
    #[cfg(unix)]
    pub fn settings(&self) -> String {
        format!(
            "{:?}",
            self.master
                .get_termios()
                .expect("a terminal's settings")
                .local_flags
        )
    }

    #[cfg(not(unix))]
    pub fn settings(&self) -> String {
        String::new()
    }

    pub fn exit_status(&mut self) -> u32 {
        wait_until(
            || "the agent to exit".into(),
            || self.child.try_wait().unwrap().is_some(),
        );
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

fn cells(count: u16) -> std::num::NonZeroU16 {
    count.try_into().expect("a terminal has at least one cell")
}
