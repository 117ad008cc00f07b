//! What is sent to the editor.

use serde_json::{Value, json};
use std::io::Write;

/// What a reply must repeat of its request.
#[derive(Clone, Default)]
pub struct Ticket {
    pub seq: i64,
    pub command: String,
}

#[derive(Default)]
pub struct Client {
    sent: i64,
    pub lines_start_at_0: bool,
    pub columns_start_at_0: bool,
    pub takes_invalidated: bool,
    /// Whether it has stopped listening.
    pub has_gone: bool,
}

impl Client {
    pub fn reply(&mut self, ticket: Ticket, outcome: Result<Value, String>) {
        let Ticket { seq, command } = ticket;
        let mut message =
            json!({"type": "response", "request_seq": seq, "command": command, "success": outcome.is_ok()});
        match outcome {
            Ok(body) => message["body"] = body,
            // Not as `error.format`, in which clients would take braces in the user's text for placeholders.
            Err(text) => (message["message"], message["body"]) = (text.into(), json!({})),
        }
        self.send(message);
    }

    pub fn event(&mut self, event: &str, body: Value) {
        if event != "invalidated" || self.takes_invalidated {
            self.send(json!({"type": "event", "event": event, "body": body}));
        }
    }

    pub fn output(&mut self, category: &str, text: &str) {
        if !text.is_empty() {
            self.event("output", json!({"category": category, "output": text}));
        }
    }

    /// Counts lines and columns as the client does.
    fn renumber(&self, value: &mut Value) {
        for (name, starts_at_0) in [("line", self.lines_start_at_0), ("column", self.columns_start_at_0)] {
            if let Some(number) = value.get_mut(name).filter(|number| starts_at_0 && number.is_u64()) {
                *number = number.as_u64().map(|number| number.saturating_sub(1)).into();
            }
        }
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.renumber(item)),
            Value::Object(members) => members.values_mut().for_each(|member| self.renumber(member)),
            _ => {}
        }
    }

    fn send(&mut self, mut message: Value) {
        self.sent += 1;
        message["seq"] = self.sent.into();
        self.renumber(&mut message);
        let (text, mut out) = (message.to_string(), std::io::stdout().lock());
        self.has_gone |=
            write!(out, "Content-Length: {}\r\n\r\n{text}", text.len()).and_then(|()| out.flush()).is_err();
    }
}
