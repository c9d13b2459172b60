//! What a program uses, as Linux's `/proc` tells it.

use std::time::Duration;

use crate::common::Program;

/// A field of `/proc/<id>/status`, in kilobytes.
pub fn kilobytes(program: &Program, field: &str) -> usize {
    let status = std::fs::read_to_string(format!("/proc/{}/status", program.id())).unwrap();
    status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse().ok()).unwrap()
}

pub fn descriptors(program: &Program) -> usize {
    std::fs::read_dir(format!("/proc/{}/fd", program.id())).unwrap().count()
}

/// How long its threads have run, in all.
pub fn processor_time(program: &Program) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{}/task", program.id())).unwrap();
    let stats = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    Duration::from_nanos(stats.map(|stat| stat.split(' ').next().unwrap().parse::<u64>().unwrap()).sum())
}
