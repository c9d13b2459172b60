fn main() -> std::process::ExitCode {
    socketlab::chapters::ch04_tictactoe::main(std::env::args_os().collect())
}
