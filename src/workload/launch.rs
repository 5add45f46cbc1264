//! What a container's command and variables tell its launcher, as far as that is written out.
//!
//! A value that a script or another source computes is unknown. Nothing here outlives the request.

use std::borrow::Cow;

use super::model::PodSet;
use crate::document::{Edit, Field};

/// A longer script is not read.
const MAX_SCRIPT: usize = 64 << 10;
/// A command with more words is not read either. The longest script that is read can have this many.
const MAX_WORDS: usize = MAX_SCRIPT / 2;
/// A container that sets more is not one launcher's.
const MAX_ENTRIES: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    /// Of the rank that the others connect to.
    Address,
    Nodes,
    Processes,
    ProcessesPerNode,
    RendezvousId,
}

/// With dashes where some launchers have underscores.
const FLAGS: [(&str, Setting); 14] = [
    ("--rdzv-endpoint", Setting::Address),
    ("--master-addr", Setting::Address),
    ("--main-process-ip", Setting::Address),
    ("--coordinator-address", Setting::Address),
    ("--jax-coordinator-address", Setting::Address),
    ("--dist-init-addr", Setting::Address),
    ("--dist-url", Setting::Address),
    ("--init-method", Setting::Address),
    ("--data-parallel-address", Setting::Address),
    ("--nnodes", Setting::Nodes),
    ("--num-machines", Setting::Nodes),
    ("--num-processes", Setting::Processes),
    ("--nproc-per-node", Setting::ProcessesPerNode),
    ("--rdzv-id", Setting::RendezvousId),
];

const VARIABLES: [(&str, Setting); 12] = [
    ("MASTER_ADDR", Setting::Address),
    ("PET_MASTER_ADDR", Setting::Address),
    ("PET_RDZV_ENDPOINT", Setting::Address),
    ("RDZV_ENDPOINT", Setting::Address),
    ("COORDINATOR_ADDRESS", Setting::Address),
    ("JAX_COORDINATOR_ADDRESS", Setting::Address),
    ("MEGASCALE_COORDINATOR_ADDRESS", Setting::Address),
    ("PET_NNODES", Setting::Nodes),
    ("NNODES", Setting::Nodes),
    ("WORLD_SIZE", Setting::Processes),
    ("JAX_NUM_PROCESSES", Setting::Processes),
    ("PET_NPROC_PER_NODE", Setting::ProcessesPerNode),
];

/// A value as the user wrote it.
#[derive(Clone)]
pub struct Literal<'a> {
    pub at: Field<'a>,
    /// The flag or the variable that has it.
    pub name: String,
    /// Of an address, only the host.
    pub value: String,
    pub port: Option<i64>,
}

struct Entry<'a> {
    setting: Setting,
    is_a_flag: bool,
    /// `None` if it is computed.
    literal: Option<Literal<'a>>,
}

pub struct Launch<'a> {
    pub container: Field<'a>,
    /// Its processes may share a GPU, or use none.
    pub uses_gloo: bool,
    /// It runs torchrun, which takes its number of nodes from the operator's PET_NNODES.
    pub takes_the_operators_nodes: bool,
    entries: Vec<Entry<'a>>,
}

/// A word of the command, or of a script in it.
struct Word<'a> {
    at: Field<'a>,
    text: Cow<'a, str>,
}

