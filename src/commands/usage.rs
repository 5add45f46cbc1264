//! Reading the arguments, and saying what is wrong with them.

use std::ffi::{OsStr, OsString};

use clap::builder::{FalseyValueParser, StyledStr, TypedValueParser};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, ArgAction, ArgMatches, Command, Error};

/// kubectl takes these before its command too.
const LEADING_FLAGS: [&str; 4] = ["-n", "--namespace", "--context", "--kubeconfig"];

/// Exits on bad usage, and after `--help`.
pub fn matches(cli: Command) -> ArgMatches {
    let drop_if_unset = |flag: Arg| if counts_as_unset(&flag) { flag.env(None) } else { flag };
    let mut cli = cli.mut_subcommands(|command| command.mut_args(drop_if_unset));
    let mut words: Vec<OsString> = std::env::args_os().collect();
    move_the_command_first(&cli, &mut words);
    cli.try_get_matches_from_mut(&words).unwrap_or_else(|mut error| {
        if let Some(command) = words.get(1).and_then(|name| cli.find_subcommand(name)) {
            replace_tips(&mut error, command, &words);
        }
        error.exit()
    })
}

/// Turns `jobgate -n vision why` into `jobgate why -n vision`. clap's global flags would appear on every command.
fn move_the_command_first(cli: &Command, words: &mut [OsString]) {
    let mut position = 1;
    while let Some(word) = words.get(position).map(|word| word.to_string_lossy()) {
        let has_its_value =
            |flag: &&str| word.strip_prefix(flag).is_some_and(|rest| *flag == "-n" || rest.starts_with('='));
        if LEADING_FLAGS.contains(&&*word) {
            position += 2;
        } else if LEADING_FLAGS.iter().any(has_its_value) {
            position += 1;
        } else {
            break;
        }
    }
    if words.get(position).is_some_and(|word| cli.find_subcommand(word).is_some()) {
        words[1..=position].rotate_right(1);
    }
}

/// An empty variable is how CI systems and manifests pass one that has no value. A switch that its variable turns off
/// must not conflict with another flag.
fn counts_as_unset(flag: &Arg) -> bool {
    let Some(value) = flag.get_env().and_then(std::env::var_os) else { return false };
    let is_false = || FalseyValueParser::new().parse_ref(&Command::default(), None, &value).is_ok_and(|is_on| !is_on);
    value.is_empty() || (matches!(flag.get_action(), ArgAction::SetTrue) && is_false())
}

/// clap's own tip is to put an unknown flag after `--`, where it would be a job's name or the command to run.
fn replace_tips(error: &mut Error, command: &Command, words: &[OsString]) {
    let mut tips: Vec<StyledStr> = Vec::new();
    for flag in command.get_arguments() {
        if let Some((variable, long)) = flag.get_env().zip(flag.get_long())
            && std::env::var_os(variable).is_some()
            && is_blamed(flag, error)
            && !is_typed(flag, words)
        {
            tips.push(format!("--{long} comes from the variable {}", variable.display()).into());
        }
    }
    let has_a_stray_word = matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::ArgumentConflict)
        && error.get(ContextKind::SuggestedArg).is_none();
    let lacks_the_dashes = command.get_arguments().any(Arg::is_last_set) && !words.iter().any(|word| word == "--");
    if has_a_stray_word && lacks_the_dashes && tips.is_empty() {
        tips.push("the command to run goes after --".into());
    }
    error.remove(ContextKind::Suggested);
    if !tips.is_empty() {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(tips));
    }
}

fn is_blamed(flag: &Arg, error: &Error) -> bool {
    let shown = flag.to_string();
    [ContextKind::InvalidArg, ContextKind::PriorArg].into_iter().any(|kind| match error.get(kind) {
        Some(ContextValue::String(one)) => *one == shown,
        Some(ContextValue::Strings(several)) => several.contains(&shown),
        _ => false,
    })
}

fn is_typed(flag: &Arg, words: &[OsString]) -> bool {
    let options = words.iter().map(OsString::as_os_str).filter_map(OsStr::to_str).take_while(|word| *word != "--");
    options.filter_map(|word| word.strip_prefix('-')).any(|word| match word.strip_prefix('-') {
        Some(long) => long.split('=').next() == flag.get_long(),
        None => flag.get_short().is_some_and(|short| word.starts_with(short)),
    })
}
