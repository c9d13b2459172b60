//! The client's half. Hashing a password is slow on purpose, so it is a job and the screen stays alive.

use opaque_ke::errors::ProtocolError;
use opaque_ke::{ClientLogin, ClientRegistration, CredentialResponse, RegistrationResponse};
use rand_core::OsRng;

use super::super::client::SyncClient;
use super::super::extension::{Reply, Step};
use super::super::protocol::{Ask, PositionSync};
use super::store::Suite;
use crate::multiplayer::{Client, Jobs};

const MAX_PASSWORD_BYTES: usize = 1024;

/// It has neither `Debug` nor `Display`, so it cannot end up in a log by accident.
#[derive(Clone)]
pub struct Password(String);

impl Password {
    pub fn new(text: &str) -> Result<Self, String> {
        use unicode_normalization::UnicodeNormalization;
        match text.len() {
            // Keyboards differ in how they spell an accent, and the same password must work on all of them.
            1..=MAX_PASSWORD_BYTES => Ok(Self(text.nfc().collect())),
            _ => Err(format!("a password is 1 to {MAX_PASSWORD_BYTES} bytes long")),
        }
    }
}

#[derive(Default)]
pub struct Login {
    password: Option<Password>,
    jobs: Jobs<Result<Step, ProtocolError>>,
    under_way: Option<Exchange>,
    /// The name is claimed, and no password was given.
    pub needs_password: bool,
}

enum Exchange {
    SignUp(Box<ClientRegistration<Suite>>),
    LogIn(Box<ClientLogin<Suite>>),
}

impl Login {
    pub fn new(password: Option<Password>) -> Self {
        Self { password, ..Self::default() }
    }

    /// The client's first request, if it is to be a sign-up.
    pub fn sign_up(&mut self) -> Option<Ask> {
        let start = ClientRegistration::start(&mut OsRng, self.password.as_ref()?.0.as_bytes());
        let start = start.expect("the length was checked");
        self.under_way = Some(Exchange::SignUp(start.state.into()));
        Some(Ask::Extension(Step::SignUp(start.message.serialize().to_vec())))
    }

    /// Call it after each turn of `client`.
    pub fn turn(&mut self, client: &mut SyncClient, net: &mut Client<PositionSync>) {
        if let Some(reply) = client.extension_reply.take()
            && let Err(reason) = self.hear(reply, client, net)
        {
            net.fail(reason);
        }
        match self.jobs.take_finished() {
            None => {}
            Some(Ok(step)) => client.request(Ask::Extension(step), net),
            // The client is the first to know, and the server learns only that no proof came.
            Some(Err(ProtocolError::InvalidLoginError)) => {
                net.fail("wrong password; try again, or choose another --name")
            }
            Some(Err(error)) => net.fail(format!("the server's part of the login makes no sense: {error}")),
        }
    }

    fn hear(&mut self, reply: Reply, client: &mut SyncClient, net: &mut Client<PositionSync>) -> Result<(), String> {
        self.needs_password = self.password.is_none();
        let missing = "that name is claimed; give its password in SOCKETLAB_PASSWORD, or choose another --name";
        let Password(password) = self.password.clone().ok_or(missing)?;
        let exchange = self.under_way.take();
        if reply == Reply::NeedsPassword && exchange.is_none() {
            let start = ClientLogin::start(&mut OsRng, password.as_bytes()).expect("the length was checked");
            self.under_way = Some(Exchange::LogIn(start.state.into()));
            client.request(Ask::Extension(Step::LogIn(start.message.serialize().to_vec())), net);
            return Ok(());
        }
        let work = move || meet_challenge(exchange, reply, password.as_bytes());
        self.jobs.submit(net.waker(), work).map_err(|busy| busy.to_string())
    }
}

fn meet_challenge(exchange: Option<Exchange>, reply: Reply, password: &[u8]) -> Result<Step, ProtocolError> {
    match (exchange, reply) {
        (Some(Exchange::SignUp(state)), Reply::SignUpChallenge(bytes)) => {
            let response = RegistrationResponse::deserialize(&bytes)?;
            let done = state.finish(&mut OsRng, password, response, Default::default())?;
            Ok(Step::SignUpRecord(done.message.serialize().to_vec()))
        }
        (Some(Exchange::LogIn(state)), Reply::LogInChallenge(bytes)) => {
            let response = CredentialResponse::deserialize(&bytes)?;
            let done = state.finish(&mut OsRng, password, response, Default::default())?;
            Ok(Step::LogInProof(done.message.serialize().to_vec()))
        }
        _ => Err(ProtocolError::SerializationError),
    }
}
