//! What a page links to or quotes is there.

use std::fs;
use std::path::Path;

use super::{blocks, pages};

fn anchors(page: &Path) -> Vec<String> {
    let slug = |heading: &str| {
        heading.trim().to_lowercase().replace(' ', "-").replace(|c: char| !c.is_alphanumeric() && c != '-', "")
    };
    let text = fs::read_to_string(page).unwrap();
    text.lines().filter(|line| line.starts_with('#')).map(|line| slug(line.trim_start_matches('#'))).collect()
}

#[test]
fn every_link_leads_somewhere() {
    for (page, text) in pages() {
        let prose: String = text.split("```").step_by(2).collect();
        for link in prose
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.starts_with("https:"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            assert!(target.exists(), "{}: {link}", page.display());
            assert!(
                anchor.is_empty() || anchors(&target).iter().any(|found| found == anchor),
                "{}: {link}",
                page.display()
            );
        }
    }
}

/// An excerpt follows `<!-- from: FILE -->`. It may skip lines with `// …`.
#[test]
fn every_excerpt_in_a_lesson_is_the_current_code() {
    let flatten = |code: &str| code.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    for (page, text) in
        pages().into_iter().filter(|(page, _)| page.starts_with("docs/chapters") || page.ends_with("your-own-game.md"))
    {
        let excerpts = blocks(&text, "rust");
        assert!(!excerpts.is_empty(), "{}", page.display());
        for (before, excerpt) in excerpts {
            let file = before.trim_end().strip_suffix(" -->").and_then(|text| text.rsplit_once("<!-- from: "));
            let source = flatten(&fs::read_to_string(file.expect("an excerpt names its file").1).unwrap());
            flatten(excerpt).split("// …").fold(source.as_str(), |rest, part| {
                rest.split_once(part.trim()).unwrap_or_else(|| panic!("{} is out of date:\n{part}", page.display())).1
            });
        }
    }
}
