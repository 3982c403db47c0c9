use serde::{Deserialize, Serialize};

#[derive(Default, Deserialize, Serialize)]
struct ReadFile {
    path: String,
    offset: Option<usize>,
    limit: Option<usize>,
}

pub fn main() {
    for text in [r#"{"path": "notes.txt", "limit": 5}"#, r#"{"limit": 5}"#] {
        match serde_json::from_str::<ReadFile>(text) {
            Ok(args) => println!("read {} from line {}", args.path, args.offset.unwrap_or(1)),
            Err(_) => println!("bad arguments"),
        }
    }

    let args = ReadFile {
        limit: Some(9),
        ..ReadFile::default()
    };
    println!("{}", serde_json::to_string(&args).unwrap_or_default());
}
