//! Tokens, and the escapes in strings.

use logos::Logos;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
#[logos(skip r"[ \t\r]+|;[^\n]*")]
pub enum Token<'a> {
    #[regex(r"[a-zA-Z_.$][-a-zA-Z0-9_.$]*")]
    Word(&'a str),
    #[regex(r#"%([-a-zA-Z0-9_.$]+|"[^"]*")"#, |lexer| unquoted(&lexer.slice()[1..]))]
    Local(&'a str),
    #[regex(r#"@([-a-zA-Z0-9_.$]+|"[^"]*")"#, |lexer| unquoted(&lexer.slice()[1..]))]
    Global(&'a str),
    /// What follows a `!`: a number, a name, or nothing if a brace or string comes next.
    #[regex(r"![-a-zA-Z0-9_.$]*", |lexer| &lexer.slice()[1..])]
    Meta(&'a str),
    /// An attribute group or a debug record.
    #[regex(r"#[a-z0-9_]+", |lexer| &lexer.slice()[1..])]
    Hash(&'a str),
    #[regex(r"-?[0-9]+(\.[0-9]*(e[-+]?[0-9]+)?)?")]
    #[regex(r"0x[A-Z]?[0-9A-F]+")]
    Number(&'a str),
    #[regex(r#""[^"]*""#, |lexer| unquoted(lexer.slice()))]
    Text(&'a str),
    #[regex(r"[=,:*|(){}\[\]<>\n]", |lexer| char::from(lexer.slice().as_bytes()[0]))]
    Mark(char),
    End,
}

fn unquoted(text: &str) -> &str {
    text.trim_matches('"')
}

/// The bytes of a string, in which LLVM writes `\\` and `\XX`.
pub fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.as_bytes());
        let code = escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.push(code.unwrap_or(b'\\'));
        rest = if code.is_some() { &escape[2..] } else { escape.strip_prefix('\\').unwrap_or(escape) };
    }
    bytes.extend(rest.as_bytes());
    bytes
}
