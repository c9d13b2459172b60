fn main() -> std::process::ExitCode {
    socketlab::lab::main()
}
