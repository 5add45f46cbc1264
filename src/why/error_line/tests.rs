use super::*;

const SUMMARY: &str = "\
Traceback (most recent call last):
  File \"/usr/bin/torchrun\", line 8, in <module>
    raise ChildFailedError(
torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
Root Cause (first observed failure):
[0]:
  rank      : 3 (local_rank: 3)
  exitcode  : 1 (pid: 81)
";

fn traceback(rank: u32, last_line: &str) -> String {
    let lines = ["Traceback (most recent call last):", "  File \"train.py\", line 9", "    step()", last_line];
    lines.map(|line| format!("[rank{rank}]: {line}\n")).concat()
}

fn found(log: &str) -> Option<&str> {
    find(log).map(|line| split_rank(line.text).1)
}

#[test]
fn looks_past_the_launchers_summary() {
    let log = traceback(3, "torch.OutOfMemoryError: CUDA out of memory.") + SUMMARY;
    assert_eq!(found(&log), Some("torch.OutOfMemoryError: CUDA out of memory."));
}

#[test]
fn prefers_a_ranks_own_error_to_an_earlier_timeout() {
    let log = "[rank0]:[E] Watchdog caught collective operation timeout\n".to_owned() + &traceback(1, "KeyError: 'x'");
    assert_eq!(found(&log), Some("KeyError: 'x'"));
}

#[test]
fn falls_back_on_the_first_timeout() {
    let log = traceback(0, "RuntimeError: Connection reset by peer") + &traceback(1, "RuntimeError: NCCL timeout");
    assert_eq!(found(&log), Some("RuntimeError: Connection reset by peer"));
}

#[test]
fn takes_the_rank_that_failed_first() {
    let log = traceback(2, "ValueError: first") + &traceback(0, "ValueError: second");
    assert_eq!(found(&log), Some("ValueError: first"));
}

#[test]
fn takes_the_rank_that_the_launcher_blames() {
    let log = traceback(2, "ValueError: flushed early") + &traceback(3, "ValueError: blamed") + SUMMARY;
    assert_eq!(found(&log), Some("ValueError: blamed"));
}

#[test]
fn keeps_a_known_error_over_the_exception_that_follows_from_it() {
    let log = traceback(0, "RuntimeError: DataLoader worker (pid 5) is killed by signal: Bus error.")
        + &traceback(0, "RuntimeError: DataLoader worker (pid(s) 5) exited unexpectedly");
    assert_eq!(find(&log).unwrap().known.unwrap().meaning, "it ran out of shared memory");
}

#[test]
fn forgets_an_error_that_the_run_survived() {
    let log = format!("CUDA out of memory\n{}IndexError: late\n", "step\n".repeat(AFTERMATH_LINES));
    assert_eq!(found(&log), Some("IndexError: late"));
}

#[test]
fn takes_any_exception_that_ends_a_traceback() {
    assert_eq!(found(&traceback(0, "hydra.errors.MissingConfig: no db")), Some("hydra.errors.MissingConfig: no db"));
}

#[test]
fn passes_over_source_code_that_names_an_error() {
    let log = "Traceback (most recent call last):\n    if \"CUDA out of memory\" in e:\nTypeError: not iterable\n";
    assert_eq!(found(log), Some("TypeError: not iterable"));
}

#[test]
fn finds_nothing_in_a_healthy_log() {
    assert_eq!(found("Epoch: 1\nerror rate: 0.2\nCUDA out of memory, retrying with half the batch\nDone\n"), None);
}

#[test]
fn knows_the_common_errors() {
    for (line, meaning) in [
        ("torch.cuda.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", "GPU ran out"),
        ("RuntimeError: [enforce fail] DefaultCPUAllocator: can't allocate memory", "it ran out of memory"),
        ("E api.py:869] failed (exitcode: -9) local_rank: 0 (pid: 7) of binary: python", "was killed"),
        ("RuntimeError: unable to write to file </torch_1_2>: No space left on device (28)", "shared memory"),
        ("OSError: [Errno 28] No space left on device", "disk is full"),
        ("RuntimeError: CUDA error: uncorrectable ECC error encountered", "hardware"),
        ("NVRM: Xid (PCI:0000:3b:00): 79", "hardware"),
        ("RuntimeError: The NVIDIA driver on your system is too old (found version 11040).", "driver"),
        ("exec /usr/bin/python: exec format error", "type of CPU"),
        ("torch.distributed.elastic.rendezvous.api.RendezvousTimeoutError", "ranks to join"),
        ("Watchdog caught collective operation timeout: WorkNCCL(SeqNum=7)", "NCCL timed out"),
    ] {
        let said = find(line).and_then(|it| it.known).map_or("", |known| known.meaning);
        assert!(said.contains(meaning), "{line}: {said}");
    }
}

#[test]
fn keeps_a_known_error_for_sixty_lines() {
    let after =
        |steps| format!("start\nload\nwarm up\nCUDA out of memory\n{}IndexError: late\n", "step\n".repeat(steps));
    assert_eq!([found(&after(59)), found(&after(60))], [Some("CUDA out of memory"), Some("IndexError: late")]);
}

#[test]
fn takes_the_last_of_a_ranks_unknown_errors() {
    assert_eq!(found("KeyError: first\nValueError: second\nbye\n"), Some("ValueError: second"));
}

#[test]
fn a_traceback_ends_with_its_exception() {
    assert_eq!(
        found("Traceback (most recent call last):\n  File \"a.py\"\nnote\nAbort: now\nEpoch: 2\n"),
        Some("Abort: now")
    );
}

#[test]
fn an_indented_line_is_source_code_only_in_a_traceback() {
    assert_eq!(found("  what(): std::bad_alloc\n"), Some("  what(): std::bad_alloc"));
    assert_eq!(found("Traceback (most recent call last):\n  log(\"CUDA out of memory\")\n"), None);
}

#[test]
fn a_launchers_exception_is_no_error_of_its_own() {
    assert_eq!(found(SUMMARY), None);
}

#[test]
fn a_progress_bar_counts_as_its_last_state() {
    assert_eq!(lines("10%\r50%\r100%\r\r\ndone  \n").collect::<Vec<_>>(), ["100%", "done"]);
}

#[test]
fn a_rank_is_a_number_in_brackets_at_the_start() {
    for (line, expected) in [
        ("[rank12]:  x", (Some(12), " x")),
        ("[default3]:x", (Some(3), "x")),
        ("[INFO]: x", (None, "[INFO]: x")),
        ("x", (None, "x")),
    ] {
        assert_eq!(split_rank(line), expected);
    }
}

#[test]
fn an_exception_is_a_dotted_name_that_ends_in_a_class() {
    for (line, expected) in [
        ("my_lib.v2.Boom: x", Some("my_lib.v2.Boom")),
        ("KeyboardInterrupt", Some("KeyboardInterrupt")),
        ("Lib.boom: x", None),
        ("An Error: x", None),
    ] {
        assert_eq!(exception_name(line), expected);
    }
}

#[test]
fn only_errors_between_ranks_may_come_from_a_peer() {
    let lines = ["NCCL timeout", "Barrier timed out", "ncclRemoteError", "ncclSystemError", "GPU is lost", "KeyError"];
    assert_eq!(lines.map(|line| find(line).unwrap().may_come_from_a_peer()), [true, true, true, true, false, false]);
}
