use std::time::Duration;

async fn ask(question: &str) -> String {
    println!("asking: {question}");
    tokio::time::sleep(Duration::from_millis(10)).await;
    format!("an answer to {question}")
}

async fn perform(effect: impl AsyncFnOnce() -> String) {
    println!("{}", effect().await);
}

#[tokio::main(flavor = "current_thread")]
pub async fn main() {
    let future = ask("Why?");
    println!("nothing has been asked yet");
    let answer = future.await;
    println!("{}", answer.to_uppercase());

    let question = String::from("How?");
    perform(async move || ask(&question).await).await;
}
