//! Finds the expression that a compiler's column stands for, from the text of its line alone.
//!
//! Debug info gives one column: the operator of an assignment or of arithmetic, the name of a member or a function,
//! or the start of anything else.

use std::ops::Range;

const KEYWORDS: &[&str] = &["if", "else", "while", "for", "do", "switch", "return", "case"];
const OPERATOR_BYTES: &[u8] = b"+-*/%&|^<>=!~?";

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The names in a piece of code that may be variables: not members, nor words in comments.
pub fn identifiers(code: &str) -> impl Iterator<Item = &str> {
    let code = code.split("//").next().unwrap_or(code);
    let bytes = code.as_bytes();
    let starts = (0..bytes.len()).filter(move |&at| is_word(bytes[at]) && (at == 0 || !is_word(bytes[at - 1])));
    let starts =
        starts.filter(move |&at| !bytes[at].is_ascii_digit() && Line(bytes).member_operator_before(at).is_none());
    starts.map(move |at| &code[at..Line(bytes).skip(at, is_word)])
}

/// Without a column, gives the whole statement.
pub(crate) fn around(text: &str, column: Option<u32>) -> Range<usize> {
    let line = Line(text.as_bytes());
    let code = text.split("//").next().unwrap_or(text).trim_end().trim_end_matches([';', '{']).trim_end();
    let whole = code.len() - code.trim_start().len()..code.len();
    let Some(at) = column.and_then(|column| (column as usize).checked_sub(1)).filter(|&at| at < text.len()) else {
        return whole;
    };
    line.expression_at(at).filter(|span| !span.is_empty() && text.get(span.clone()).is_some()).unwrap_or(whole)
}

#[derive(Clone, Copy)]
struct Line<'a>(&'a [u8]);

impl Line<'_> {
    fn expression_at(self, at: usize) -> Option<Range<usize>> {
        if is_word(self.0[at]) {
            let start = self.skip_back(at, is_word);
            let end = self.skip(at, is_word);
            if self.is_keyword(start..end) {
                let open = self.skip(end, |byte| byte == b' ');
                return (self.0.get(open) == Some(&b'(')).then(|| open + 1..self.past_bracket(open).saturating_sub(1));
            }
            return Some(self.operand_start(end)..self.operand_end(start));
        }
        let operator = &self.0[at..self.skip(at, |byte| OPERATOR_BYTES.contains(&byte))];
        let left = self.skip_back(at, |byte| byte == b' ');
        let left = self.operand_start(left)..left;
        let is_comparison = matches!(operator, b"==" | b"!=" | b"<=" | b">=");
        match operator {
            _ if left.is_empty() => Some(at..self.operand_end(at)),
            [] if b"[.".contains(&self.0[at]) => Some(left.start..self.operand_end(left.start)),
            [] => Some(at..self.operand_end(at)),
            [b'+', b'+', ..] | [b'-', b'-', ..] => Some(left),
            [.., b'='] if !is_comparison => Some(self.skip_back(left.start, |byte| byte == b'*')..left.end),
            _ => Some(left.start..self.operand_end(at + operator.len())),
        }
    }

    fn is_keyword(self, word: Range<usize>) -> bool {
        KEYWORDS.iter().any(|keyword| keyword.as_bytes() == &self.0[word.clone()])
    }

    fn skip(self, from: usize, goes_on: impl Fn(u8) -> bool) -> usize {
        from + self.0[from..].iter().take_while(|&&byte| goes_on(byte)).count()
    }

    fn skip_back(self, from: usize, goes_on: impl Fn(u8) -> bool) -> usize {
        from - self.0[..from].iter().rev().take_while(|&&byte| goes_on(byte)).count()
    }

    fn member_operator_before(self, at: usize) -> Option<usize> {
        [&b"."[..], b"->"].iter().find(|operator| self.0[..at].ends_with(operator)).map(|operator| at - operator.len())
    }

    /// Just past the bracket that closes the one at `open`, or the end of the line.
    fn past_bracket(self, open: usize) -> usize {
        let mut depth = 0;
        let closes = |&at: &usize| {
            depth += i32::from(b"([".contains(&self.0[at])) - i32::from(b")]".contains(&self.0[at]));
            depth == 0
        };
        (open..self.0.len()).find(closes).map_or(self.0.len(), |at| at + 1)
    }

    fn opening_bracket(self, close: usize) -> usize {
        let mut depth = 0;
        let opens = |&at: &usize| {
            depth += i32::from(b")]".contains(&self.0[at])) - i32::from(b"([".contains(&self.0[at]));
            depth == 0
        };
        (0..=close).rev().find(opens).unwrap_or(close)
    }

    /// The end of an operand, with its prefix operators, casts, subscripts, calls and members.
    fn operand_end(self, start: usize) -> usize {
        let mut at = self.skip(start, |byte| b" *&+-!~".contains(&byte));
        loop {
            at = match self.0[at..] {
                [b'(' | b'[', ..] => self.past_bracket(at),
                [b'.', ..] => at + 1,
                [b'-', b'>', ..] => at + 2,
                [byte, ..] if is_word(byte) => self.skip(at, is_word),
                _ => return at,
            }
        }
    }

    /// The start of the operand that ends at `end`, or `end` if none does.
    fn operand_start(self, end: usize) -> usize {
        let mut at = end;
        loop {
            let earlier = match self.0[..at] {
                [.., b')' | b']'] => self.opening_bracket(at - 1),
                [.., byte] if is_word(byte) => self.skip_back(at, is_word),
                _ => self.member_operator_before(at).unwrap_or(at),
            };
            let word_end = if is_word(self.0.get(earlier).copied().unwrap_or(0)) {
                at
            } else {
                self.skip_back(earlier, |byte| byte == b' ')
            };
            // The condition of an `if` is no part of the statement after it.
            if earlier == at || self.is_keyword(self.skip_back(word_end, is_word)..word_end) {
                return at;
            }
            at = earlier;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_expression_is_found_from_its_column() {
        for (marked, expected) in [
            ("    y[i] += a * @x[i];", "x[i]"),
            ("    y[i + 1] @+= a * x[i];", "y[i + 1]"),
            ("    e[i].list[n++] @= d;", "e[i].list[n++]"),
            ("    if (a->@key > b->key) {", "a->key"),
            ("    w = @*(global float4 *)(s + i);", "*(global float4 *)(s + i)"),
            ("    if (n) @*out = 1;", "*out"),
            ("    *out @= 1;", "*out"),
            ("    m = sums[c] @/ sizes[c];", "sums[c] / sizes[c]"),
            ("    bins[c - 'a']@++;", "bins[c - 'a']"),
            ("    @if (found && n > 0)", "found && n > 0"),
            ("    return @image[é];", "image[é]"),
            ("    @barrier(CLK_LOCAL_MEM_FENCE); // wait", "barrier(CLK_LOCAL_MEM_FENCE)"),
        ] {
            let (line, column) = (marked.replace('@', ""), marked.find('@').unwrap() as u32 + 1);
            assert_eq!(&line[around(&line, Some(column))], expected);
        }
    }

    #[test]
    fn any_column_gives_a_valid_span() {
        let line = "\t)é] = ->. (( \"ü\" ++ if";
        (0..40).for_each(|column| assert!(line.get(around(line, Some(column))).is_some()));
    }

    #[test]
    fn members_and_comments_hold_no_variables() {
        assert_eq!(identifiers("a.x = p->y + 2u * n; // m").collect::<Vec<_>>(), ["a", "p", "n"]);
    }
}
