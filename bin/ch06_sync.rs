fn main() -> std::process::ExitCode {
    socketlab::chapters::ch06_sync::main(std::env::args_os().collect())
}
