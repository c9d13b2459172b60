fn main() -> std::process::ExitCode {
    socketlab::chapters::ch07_dungeon::main(std::env::args_os().collect())
}