impl<'a> Launch<'a> {
    pub fn read(set: PodSet<'a>, container: Field<'a>) -> Self {
        let words = words(container);
        let uses_gloo = words.iter().any(|word| word.text.ends_with("gloo"));
        let takes_the_operators_nodes = takes_the_operators_nodes(&words);
        let mut launch = Self { container, uses_gloo, takes_the_operators_nodes, entries: Vec::new() };
        // Only accelerate is known to mean all of a job's ranks by --num_processes.
        let is_accelerate = words.iter().any(|word| word.text == "accelerate");
        let is_the_operators = |name: &str| set.workload.kind.added_variable(name).is_some();
        // Each entry costs a search of all the words.
        for (position, word) in words.iter().enumerate() {
            if launch.entries.len() == MAX_ENTRIES {
                break;
            }
            let (name, attached) =
                word.text.split_once('=').map_or((&*word.text, None), |(name, value)| (name, Some(value)));
            if let Some(setting) = flag_setting(name).filter(|setting| *setting != Setting::Processes || is_accelerate)
            {
                let next = words.get(position + 1).map(|next| (next.at, &*next.text));
                let Some((at, value)) = attached.map(|value| (word.at, value)).or(next) else { continue };
                let literal = literal(setting, at, name, value).or_else(|| {
                    let variable = variable_named_by(setting, value).filter(|name| !is_the_operators(name))?;
                    let (at, value) = value_of(variable, container, &words)?;
                    literal(setting, at, variable, value)
                });
                launch.add(setting, true, literal);
            } else if let Some((setting, value)) = variable_setting(name).zip(attached) {
                launch.add(setting, false, literal(setting, word.at, name, value));
            }
        }
        let settings =
            container.get("env").items().filter_map(|entry| Some((entry, variable_setting(entry.get("name").text())?)));
        for (entry, setting) in settings.take(MAX_ENTRIES) {
            let (name, value) = (entry.get("name").text(), entry.get("value"));
            if !is_the_operators(name) && !is_assigned(name, &words) {
                launch.add(setting, false, literal(setting, value, name, value.text()));
            }
        }
        launch
    }

    fn add(&mut self, setting: Setting, is_a_flag: bool, literal: Option<Literal<'a>>) {
        self.entries.push(Entry { setting, is_a_flag, literal });
    }

    /// A flag comes before a variable.
    fn in_effect(&self, setting: Setting) -> impl Iterator<Item = &Entry<'a>> {
        let has_a_flag = self.entries.iter().any(|entry| entry.setting == setting && entry.is_a_flag);
        self.entries.iter().filter(move |entry| entry.setting == setting && entry.is_a_flag == has_a_flag)
    }

    pub fn literals(&self, setting: Setting) -> impl Iterator<Item = &Literal<'a>> {
        self.in_effect(setting).filter_map(|entry| entry.literal.as_ref())
    }

    pub fn has(&self, setting: Setting) -> bool {
        self.in_effect(setting).next().is_some()
    }

    /// The setting's value, if it has the same one wherever it is given.
    pub fn only(&self, setting: Setting) -> Option<&Literal<'a>> {
        let first = self.literals(setting).next()?;
        self.in_effect(setting)
            .all(|entry| entry.literal.as_ref().is_some_and(|it| it.value == first.value))
            .then_some(first)
    }
}

impl Literal<'_> {
    /// The least and the most. An elastic launcher takes `2:4`.
    pub fn range(&self) -> Option<(i64, i64)> {
        let (least, most) = self.value.split_once(':').unwrap_or((&self.value, &self.value));
        Some((least.parse().ok()?, most.parse().ok()?))
    }

    pub fn is_a_flag(&self) -> bool {
        self.name.starts_with("--")
    }

    /// Changes the host wherever its text names it, since a script may also wait for that name.
    pub fn with_host(&self, new: &str) -> Edit {
        let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '.');
        let mut text = String::new();
        for piece in self.at.text().split_inclusive(|c| !is_in_a_name(c)) {
            let name = piece.trim_end_matches(|c| !is_in_a_name(c));
            text += &if name == self.value { piece.replacen(name, new, 1) } else { piece.to_owned() };
        }
        Edit::set(self.at, text)
    }

    /// Changes only the value, in whatever text it is part of.
    pub fn replaced_by(&self, new: &str) -> Option<Edit> {
        let Some(text) = self.at.str() else { return Some(Edit::set(self.at, new.parse::<i64>().ok()?)) };
        let is_before_the_value = |rest: &str| rest.trim_start_matches(['=', ' ', '"', '\'']).starts_with(&self.value);
        let mut after_each_name: Vec<String> = text.split(&self.name).map(str::to_owned).collect();
        for rest in after_each_name.iter_mut().skip(1).filter(|rest| is_before_the_value(rest)) {
            *rest = rest.replacen(&self.value, new, 1);
        }
        let changed = after_each_name.join(&self.name);
        // The name may be in another field, as a variable's is.
        let changed = if changed == text { text.replacen(&self.value, new, 1) } else { changed };
        text.contains(&self.value).then(|| Edit::set(self.at, changed))
    }
}

