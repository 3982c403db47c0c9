fn download(notify: impl Fn(&str)) {
    notify("started");
    notify("finished");
}

fn prepare(path: String) -> impl FnOnce() -> String {
    move || format!("wrote {path}")
}

pub fn main() {
    let name = String::from("notes.txt");
    download(|notice| println!("{name}: {notice}"));

    let mut calls = 0;
    let mut count = || calls += 1;
    count();
    count();
    println!("{calls} calls");

    let effect = prepare(name);
    println!("nothing is written yet");
    println!("{}", effect());
}
