//! A text file in blocks of whole lines.

use crate::header::{Header, open, records};
use crate::{MAX_COLUMNS, MAX_LINE_BYTES};
use nilm_core::{Error, Result};
use std::io::Read;
use std::path::Path;

const BLOCKS_PER_ROUND: usize = 16;

/// Whole lines of a file, and the number of lines before them.
pub(crate) struct Block {
    pub text: Vec<u8>,
    pub lines_before: usize,
    pub is_last: bool,
}

/// The text after a file's header, cut at line ends.
pub(crate) struct Blocks<'a> {
    path: &'a Path,
    text: Box<dyn Read + Send>,
    partial_line: Vec<u8>,
    lines: usize,
}

impl<'a> Blocks<'a> {
    pub fn new(path: &'a Path, header: &Header) -> Result<Self> {
        let mut text = open(path)?;
        text.read_exact(&mut vec![0; header.offset]).map_err(|cause| Error::io(path, cause))?;
        Ok(Self { path, text, partial_line: vec![], lines: header.lines })
    }

    /// As many blocks as are parsed side by side.
    pub fn round(&mut self) -> Result<Vec<Block>> {
        std::iter::from_fn(|| self.next().transpose()).take(BLOCKS_PER_ROUND).collect()
    }

    fn next(&mut self) -> Result<Option<Block>> {
        let mut text = Vec::with_capacity(MAX_LINE_BYTES);
        text.append(&mut self.partial_line);
        let room = (MAX_LINE_BYTES - text.len()) as u64;
        self.text.by_ref().take(room).read_to_end(&mut text).map_err(|cause| Error::io(self.path, cause))?;
        let is_last = text.len() < MAX_LINE_BYTES;
        if !is_last {
            let too_long = || {
                Error::parse(
                    format!("{}, line {}", self.path.display(), self.lines + 1),
                    format!("is longer than {MAX_LINE_BYTES} bytes"),
                )
            };
            let end =
                text.iter().rposition(|&byte| byte == b'\n').or_else(|| text.iter().rposition(|&byte| byte == b'\r'));
            self.partial_line = text.split_off(end.ok_or_else(too_long)? + 1);
        }
        let lines_before = self.lines;
        self.lines += memchr::memchr_iter(b'\n', &text).count();
        Ok((!text.is_empty()).then_some(Block { text, lines_before, is_last }))
    }
}

/// The distinct texts in one column, in order of appearance.
pub(crate) fn distinct(path: &Path, header: &Header, place: usize) -> Result<Vec<String>> {
    let (mut blocks, mut found) = (Blocks::new(path, header)?, Vec::<String>::new());
    while let Some(block) = blocks.next()? {
        for record in records(&block.text, header.separator)
            .byte_records()
            .flatten()
            .filter(|record| record.len() >= header.names.len())
        {
            let text = String::from_utf8_lossy(record[place].trim_ascii());
            if !text.is_empty()
                && !header.names[place].matches(&text)
                && !found.iter().rev().any(|earlier| *earlier == text)
            {
                found.push(text.into_owned());
            }
            if found.len() > MAX_COLUMNS {
                return Err(Error::parse(path.display(), format!("it has more than {} entities", MAX_COLUMNS)));
            }
        }
    }
    Ok(found)
}
