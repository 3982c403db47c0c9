pub fn main() {
    let roles = ["user", "assistant", "tool", "assistant", "tool", "tool"];

    let spoken = roles.iter().filter(|role| **role != "tool");
    let capitals: Vec<String> = spoken.map(|role| role.to_uppercase()).collect();
    println!("{}", capitals.join(", "));

    let letters: usize = roles.iter().map(|role| role.len()).sum();
    println!("{letters} letters");

    if let Some(at) = roles.iter().position(|role| *role == "tool") {
        println!("the first result is message {at}");
    }

    let results = roles
        .iter()
        .rev()
        .take_while(|role| **role == "tool")
        .count();
    println!("{results} results at the end");
}
