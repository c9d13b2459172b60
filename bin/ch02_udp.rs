fn main() -> std::process::ExitCode {
    socketlab::chapters::ch02_udp::main(std::env::args_os().collect())
}
