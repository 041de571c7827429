//! A text in blocks of whole lines.

use crate::input::Input;
use nilm_core::Result;
use std::io::Read;

/// The longest line that is read, in bytes.
pub const MAX_LINE_BYTES: usize = 1 << 20;

/// A remark in quotes may have this many line breaks.
const MAX_LINES_IN_CELL: usize = 50;

pub(crate) fn records(text: &[u8], separator: u8) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new().has_headers(false).flexible(true).delimiter(separator).from_reader(text)
}

/// Whole lines of a text, and the number of lines before them.
pub(crate) struct Block {
    pub text: Vec<u8>,
    pub lines: usize,
    pub lines_before: usize,
    pub is_last: bool,
    /// The last byte of each line: `\n`, unless the text has none.
    pub line_end: u8,
}

impl Block {
    pub fn lines_in(&self, bytes: std::ops::Range<usize>) -> usize {
        memchr::memchr_iter(self.line_end, &self.text[bytes]).count()
    }
}

pub(crate) struct Blocks<'a> {
    input: Input<'a>,
    text: Box<dyn Read + Send + 'a>,
    rest: Vec<u8>,
    lines: usize,
}

impl<'a> Blocks<'a> {
    /// The blocks after the first `bytes`, which hold `lines`.
    pub fn after(input: Input<'a>, bytes: usize, lines: usize) -> Result<Self> {
        let mut text = Box::new(input.text()?);
        text.read_exact(&mut vec![0; bytes]).map_err(|cause| input.io_error(cause))?;
        Ok(Self { input, text, rest: vec![], lines })
    }

    fn read(&mut self) -> Result<Option<Block>> {
        let mut text = Vec::with_capacity(MAX_LINE_BYTES);
        text.append(&mut self.rest);
        let room = (MAX_LINE_BYTES - text.len()) as u64;
        self.text.by_ref().take(room).read_to_end(&mut text).map_err(|cause| self.input.io_error(cause))?;
        let is_last = text.len() < MAX_LINE_BYTES;
        let line_end = if text.contains(&b'\n') { b'\n' } else { b'\r' };
        if !is_last {
            let too_long = || self.input.error_at(self.lines + 1, format!("is longer than {MAX_LINE_BYTES} bytes"));
            self.rest = text.split_off(end_of_last_row(&text, line_end).ok_or_else(too_long)? + 1);
        }
        let lines = memchr::memchr_iter(line_end, &text).count();
        let block = Block { text, lines, lines_before: self.lines, is_last, line_end };
        self.lines += lines;
        Ok((!block.text.is_empty()).then_some(block))
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

/// The last line end that is outside quotes, or else the very last.
fn end_of_last_row(text: &[u8], line_end: u8) -> Option<usize> {
    let mut ends = memchr::memrchr_iter(line_end, text).take(MAX_LINES_IN_CELL).peekable();
    let last = *ends.peek()?;
    Some(ends.find(|&end| memchr::memchr_iter(b'"', &text[..end]).count().is_multiple_of(2)).unwrap_or(last))
}
