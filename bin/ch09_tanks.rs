fn main() -> std::process::ExitCode {
    socketlab::chapters::ch09_tanks::main(std::env::args_os().collect())
}
