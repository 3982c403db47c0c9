use std::time::Duration;
use tokio::time::sleep;

async fn fetch(page: &str, milliseconds: u64) -> String {
    println!("fetching {page}");
    sleep(Duration::from_millis(milliseconds)).await;
    format!("page {page}")
}

#[tokio::main(flavor = "current_thread")]
pub async fn main() {
    let (a, b) = tokio::join!(fetch("a", 20), fetch("b", 10));
    println!("got {a} and {b}");

    let work = async {
        let page = fetch("c", 3_600_000).await;
        println!("this line is never reached");
        page
    };
    tokio::select! {
        biased;
        page = work => println!("got {page}"),
        () = sleep(Duration::from_millis(10)) => println!("out of time"),
    }
}
