//! The errors that most often end a training run, as they appear in its log.

pub struct KnownError {
    /// In lower case. A line needs only one of them.
    phrases: &'static [&'static str],
    /// Finishes "its log shows that".
    pub meaning: &'static str,
    pub fix: &'static str,
    /// A rank also gets it when another rank has failed.
    pub may_come_from_a_peer: bool,
}

const fn own(phrases: &'static [&'static str], meaning: &'static str, fix: &'static str) -> KnownError {
    KnownError { phrases, meaning, fix, may_come_from_a_peer: false }
}

const fn shared(phrases: &'static [&'static str], meaning: &'static str, fix: &'static str) -> KnownError {
    KnownError { phrases, meaning, fix, may_come_from_a_peer: true }
}

/// The first that matches decides. A full `/dev/shm` also says "no space left", so it comes before the full disk.
static ALL: [KnownError; 12] = [
    own(
        &[
            "cuda out of memory",
            "cuda error: out of memory",
            "cuda_error_out_of_memory",
            "hip out of memory",
            "cuda failure 2 'out of memory'",
            "cublas_status_alloc_failed",
            "resource_exhausted: out of memory",
        ],
        "the GPU ran out of memory",
        "use a smaller batch, turn on gradient checkpointing, or use more or larger GPUs; the pod's memory limit does not matter here",
    ),
    own(
        &[
            "insufficient shared memory",
            "out of shared memory",
            "killed by signal: bus error",
            "unable to write to file </torch_",
            "error while creating shared memory segment",
            "failed to extend /dev/shm",
            "unable to allocate shared memory",
        ],
        "it ran out of shared memory",
        "mount a larger /dev/shm: add a volume with emptyDir: {medium: Memory}, and mount it at /dev/shm",
    ),
    own(
        &["defaultcpuallocator: can't allocate memory", "std::bad_alloc", "cannot allocate memory", "memoryerror"],
        "it ran out of memory",
        "raise the container's memory limit, or use fewer data loader workers",
    ),
    own(
        &["failed (exitcode: -9)", "killed by signal: killed"],
        "a process was killed, which usually means that the container ran out of memory",
        "raise the container's memory limit, or use fewer data loader workers",
    ),
    own(
        &[
            "nvrm: xid",
            "xid error",
            "uncorrectable ecc",
            "ecc_uncorrectable",
            "uncorrectable nvlink",
            "fallen off the bus",
            "gpu is lost",
        ],
        "a GPU has a hardware fault",
        "ask an admin to check the node's GPUs, and keep the job off that node until then",
    ),
    own(
        &[
            "driver on your system is too old",
            "driver version is insufficient",
            "unsatisfied condition: cuda>=",
            "unsupported display driver / cuda driver combination",
        ],
        "the node's GPU driver is too old for the image's CUDA",
        "use an image with an older CUDA, or ask an admin for a newer driver",
    ),
    own(
        &["no space left on device", "disk quota exceeded"],
        "a disk is full",
        "keep fewer checkpoints, or write to a larger volume",
    ),
    own(
        &["exec format error"],
        "the program is built for another type of CPU, or is a script with no #! line",
        "build the image for the node's CPU, such as with --platform linux/amd64, or start the script with #!/bin/sh",
    ),
    shared(
        &["collective operation timeout", "nccl operations have failed or timed out", "nccl timeout"],
        "NCCL timed out while it waited for another rank",
        "find the rank that stopped first with jobgate logs; if none did, set NCCL_DEBUG=INFO and check the network between the nodes",
    ),
    shared(
        &[
            "rendezvoustimeouterror",
            "rendezvousconnectionerror",
            "client socket has timed out",
            "waiting for clients",
            "timed out initializing process group",
            "failed to connect to coordination service",
            "barrier timed out",
        ],
        "it timed out while it waited for the other ranks to join",
        "check that every pod runs, and that the address and the number of nodes in the command match the job",
    ),
    shared(
        &["connection reset by peer", "connection closed by peer", "ncclremoteerror", "nccl communicator was aborted"],
        "it lost its connection to another process",
        "find the rank that stopped first with jobgate logs",
    ),
    shared(
        &["nccl error in", "ncclsystemerror", "ncclinternalerror", "ncclunhandledcudaerror"],
        "NCCL failed",
        "set NCCL_DEBUG=INFO to see why, and compare the ranks with jobgate logs",
    ),
];

pub fn find(line: &str) -> Option<&'static KnownError> {
    let line = line.to_lowercase();
    ALL.iter().find(|known| known.phrases.iter().any(|phrase| line.contains(phrase)))
}