/// A variable among torchrun's arguments may hold --nnodes.
fn takes_the_operators_nodes(words: &[Word<'_>]) -> bool {
    let is_torchrun = |word: &Word<'_>| word.text.ends_with("torchrun") || word.text == "torch.distributed.run";
    let may_set_nodes = |word: &Word<'_>| word.text.starts_with('$') || word.text.starts_with("--nnodes");
    let Some(start) = words.iter().position(is_torchrun) else { return false };
    !words.iter().skip(start).any(may_set_nodes) && !is_assigned("PET_NNODES", words)
}

fn flag_setting(word: &str) -> Option<Setting> {
    let is_it = |flag: &str| {
        flag.len() == word.len() && flag.bytes().zip(word.bytes()).all(|(a, b)| a == b || (a, b) == (b'-', b'_'))
    };
    FLAGS.iter().find(|(flag, _)| is_it(flag)).map(|(_, setting)| *setting)
}

fn variable_setting(name: &str) -> Option<Setting> {
    VARIABLES.iter().find(|(variable, _)| *variable == name).map(|(_, setting)| *setting)
}

fn words(container: Field<'_>) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    for at in container.get("command").items().chain(container.get("args").items()) {
        if words.len() >= MAX_WORDS {
            return vec![Word { at, text: "source".into() }];
        }
        let text = at.text();
        if !text.contains(char::is_whitespace) {
            words.push(Word { at, text: text.into() });
            continue;
        }
        // A script that cannot be split may set anything, as one that is sourced may.
        let script = shlex::split(text.get(..MAX_SCRIPT).map_or(text, |_| "source"))
            .unwrap_or_else(|| vec!["source".to_owned()]);
        let script = without_here_documents(script);
        words.extend(
            script
                .iter()
                .filter(|word| !word.is_empty())
                .map(|word| Word { at, text: word.trim_end_matches(';').to_owned().into() }),
        );
    }
    words
}

/// Where a variable gets its value: in the one assignment that a script has for it, or else in `env`.
fn value_of<'a, 'w>(name: &str, container: Field<'a>, words: &'w [Word<'a>]) -> Option<(Field<'a>, &'w str)> {
    if !is_assigned(name, words) {
        let entry = container.get("env").items().filter(|entry| entry.get("name").text() == name).last()?;
        return Some((entry.get("value"), entry.get("value").text()));
    }
    let mut assignments =
        words.iter().filter_map(|word| Some((word.at, word.text.strip_prefix(name)?.strip_prefix('=')?)));
    let is_alone = words.iter().all(|word| word.text != "source");
    assignments.next().filter(|_| is_alone && assignments.next().is_none())
}

/// The text of a here-document may never be run.
fn without_here_documents(script: Vec<String>) -> Vec<String> {
    let (mut kept, mut words) = (Vec::new(), script.into_iter());
    while let Some(word) = words.next() {
        let Some((_, marker)) = word.split_once("<<") else {
            kept.push(word);
            continue;
        };
        let marker = marker.trim_start_matches('-');
        let end = if marker.is_empty() { words.next().unwrap_or_default() } else { marker.to_owned() };
        words.find(|word| *word == end);
    }
    kept
}

fn is_assigned(name: &str, words: &[Word<'_>]) -> bool {
    words
        .iter()
        .any(|word| word.text == "source" || word.text.strip_prefix(name).is_some_and(|rest| rest.starts_with('=')))
}

/// The part of a value that matters, and the port of an address.
fn main_part(setting: Setting, value: &str) -> (&str, Option<i64>) {
    if setting != Setting::Address {
        return (value, None);
    }
    let address = value.strip_prefix("tcp://").unwrap_or(value);
    address.split_once(':').map_or((address, None), |(host, port)| (host, port.parse().ok()))
}

fn literal<'a>(setting: Setting, at: Field<'a>, name: &str, value: &str) -> Option<Literal<'a>> {
    let (value, port) = main_part(setting, value);
    let is_plain =
        !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte));
    is_plain.then(|| Literal { at, name: name.to_owned(), value: value.to_owned(), port })
}

/// For a value that is one variable and nothing else.
fn variable_named_by(setting: Setting, value: &str) -> Option<&str> {
    let reference = main_part(setting, value).0.strip_prefix('$')?;
    let enclosed = |open: char, close: char| reference.strip_prefix(open)?.strip_suffix(close);
    Some(enclosed('(', ')').or(enclosed('{', '}')).unwrap_or(reference))
}
