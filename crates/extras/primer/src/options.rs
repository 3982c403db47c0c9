fn describe(folder: Option<String>, timeout: Option<u64>) {
    let name = folder.as_deref().unwrap_or("here");
    let length = folder.as_ref().map_or(0, |folder| folder.len());
    let seconds = timeout.filter(|seconds| *seconds > 0).unwrap_or(120);
    let pace = if timeout.is_some_and(|seconds| seconds > 60) {
        "slow"
    } else {
        "usual"
    };
    println!("{name}, {length} letters, {seconds} s, {pace}");
}

pub fn main() {
    describe(Some("src".into()), Some(90));
    describe(None, Some(0));
    describe(None, None);
}
