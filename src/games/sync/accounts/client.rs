//! The client's half. Hashing a password is slow on purpose, so it is a job and the screen stays alive.

use opaque_ke::errors::ProtocolError;
use opaque_ke::{ClientLogin, ClientRegistration, CredentialResponse, RegistrationResponse};
use rand_core::OsRng;

use super::super::client::{Outbox, SyncClient};
use super::super::protocol::Ask;
use super::{Reply, Step, Suite};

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
    signs_up: bool,
    under_way: Option<Exchange>,
    /// The name is claimed, and no password was given.
    pub needs_password: bool,
}

enum Exchange {
    SignUp(Box<ClientRegistration<Suite>>),
    LogIn(Box<ClientLogin<Suite>>),
}

impl Login {
    pub fn new(password: Option<Password>, signs_up: bool) -> Self {
        Self { password, signs_up, ..Self::default() }
    }

    /// The first request, if it is to be a sign-up.
    pub(in super::super) fn begin(&mut self) -> Option<Ask> {
        let password = self.password.as_ref().filter(|_| self.signs_up)?;
        let start = ClientRegistration::start(&mut OsRng, password.0.as_bytes()).expect("the length was checked");
        self.under_way = Some(Exchange::SignUp(start.state.into()));
        Some(Ask::Account(Step::SignUp(start.message.serialize().to_vec())))
    }

    pub(in super::super) fn hear(client: &mut SyncClient, reply: Reply, out: &mut Outbox) {
        let Some(Password(password)) = client.login.password.clone() else {
            client.login.needs_password = true;
            return out.fail("that name is claimed; give its password in SOCKETLAB_PASSWORD, or choose another --name");
        };
        let exchange = client.login.under_way.take();
        if let (Reply::NeedsPassword, None) = (&reply, &exchange) {
            let start = ClientLogin::start(&mut OsRng, password.as_bytes()).expect("the length was checked");
            client.login.under_way = Some(Exchange::LogIn(start.state.into()));
            return client.request(Ask::Account(Step::LogIn(start.message.serialize().to_vec())), out);
        }
        let work = move || meet_challenge(exchange, reply, password.as_bytes());
        let started = out.job(work, |client, step, out| match step {
            Ok(step) => client.request(Ask::Account(step), out),
            // The client is the first to know, and the server learns only that no proof came.
            Err(ProtocolError::InvalidLoginError) => out.fail("wrong password; try again, or choose another --name"),
            Err(error) => out.fail(format!("the server's part of the login makes no sense: {error}")),
        });
        if let Err(busy) = started {
            out.fail(busy.to_string());
        }
    }
}

fn meet_challenge(exchange: Option<Exchange>, reply: Reply, password: &[u8]) -> Result<Step, ProtocolError> {
    match (exchange, reply) {
        (Some(Exchange::SignUp(state)), Reply::SignUpChallenge(bytes)) => {
            let done =
                state.finish(&mut OsRng, password, RegistrationResponse::deserialize(&bytes)?, Default::default())?;
            Ok(Step::SignUpRecord(done.message.serialize().to_vec()))
        }
        (Some(Exchange::LogIn(state)), Reply::LogInChallenge(bytes)) => {
            let done =
                state.finish(&mut OsRng, password, CredentialResponse::deserialize(&bytes)?, Default::default())?;
            Ok(Step::LogInProof(done.message.serialize().to_vec()))
        }
        _ => Err(ProtocolError::SerializationError),
    }
}
