fn main() -> std::process::ExitCode {
    jobgate::run()
}
