//! The server's half. Arithmetic and disk are jobs, so no tick waits for a login.
//!
//! A client with a wrong password finds that out by itself and need not tell us. So every attempt counts as failed
//! until its proof arrives, and each failure makes the next attempt on that name wait longer.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use opaque_ke::errors::ProtocolError;
use opaque_ke::{
    CredentialFinalization, CredentialRequest, RegistrationRequest, RegistrationUpload, ServerLogin,
    ServerRegistration, ServerSetup,
};
use rand_core::OsRng;

use super::super::extension::{Reply, Step};
use super::super::protocol::{Answer, Ask, PositionSync, RequestId, ToServer};
use super::super::server::{SyncServer, respond};
use super::store::{self, Account, Suite, Table};
use crate::app::stored_file::{LOCK_RETRY, LOCK_TIMEOUT};
use crate::multiplayer::{Event, Jobs, Name, PlayerId, Server, Skeleton, earliest};

/// The wait after one failure. It doubles with each further one, up to the longest.
const FIRST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(8);
/// An attempt that would have to queue for longer than this is refused.
const LONGEST_QUEUE: Duration = Duration::from_secs(20);

/// The lesson's server, behind a check of who may use a name.
pub struct AccountServer {
    pub sync: SyncServer,
    jobs: Jobs<(Asker, Result<Next, String>)>,
    file: PathBuf,
    table: Table,
    /// A claimed name for each way that they look.
    skeletons: BTreeMap<Skeleton, Name>,
    /// A connection gets one attempt.
    attempts: BTreeMap<PlayerId, Attempt>,
    /// For each name with failures.
    brakes: BTreeMap<Name, Brake>,
}

struct Brake {
    /// When the next attempt may start.
    free_at: Instant,
    /// How long the one after that must wait.
    wait: Duration,
}

/// Who is owed a response, and to what.
#[derive(Clone, Copy)]
struct Asker {
    player: PlayerId,
    request: RequestId,
}

enum Attempt {
    Queued {
        until: Instant,
        asker: Asker,
        work: Work,
    },
    AwaitsRecord(Box<ServerSetup<Suite>>),
    AwaitsProof(Box<ServerLogin<Suite>>),
    /// A job has it, or it is over.
    Spent,
}

impl Attempt {
    fn queued_until(&self) -> Option<Instant> {
        match self {
            Self::Queued { until, .. } => Some(*until),
            _ => None,
        }
    }
}

/// A step that may have to wait. It waits here and not on the jobs' thread, where it would hold up everyone's.
enum Work {
    LogIn(Box<CredentialRequest<Suite>>),
    /// The file may be locked, so this is tried again until `give_up`.
    Save {
        account: Account,
        give_up: Instant,
    },
}

/// What a job leads to.
enum Next {
    Challenge(Attempt, Reply),
    Retry(Work),
    /// The name is theirs. After a sign-up, this is the file as it now stands.
    Enter(Option<Table>),
}

impl AccountServer {
    /// `table` is what [`store::load`] found in `file`.
    pub fn new(sync: SyncServer, file: PathBuf, table: Table) -> Self {
        let skeletons = table.keys().map(|name| (name.skeleton(), name.clone())).collect();
        Self { sync, jobs: Jobs::default(), file, table, skeletons, attempts: BTreeMap::new(), brakes: BTreeMap::new() }
    }

    pub fn turn(&mut self, server: &mut Server<PositionSync>, now: Instant) -> Option<Instant> {
        loop {
            if let Some((asker, work)) = self.take_due_work(now) {
                if let Err(reason) = self.start_work(asker, work, server) {
                    refuse(asker, reason, server);
                }
            } else if let Some(event) = server.next_event() {
                self.on_event(event, server);
            } else if let Some((asker, next)) = self.jobs.take_finished() {
                self.finish_job(asker, next, server);
            } else {
                break;
            }
        }
        let sync_due = self.sync.turn(server, now);
        let queued = self.attempts.values().map(Attempt::queued_until);
        earliest(queued.chain([sync_due]))
    }

    /// The attempt is left as spent.
    fn take_due_work(&mut self, now: Instant) -> Option<(Asker, Work)> {
        let is_due = |attempt: &Attempt| attempt.queued_until().is_some_and(|until| until <= now);
        let attempt = self.attempts.values_mut().find(|attempt| is_due(attempt))?;
        match std::mem::replace(attempt, Attempt::Spent) {
            Attempt::Queued { asker, work, .. } => Some((asker, work)),
            _ => None,
        }
    }

