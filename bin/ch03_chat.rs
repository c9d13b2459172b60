fn main() -> std::process::ExitCode {
    socketlab::chapters::ch03_chat::main(std::env::args_os().collect())
}
