//! How a check has ended.

pub enum Verdict {
    Passed,
    /// Each of these says why.
    NotCompiled(String),
    Hung(String),
    Failed(String),
}

impl Verdict {
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Verdict::Passed => ("passed", ""),
            Verdict::NotCompiled(why) => ("does not compile", why),
            Verdict::Hung(why) => ("hangs", why),
            Verdict::Failed(why) => ("does not pass", why),
        }
    }
}

impl std::fmt::Display for Verdict {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}\n\n{}", self.parts().0, self.parts().1.trim_end())
    }
}
