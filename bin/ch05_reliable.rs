fn main() -> std::process::ExitCode {
    socketlab::chapters::ch05_reliable::main(std::env::args_os().collect())
}