    fn on_event(&mut self, event: Event<PositionSync>, server: &mut Server<PositionSync>) {
        match event {
            Event::Hello(guest) => match guest.name.check_is_visible() {
                Err(reason) if !self.table.contains_key(&guest.name) => server.refuse(guest, reason),
                _ => self.sync.on_event(Event::Hello(guest), server),
            },
            Event::Message(from, ToServer::Request { id, ask }) if !self.sync.audience.contains(&from) => {
                let asker = Asker { player: from, request: id };
                if let Err(reason) = self.on_request(asker, ask, server) {
                    refuse(asker, reason, server);
                }
            }
            Event::Message(..) => self.sync.on_event(event, server),
            Event::Left(player, _) => {
                self.attempts.remove(&player);
                self.sync.on_event(event, server);
            }
        }
    }

    fn on_request(&mut self, asker: Asker, ask: Ask, server: &mut Server<PositionSync>) -> Result<(), String> {
        let Asker { player: from, request: id } = asker;
        let name = self.sync.names[&from].clone();
        match ask {
            Ask::Extension(step) => return self.take_step(asker, name, step, server),
            Ask::Enter if self.table.contains_key(&name) => {
                respond(from, id, Answer::Extension(Reply::NeedsPassword), server)
            }
            ask => {
                if ask == Ask::Enter {
                    self.check_is_no_look_alike(&name)?;
                }
                self.sync.on_event(Event::Message(from, ToServer::Request { id, ask }), server);
            }
        }
        Ok(())
    }

    /// Whether a name that is not claimed may be used: not if it could pass for one that is.
    fn check_is_no_look_alike(&self, name: &Name) -> Result<(), String> {
        match self.skeletons.get(&name.skeleton()) {
            Some(claimed) => Err(store::Error::LooksLike(name.clone(), claimed.clone()).to_string()),
            None => Ok(()),
        }
    }

    fn take_step(&mut self, asker: Asker, name: Name, step: Step, server: &Server<PositionSync>) -> Result<(), String> {
        let is_claimed = self.table.contains_key(&name);
        let now = server.now();
        let attempt = self.attempts.insert(asker.player, Attempt::Spent);
        match (attempt, step) {
            (None, Step::SignUp(_)) if is_claimed => Err(format!("{name} is already claimed; log in without --signup")),
            (None, Step::SignUp(bytes)) => {
                self.check_is_no_look_alike(&name)?;
                self.sync.check_name_is_free(&name)?;
                self.start_job(asker, server, move || challenge_sign_up(&name, &bytes))
            }
            (Some(Attempt::AwaitsRecord(setup)), Step::SignUpRecord(bytes)) => {
                let upload = RegistrationUpload::deserialize(&bytes).map_err(nonsense)?;
                let record = ServerRegistration::<Suite>::finish(upload);
                let account = Account { keys: setup.serialize().to_vec(), record: record.serialize().to_vec() };
                self.start_work(asker, Work::Save { account, give_up: now + LOCK_TIMEOUT }, server)
            }
            (None, Step::LogIn(bytes)) if is_claimed => {
                let request = CredentialRequest::deserialize(&bytes).map_err(nonsense)?.into();
                let until = self.brake(&name, now)?;
                log::info!(target: "server", name:%, wait_ms = (until - now).as_millis() as u64; "login");
                self.attempts.insert(asker.player, Attempt::Queued { until, asker, work: Work::LogIn(request) });
                Ok(())
            }
            (Some(Attempt::AwaitsProof(login)), Step::LogInProof(bytes)) => {
                self.start_job(asker, server, move || check_proof(*login, &bytes))
            }
            _ => Err("that step of a login is out of order; connect again".to_owned()),
        }
    }

    /// Returns when this attempt may start.
    fn brake(&mut self, name: &Name, now: Instant) -> Result<Instant, String> {
        let brake = self.brakes.entry(name.clone()).or_insert(Brake { free_at: now, wait: FIRST_WAIT });
        let start = now.max(brake.free_at);
        if start > now + LONGEST_QUEUE {
            return Err(format!("too many logins as {name} have failed; try again in a minute"));
        }
        brake.free_at = start + brake.wait;
        brake.wait = LONGEST_WAIT.min(brake.wait * 2);
        Ok(start)
    }

