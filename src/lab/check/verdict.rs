//! What a check is, and how it can fail.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

/// How long a check may take, unless it says otherwise.
pub const TIMEOUT: Duration = Duration::from_secs(3);
pub const SECURE: &str =
    "\"CODE\": this server is secure. The checks speak no encryption, so start it without --secure";
const SECURE_LESSON: Lesson = ("docs/chapters/12-secure.md", "a secure server takes only clients with its code");
/// The longest timer is 10 s, and one check starts it late.
const WAITING_TIMEOUT: Duration = Duration::from_secs(16);

pub struct Check {
    pub id: &'static str,
    /// What a server that passes does.
    pub claim: &'static str,
    pub lesson: Lesson,
    pub timeout: Duration,
    /// Checks whose failure would make this one fail too. It is then skipped, so that one fault is named once.
    pub needs: &'static [&'static str],
    /// Whether every later check needs this one.
    pub is_basic: bool,
    pub run: Run,
}

pub enum Run {
    Alone(Box<dyn Fn(Target) -> Verdict>),
    /// It sets itself up alone, and then waits on the server's timers beside the others of its kind.
    Waiting(Box<dyn Fn(Target) -> Verdict<Wait>>),
}

pub type Wait = Box<dyn FnOnce() -> Verdict + Send>;

impl Check {
    pub fn new(
        id: &'static str,
        claim: &'static str,
        lesson: Lesson,
        run: impl Fn(Target) -> Verdict + 'static,
    ) -> Self {
        Self { id, claim, lesson, timeout: TIMEOUT, needs: &[], is_basic: false, run: Run::Alone(Box::new(run)) }
    }

    pub fn waiting<W: FnOnce() -> Verdict + Send + 'static>(
        id: &'static str,
        claim: &'static str,
        lesson: Lesson,
        set_up: impl Fn(Target) -> Verdict<W> + 'static,
    ) -> Self {
        let run = Run::Waiting(Box::new(move |target| Ok(Box::new(set_up(target)?))));
        Self { id, claim, lesson, timeout: WAITING_TIMEOUT, needs: &[], is_basic: false, run }
    }

    pub fn within_seconds(self, seconds: u64) -> Self {
        Self { timeout: Duration::from_secs(seconds), ..self }
    }

    pub fn needing(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    pub fn basic(self) -> Self {
        Self { is_basic: true, ..self }
    }
}

/// The server, and when this check's time is up. Every wait ends by then.
#[derive(Clone, Copy)]
pub struct Target {
    pub address: SocketAddr,
    pub deadline: Instant,
}

impl Target {
    /// Never zero, which to a socket means "for ever".
    pub fn time_left(&self) -> Option<Duration> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        if left.is_zero() { None } else { Some(left) }
    }

    /// The same server, for one step of a long check.
    pub fn within(self, time: Duration) -> Self {
        Self { deadline: self.deadline.min(Instant::now() + time), ..self }
    }

    /// The same server, for a wait that is expected to run out.
    pub fn for_only(self, time: Duration) -> Self {
        Self { deadline: Instant::now() + time, ..self }
    }
}

pub type Verdict<T = ()> = Result<T, Failure>;

pub struct Failure {
    pub sent: String,
    pub expected: String,
    pub came: String,
    /// Set when the check failed before it reached its own subject.
    pub lesson: Option<Lesson>,
}

/// The page that explains something, and a hint.
pub type Lesson = (&'static str, &'static str);

impl Failure {
    pub fn new(sent: &str, expected: impl ToString, came: impl ToString) -> Self {
        let came = came.to_string();
        let lesson = (came == SECURE).then_some(SECURE_LESSON);
        Self { sent: sent.to_owned(), expected: expected.to_string(), came, lesson }
    }

    /// For a failure at one client that `cause` brought about.
    pub fn after(self, cause: &str) -> Self {
        Self { sent: format!("{cause}; then {}", self.sent), lesson: None, ..self }
    }

    pub fn explained_by(self, lesson: Lesson) -> Self {
        Self { lesson: self.lesson.or(Some(lesson)), ..self }
    }
}
