fn main() -> std::process::ExitCode {
    socketlab::chapters::ch08_frisbee::main(std::env::args_os().collect())
}
