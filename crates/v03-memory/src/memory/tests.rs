use super::cut::{Cut, cut, tokens};
use common::{Kind, Message, Role, ToolCall};
use proptest::prelude::*;
use serde_json::{Value, json};

/// Each shape is a number of calls (0 is an answer, 4 a user's message) and a length of text.
fn history(shapes: &[(usize, usize)]) -> Vec<Message> {
    let mut messages = vec![Message::user("start")];
    for (step, (calls, length)) in shapes.iter().enumerate() {
        let text = format!("{step} {}", "word 字 ".repeat(*length));
        let arguments = json!({"text": text}).to_string();
        let call = |number| ToolCall::new(&format!("c{step}-{number}"), "tool", &arguments);
        if *calls == 4 {
            messages.push(Message::user(text));
        } else {
            let calls: Vec<ToolCall> = (0..*calls).map(call).collect();
            messages.push(Message::assistant(&text, calls.clone()));
            messages.extend(calls.iter().map(|call| Message::tool(call, &text)));
        }
    }
    messages
}

/// With none of the repairs that the client makes on the way out.
fn on_the_wire(message: &Message) -> Value {
    let mut wire = json!({"role": message.role, "content": message.text()});
    let call = |call: &ToolCall| {
        let function = json!({"name": call.name, "arguments": call.arguments});
        json!({"id": call.id, "type": "function", "function": function})
    };
    match message.role {
        Role::Tool => wire["tool_call_id"] = json!(message.call_id),
        _ if !message.calls.is_empty() => {
            wire["tool_calls"] = message.calls.iter().map(call).collect()
        }
        _ => {}
    }
    wire
}

proptest! {
    #![proptest_config(testkit::seeded())]

    #[test]
    fn any_history_cut_to_any_room_makes_a_valid_request(
        shapes in prop::collection::vec((0..5usize, prop_oneof![0..5usize, 0..300usize]), 0..30),
        room in prop_oneof![0..200usize, 0..20_000usize],
    ) {
        let messages = history(&shapes);
        let request = messages.iter().rfind(|it| it.role == Role::User).unwrap();
        let Cut { head, middle, tail } = cut(&messages, Some(request), room);
        prop_assert_eq!(head.len() + middle.len() + tail.len(), messages.len());
        prop_assert!(tokens(&head) + tokens(&tail) <= room + request.estimate_tokens());

        let view = [head, vec![Message::of_kind(Kind::Summary, "The gist")], tail].concat();
        prop_assert!(view.contains(request));
        let body = json!({"model": "m", "messages": view.iter().map(on_the_wire).collect::<Value>()});
        prop_assert_eq!(testkit::check_request(&body), Ok(()));
    }
}

#[test]
fn with_room_to_spare_the_first_3_and_last_20_stay() {
    let messages = history(&[(0, 1), (4, 1)].repeat(20));
    let Cut { head, tail, .. } = cut(&messages, None, 100_000);
    assert_eq!((&head[..], &tail[..]), (&messages[..3], &messages[21..]));
}