    fn start_work(&mut self, asker: Asker, work: Work, server: &Server<PositionSync>) -> Result<(), String> {
        let name = self.sync.names[&asker.player].clone();
        match work {
            Work::LogIn(request) => {
                let account = self.table.get(&name).cloned().ok_or("that account is gone")?;
                self.start_job(asker, server, move || challenge_log_in(&name, &account, *request))
            }
            Work::Save { account, give_up } => {
                let file = self.file.clone();
                let may_retry = server.now() < give_up;
                self.start_job(asker, server, move || match store::add(&file, name, account.clone()) {
                    Ok(table) => Ok(Next::Enter(Some(table))),
                    Err(error) if error.is_locked() && may_retry => Ok(Next::Retry(Work::Save { account, give_up })),
                    Err(error) => Err(error.for_client()),
                })
            }
        }
    }

    fn start_job(
        &mut self,
        asker: Asker,
        server: &Server<PositionSync>,
        work: impl FnOnce() -> Result<Next, String> + Send + 'static,
    ) -> Result<(), String> {
        self.jobs.submit(server.waker(), move || (asker, work())).map_err(|busy| busy.to_string())
    }

    fn finish_job(&mut self, asker: Asker, mut next: Result<Next, String>, server: &mut Server<PositionSync>) {
        let Asker { player, request: id } = asker;
        if let Ok(Next::Enter(saved)) = &mut next
            && let Some(table) = saved.take()
        {
            log::info!(target: "server", player = player.0, accounts = table.len(); "signup");
            self.replace_table(table);
        }
        // They may have left while the job ran.
        let Some(name) = self.sync.names.get(&player).cloned() else { return };
        match next {
            Err(reason) => refuse(asker, reason, server),
            Ok(Next::Challenge(attempt, reply)) => {
                self.attempts.insert(player, attempt);
                respond(player, id, Answer::Extension(reply), server);
            }
            Ok(Next::Retry(work)) => {
                self.attempts.insert(player, Attempt::Queued { until: server.now() + LOCK_RETRY, asker, work });
            }
            Ok(Next::Enter(_)) => self.let_owner_in(asker, &name, server),
        }
    }

    fn replace_table(&mut self, table: Table) {
        let added = table.keys().filter(|name| !self.table.contains_key(name));
        self.skeletons.extend(added.map(|name| (name.skeleton(), name.clone())));
        self.skeletons.retain(|_, name| table.contains_key(name));
        self.table = table;
    }

    fn let_owner_in(&mut self, asker: Asker, name: &Name, server: &mut Server<PositionSync>) {
        self.brakes.remove(name);
        // Whoever has the password need not wait for a connection of their own that has crashed to time out.
        let holder = self.sync.positions().find(|(old, _)| self.sync.names[old] == *name);
        if let Some((old, _)) = holder {
            self.sync.take_off_field(old, server);
            server.dismiss(old, format!("{name} has logged in from somewhere else"));
        }
        let answer = self.sync.enter(asker.player, server);
        respond(asker.player, asker.request, answer, server);
    }
}

fn challenge_sign_up(name: &Name, request: &[u8]) -> Result<Next, String> {
    let setup = ServerSetup::new(&mut OsRng);
    let request = RegistrationRequest::deserialize(request).map_err(nonsense)?;
    let start = ServerRegistration::start(&setup, request, name.as_str().as_bytes()).map_err(nonsense)?;
    let challenge = Reply::SignUpChallenge(start.message.serialize().to_vec());
    Ok(Next::Challenge(Attempt::AwaitsRecord(setup.into()), challenge))
}

fn challenge_log_in(name: &Name, account: &Account, request: CredentialRequest<Suite>) -> Result<Next, String> {
    let (setup, record) = account.parse().map_err(nonsense)?;
    let id = name.as_str().as_bytes();
    let start = ServerLogin::start(&mut OsRng, &setup, Some(record), request, id, Default::default());
    let start = start.map_err(nonsense)?;
    let challenge = Reply::LogInChallenge(start.message.serialize().to_vec());
    Ok(Next::Challenge(Attempt::AwaitsProof(start.state.into()), challenge))
}

fn check_proof(login: ServerLogin<Suite>, proof: &[u8]) -> Result<Next, String> {
    let proof = CredentialFinalization::deserialize(proof).map_err(nonsense)?;
    login.finish(proof, Default::default()).map_err(|_| "wrong password")?;
    Ok(Next::Enter(None))
}

fn refuse(asker: Asker, reason: String, server: &mut Server<PositionSync>) {
    respond(asker.player, asker.request, Answer::Refused(reason), server);
}

fn nonsense(error: ProtocolError) -> String {
    format!("that is not a step of OPAQUE: {error}")
}
