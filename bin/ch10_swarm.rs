fn main() -> std::process::ExitCode {
    socketlab::chapters::ch10_swarm::main(std::env::args_os().collect())
}
