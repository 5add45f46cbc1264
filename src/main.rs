/// glibc keeps freed bodies in one arena for each thread, and a few bursts of large ones then pass a 256 MiB limit.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    jobgate::run()
}
