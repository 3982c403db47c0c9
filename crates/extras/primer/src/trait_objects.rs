trait Frontend {
    fn show(&self, text: &str);
}

struct Terminal;

impl Frontend for Terminal {
    fn show(&self, text: &str) {
        println!("> {text}");
    }
}

struct Page;

impl Frontend for Page {
    fn show(&self, text: &str) {
        println!("<p>{text}</p>");
    }
}

type Tool = dyn Fn(i32) -> i32;

pub fn main() {
    let frontends: Vec<Box<dyn Frontend>> = vec![Box::new(Terminal), Box::new(Page)];
    let tools: Vec<Box<Tool>> = vec![Box::new(|n| n + 1), Box::new(|n| n * 2)];
    for frontend in &frontends {
        for tool in &tools {
            frontend.show(&tool(21).to_string());
        }
    }
}
