//! A command is not run by a shell, so nothing splits it into words or fills in `$NAME`.

use serde_json::Value;

use crate::document::{Edit, Field};
use crate::finding::Fix;
use crate::rules::Check;
use crate::workload::{PodSet, added_variables};

rules! {
    /// A container's command is a list of words, and no shell reads it. So its first entry is only the program, and a
    /// variable is written as $(NAME).
    CONTAINER_COMMAND: "container/command", Warn, needs Nothing, in Container {
        fails: "command: [python train.py]",
        at: "command[0]",
        passes: "command: [python, train.py]",
    }
}

const SHELLS: [&str; 6] = ["sh", "bash", "ash", "dash", "zsh", "ksh"];
/// How the names of programs begin that take their arguments as they are.
const LITERAL_PROGRAMS: [&str; 5] = ["python", "torchrun", "accelerate", "deepspeed", "vllm"];
const SHELL_SYNTAX: [char; 14] = ['$', '~', '{', '?', '[', '&', '|', ';', '<', '>', '*', '`', '\n', '#'];
const SHELL_WORDS: [&str; 8] = ["source", ".", "exec", "cd", "export", "set", "ulimit", "eval"];
/// The references in one word that are looked up.
const MAX_REFERENCES: usize = 8;

pub fn check(check: Check<'_>, container: Field<'_>, set: PodSet<'_>) {
    if set.workload.kind.joins_command(set, container) {
        return;
    }
    let (check, command) = (check.under(&CONTAINER_COMMAND), container.get("command"));
    let program = command.items().next();
    if let Some(program) = program.filter(|program| is_a_command_line(program.text())) {
        return one_word(check, command, program);
    }
    let words = command.items().chain(container.get("args").items());
    let mut with_a_dollar = words.clone().filter(|word| word.text().contains('$')).take(MAX_REFERENCES).peekable();
    let runs_code = |word: Field<'_>| word.text() == "-c" || SHELLS.contains(&base_name(word.text()));
    if with_a_dollar.peek().is_none() || words.clone().any(runs_code) {
        return;
    }
    let is_literal = program
        .is_some_and(|program| LITERAL_PROGRAMS.iter().any(|start| base_name(program.text()).starts_with(start)));
    let check = if is_literal { check } else { check.note("unless the program or the image's entrypoint replaces it") };
    for word in with_a_dollar {
        if let Some(rewritten) = with_kubernetes_references(word.text(), |name| is_set(name, container, set)) {
            let fix = || Fix::advice("write it as $(NAME)");
            let edit = is_literal.then(|| Edit::set(word, rewritten));
            check.fail_and_offer(
                word,
                "has a $NAME that will not be replaced, because no shell runs the command",
                || fix().with_safe_edits(edit),
            );
        }
    }
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// A path may have a space in a folder's name, and a template's placeholder in its braces.
fn is_a_command_line(text: &str) -> bool {
    let Some((first, rest)) = text.trim().split_once(char::is_whitespace) else { return false };
    let may_be_one_path =
        first.starts_with('/') && rest.contains('/') && !rest.starts_with(['/', '-', '.']) && !rest.contains(" -");
    (!may_be_one_path || LITERAL_PROGRAMS.iter().chain(&SHELLS).any(|start| base_name(first).starts_with(start)))
        && !first.contains("{{")
}

fn one_word(check: Check<'_>, command: Field<'_>, program: Field<'_>) {
    let fix = || {
        let is_a_program = |first: &String| !first.contains('=') && !SHELL_WORDS.contains(&first.as_str());
        let needs_no_shell = |words: &Vec<String>| {
            !program.text().trim().contains(SHELL_SYNTAX) && words.first().is_some_and(is_a_program)
        };
        let Some(words) = shlex::split(program.text()).filter(needs_no_shell) else {
            return Fix::advice("put \"sh\" and \"-c\" before it in the list");
        };
        let words: Vec<Value> =
            words.into_iter().map(Value::from).chain(command.items().skip(1).map(Field::to_json)).collect();
        Fix::advice("make each word an entry of the list").with_safe_edits([Edit::set(command, words)])
    };
    check.fail_and_offer(program, "is a whole command line, and Kubernetes looks for a program with that name", fix);
}

fn is_set(name: &str, container: Field<'_>, set: PodSet<'_>) -> bool {
    container.get("env").each("name").any(|own| own.text() == name) || added_variables::is_added(name, set)
}

/// Rewrites `$NAME` and `${NAME}` for the variables that are set. `None` if the text has none.
fn with_kubernetes_references(text: &str, is_set: impl Fn(&str) -> bool) -> Option<String> {
    let mut parts = text.splitn(MAX_REFERENCES, '$');
    let mut rewritten = parts.next()?.to_owned();
    for part in parts {
        let end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len());
        let (name, rest) = part.strip_prefix('{').and_then(|inner| inner.split_once('}')).unwrap_or(part.split_at(end));
        let is_escaped = rewritten.ends_with('$');
        rewritten += &if !name.is_empty() && !is_escaped && is_set(name) {
            format!("$({name}){rest}")
        } else {
            format!("${part}")
        };
    }
    (rewritten != text).then_some(rewritten)
}
