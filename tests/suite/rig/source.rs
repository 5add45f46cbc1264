//! The library's own source without comments and test code, for tests of how it is written.
//!
//! Imports come from the syntax tree. The rest is read as tokens, because the tree does not look inside macros.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::visit::Visit;
use syn::{Attribute, Item, ItemUse, UseTree, Visibility};

#[derive(Debug)]
pub struct Token {
    /// A word, `::`, `=>`, one other sign, or a string with its quotes.
    pub text: String,
    pub line: usize,
}

impl Token {
    /// What is between the quotes, if this is a string.
    pub fn string(&self) -> Option<&str> {
        self.text.strip_prefix('"')?.strip_suffix('"')
    }
}

pub struct Source {
    pub file: String,
    /// Such as `rules::pod`, in parts. Empty for the crate's root.
    pub module: Vec<String>,
    /// The names in its `mod NAME;` lines, in order.
    pub children: Vec<Token>,
    pub imports: Vec<Import>,
    pub tokens: Vec<Token>,
}

/// One name that a `use` brings in.
pub struct Import {
    pub name: String,
    pub path: WrittenPath,
    pub is_reexport: bool,
}

#[derive(Clone)]
pub struct WrittenPath {
    pub line: usize,
    pub parts: Vec<String>,
}

/// Every file. One that only a `#[cfg(test)]` line declares is left out.
pub fn library() -> Vec<Source> {
    let mut sources = Vec::new();
    let mut files = vec!["src/lib.rs".to_owned()];
    while let Some(file) = files.pop() {
        let source = Source::parse(&file, &super::read(&file));
        let folder: String = source.module.iter().map(|part| format!("{part}/")).collect();
        for child in &source.children {
            let flat = format!("src/{folder}{}.rs", child.text);
            files.push(if super::path(&flat).exists() { flat } else { format!("src/{folder}{}/mod.rs", child.text) });
        }
        sources.push(source);
    }
    sources
}

impl Source {
    pub fn parse(file: &str, code: &str) -> Self {
        let stem = file.trim_start_matches("src/").trim_end_matches(".rs");
        let module = stem.split('/').filter(|part| !matches!(*part, "lib" | "mod")).map(str::to_owned).collect();
        let mut source =
            Self { file: file.to_owned(), module, children: Vec::new(), imports: Vec::new(), tokens: Vec::new() };
        let syntax = syn::parse_file(code).unwrap_or_else(|error| panic!("{file}: {error}"));
        for item in syntax.items.iter().filter(|item| !is_for_tests(item)) {
            source.visit_item(item);
            match item {
                Item::Use(_) => {}
                Item::Mod(child) if child.content.is_none() => {
                    source
                        .children
                        .push(Token { text: child.ident.to_string(), line: child.ident.span().start().line });
                }
                _ => flatten(item.to_token_stream(), &mut source.tokens),
            }
        }
        source
    }

    /// The paths in its code and in its own imports. A lone name is one, and a field or a method is `.name`.
    pub fn paths(&self) -> Vec<WrittenPath> {
        let mut paths: Vec<WrittenPath> = Vec::new();
        let mut before = ["", ""];
        for token in &self.tokens {
            if is_name(&token.text) {
                match (before, paths.last_mut()) {
                    ([name, "::"], Some(path)) if is_name(name) => path.parts.push(token.text.clone()),
                    ([_, "." | "::"], _) => {
                        paths.push(WrittenPath { line: token.line, parts: vec![format!(".{}", token.text)] })
                    }
                    _ => paths.push(WrittenPath { line: token.line, parts: vec![token.text.clone()] }),
                }
            }
            before = [before[1], &token.text];
        }
        paths.extend(self.imports.iter().filter(|import| !import.is_reexport).map(|import| import.path.clone()));
        paths
    }

    fn add_imports(&mut self, tree: &UseTree, mut path: WrittenPath, is_reexport: bool) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.parts.push(step.ident.to_string());
                self.add_imports(&step.tree, path, is_reexport);
                return;
            }
            UseTree::Group(group) => {
                group.items.iter().for_each(|member| self.add_imports(member, path.clone(), is_reexport));
                return;
            }
            UseTree::Name(leaf) => (leaf.ident.to_string(), None),
            UseTree::Rename(leaf) => (leaf.ident.to_string(), Some(leaf.rename.to_string())),
            UseTree::Glob(_) => ("*".to_owned(), None),
        };
        if last != "self" {
            path.parts.push(last);
        }
        let name = name.unwrap_or_else(|| path.parts.last().unwrap().clone());
        self.imports.push(Import { name, path, is_reexport });
    }
}

impl Visit<'_> for Source {
    fn visit_item_use(&mut self, item: &ItemUse) {
        let path = WrittenPath { line: item.use_token.span.start().line, parts: Vec::new() };
        self.add_imports(&item.tree, path, !matches!(item.vis, Visibility::Inherited));
    }
}

fn is_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && !text.ends_with(['"', '#', '\''])
}

fn is_for_tests(item: &Item) -> bool {
    let leading_attributes = |input: ParseStream<'_>| {
        let attributes = Attribute::parse_outer(input)?;
        input.parse::<TokenStream>()?;
        Ok(attributes)
    };
    let attributes = leading_attributes.parse2(item.to_token_stream()).unwrap();
    attributes.iter().any(|attribute| attribute.meta.to_token_stream().to_string().replace(' ', "") == "cfg(test)")
}

fn flatten(stream: TokenStream, tokens: &mut Vec<Token>) {
    let mut joins_the_next = false;
    for tree in stream {
        let line = tree.span().start().line;
        match &tree {
            TokenTree::Group(group) => {
                let (open, close) = match group.delimiter() {
                    Delimiter::Brace => ("{", "}"),
                    Delimiter::Bracket => ("[", "]"),
                    Delimiter::Parenthesis | Delimiter::None => ("(", ")"),
                };
                tokens.push(Token { text: open.to_owned(), line });
                flatten(group.stream(), tokens);
                tokens.push(Token { text: close.to_owned(), line });
            }
            _ => {
                let text = tree.to_string();
                match tokens.last_mut() {
                    Some(last) if joins_the_next && matches!((&*last.text, &*text), (":", ":") | ("=", ">")) => {
                        last.text += &text;
                    }
                    _ => tokens.push(Token { text, line }),
                }
            }
        }
        joins_the_next = matches!(tree, TokenTree::Punct(sign) if sign.spacing() == Spacing::Joint);
    }
}

pub fn starts_with(tokens: &[Token], texts: &[&str]) -> bool {
    tokens.iter().take(texts.len()).map(|token| token.text.as_str()).eq(texts.iter().copied())
}

/// The tokens between the bracket that `tokens` starts with and its partner, each with its depth from 0.
pub fn inside(tokens: &[Token]) -> Vec<(usize, &Token)> {
    let (mut found, mut depth) = (Vec::new(), 0);
    for token in &tokens[1..] {
        if matches!(token.text.as_str(), ")" | "]" | "}") {
            if depth == 0 {
                break;
            }
            depth -= 1;
        }
        found.push((depth, token));
        if matches!(token.text.as_str(), "(" | "[" | "{") {
            depth += 1;
        }
    }
    found
}
