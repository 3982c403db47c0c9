struct Lock {
    name: String,
}

impl Lock {
    fn take(name: &str) -> Self {
        println!("locked {name}");
        Self { name: name.into() }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        println!("unlocked {}", self.name);
    }
}

fn delete(session: &str) {
    let _lock = Lock::take(session);
    if session == "b" {
        return;
    }
    println!("deleted {session}");
}

pub fn main() {
    delete("a");
    delete("b");
}
