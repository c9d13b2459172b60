fn main() -> std::process::ExitCode {
    socketlab::chapters::ch01_tcp::main(std::env::args_os().collect())
}
