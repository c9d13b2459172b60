//! The docs are true: links lead somewhere, excerpts are the real code, and commands run.

mod commands;
mod references;

use std::fs;
use std::path::PathBuf;

/// Every page, with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let folders = [".", "logs", "docs", "docs/chapters", "docs/wire", "workbook"];
    let files = folders.iter().flat_map(|folder| fs::read_dir(folder).unwrap()).map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// Each fenced block of this language, with the text just before it.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<(&'a str, &'a str)> {
    let parts: Vec<_> = page.split("```").collect();
    let fenced = parts.as_chunks::<2>().0.iter().map(|pair| (pair[0], pair[1].split_once('\n').unwrap()));
    fenced.filter(|(_, (tag, _))| *tag == language).map(|(before, (_, block))| (before, block)).collect()
}
