//! Runs checks in order and within a time limit, and blames each fault on the one check that explains it.

use std::net::SocketAddr;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::player::{Dialect, OUTSIDER};
use super::probe::{NO_SERVER, REFUSED};
use super::verdict::{Check, Failure, Run, TIMEOUT, Target, Verdict, Wait};

const WHOLE_RUN: Duration = Duration::from_secs(38);
/// The newcomer after the last check may go on for this long past the run's end.
const OVERTIME: Duration = Duration::from_secs(1);
const BEFORE_A_SECOND_TRY: Duration = Duration::from_millis(100);
const NO_TIME: &str = "no time was left";

pub enum Outcome {
    Passed,
    Failed(Failure),
    /// With the reason.
    Skipped(String),
}

/// A waiting check, once it has had its turn to set itself up.
enum Waiting {
    Running(JoinHandle<Verdict>),
    Failed(Failure),
    Skipped(String),
}

/// A check that did not pass, and the one that is to blame for that.
struct Blame {
    id: &'static str,
    culprit: &'static str,
}

pub struct Runner {
    /// Once a server is found, its address is the only one kept.
    addresses: Vec<SocketAddr>,
    /// With this, a newcomer tries the server after each check.
    dialect: Option<Dialect>,
    ends: Instant,
    blamed: Vec<Blame>,
    /// The check after which no other can be judged.
    spoiler: Option<&'static str>,
}

impl Runner {
    pub fn new(addresses: Vec<SocketAddr>, dialect: Option<Dialect>) -> Self {
        Self { addresses, dialect, ends: Instant::now() + WHOLE_RUN, blamed: Vec::new(), spoiler: None }
    }

    pub fn address(&self) -> SocketAddr {
        self.addresses[0]
    }

    /// The waiting checks must be the last.
    pub fn run(&mut self, checks: &[Check], mut report: impl FnMut(&Check, Outcome)) {
        let mut waits = Vec::new();
        for check in checks {
            match &check.run {
                Run::Alone(run) => report(check, self.run_alone(check, run)),
                Run::Waiting(set_up) => waits.push((check, self.begin_wait(check, set_up))),
            }
        }
        for (check, waiting) in waits {
            report(check, self.end_wait(check, waiting));
        }
    }

    fn begin_wait(&mut self, check: &Check, set_up: impl Fn(Target) -> Verdict<Wait>) -> Waiting {
        if let Some(reason) = self.reason_to_skip(check) {
            return Waiting::Skipped(reason);
        }
        match self.start(check, set_up) {
            Ok(wait) => Waiting::Running(thread::spawn(wait)),
            Err(failure) => Waiting::Failed(failure),
        }
    }

    fn end_wait(&mut self, check: &Check, waiting: Waiting) -> Outcome {
        match waiting {
            Waiting::Running(thread) => {
                let verdict = thread.join().expect("a check does not panic");
                self.judge(check, verdict)
            }
            Waiting::Failed(failure) => self.judge(check, Err(failure)),
            Waiting::Skipped(reason) => Outcome::Skipped(reason),
        }
    }

    /// Passes the blame on to an earlier check, if one explains this. Returns what to tell the learner.
    fn blame_another(&mut self, check: &Check) -> Option<String> {
        let needed = self.blamed.iter().find(|blame| check.needs.contains(&blame.id));
        let culprit = self.spoiler.or(needed.map(|blame| blame.culprit))?;
        self.blamed.push(Blame { id: check.id, culprit });
        Some(format!("mend {culprit} first"))
    }

    fn reason_to_skip(&mut self, check: &Check) -> Option<String> {
        if let Some(reason) = self.blame_another(check) {
            return Some(reason);
        }
        let needs = if let Run::Waiting(_) = check.run { check.timeout } else { TIMEOUT };
        if Instant::now() + needs > self.ends { Some(NO_TIME.to_owned()) } else { None }
    }

    fn judge(&mut self, check: &Check, verdict: Verdict) -> Outcome {
        let Err(failure) = verdict else { return Outcome::Passed };
        // Of checks that ran side by side, one may turn out to have needed another.
        if let Some(reason) = self.blame_another(check) {
            return Outcome::Skipped(reason);
        }
        self.blamed.push(Blame { id: check.id, culprit: check.id });
        if check.is_basic {
            self.spoiler = Some(check.id);
        }
        Outcome::Failed(failure)
    }

    fn run_alone(&mut self, check: &Check, run: impl Fn(Target) -> Verdict) -> Outcome {
        if let Some(reason) = self.reason_to_skip(check) {
            return Outcome::Skipped(reason);
        }
        let verdict = self.start(check, run);
        if verdict.is_err() && Instant::now() >= self.ends {
            return Outcome::Skipped(NO_TIME.to_owned());
        }
        let aftermath = match self.dialect {
            Some(dialect) if !check.is_basic => self.try_newcomer(dialect),
            _ => Ok(()),
        };
        let is_spoilt = aftermath.is_err();
        let outcome = self.judge(check, verdict.and(aftermath));
        if is_spoilt && self.spoiler.is_none() {
            self.spoiler = Some(check.id);
        }
        outcome
    }

    /// A check may have left the server dead, stuck or confused. The next one would then be blamed for it.
    fn try_newcomer(&self, dialect: Dialect) -> Verdict {
        let target = Target { address: self.address(), deadline: self.ends + OVERTIME }.within(TIMEOUT);
        let attempt = || dialect.join_alone(target, OUTSIDER)?.exchange(1);
        let Err(first) = attempt() else { return Ok(()) };
        // The server may still have been tidying up, so there is a second try.
        thread::sleep(BEFORE_A_SECOND_TRY);
        let sent = format!("after this check's clients had left, from a newcomer, {}", first.sent);
        attempt().map_err(|_| Failure { sent, lesson: None, ..first })
    }

    /// Tries each of the name's addresses in turn.
    fn start<T>(&mut self, check: &Check, run: impl Fn(Target) -> Verdict<T>) -> Verdict<T> {
        let mut first_failure = None;
        for address in self.addresses.clone() {
            match run(Target { address, deadline: self.ends }.within(check.timeout)) {
                Err(failure) if failure.lesson == Some(NO_SERVER) || failure.came.contains(REFUSED) => {
                    first_failure.get_or_insert(failure);
                }
                verdict => {
                    self.addresses = vec![address];
                    return verdict;
                }
            }
        }
        Err(first_failure.expect("a name has at least one address"))
    }
}
