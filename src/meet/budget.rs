//! What a rendezvous may send, in a second and in a month, for one household and for all together.
//!
//! Each kind of traffic has a budget of its own, so a flood of one leaves the others theirs.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::net::{IpAddr, Ipv6Addr, SocketAddr};
use std::time::Instant;

use super::wire::Refusal;
use crate::netcode::TokenBucket;

/// Each packet counts as this much more than it is. That covers its headers, and small ones are not free.
const PACKET_COST: usize = 100;
const MONTH_SECONDS: f64 = 31.0 * 24.0 * 3600.0;
/// Households share this many accounts, by a secret hash, so that forged addresses cannot fill the memory.
const ACCOUNTS: u64 = 4_096;
/// The rates for each kind of answer: 300 a second or so for a household, and 20,000 for all.
const ANSWER_BYTES_FOR_ONE: u64 = 40_000;
const ANSWER_BYTES_FOR_ALL: u64 = 2_600_000;
/// How many households it takes to use up a month's relaying, and a month's answers of one kind.
const HOUSEHOLDS_TO_USE_UP_RELAY: u64 = 5;
const HOUSEHOLDS_TO_USE_UP_ANSWERS: u64 = 20;
/// The start of an IPv6 address that is the same throughout a home.
const HOME_PREFIX_MASK: u128 = u128::MAX << (128 - 56);

/// What a rendezvous allows. The defaults fit the smallest rented machines, and a class of 30 behind one router.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// All that it sends in any 31 days.
    pub bytes_a_month: u64,
    /// What it relays for everyone together.
    pub bytes_a_second: u64,
    /// What it relays from one address.
    pub bytes_a_second_of_one_address: u64,
    /// One address may have this many rooms, and twice as many guests.
    pub rooms_of_one_address: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            bytes_a_month: 100_000_000_000,
            bytes_a_second: 8_000_000,
            bytes_a_second_of_one_address: 2_000_000,
            rooms_of_one_address: 64,
        }
    }
}

/// One IPv4 address, or the 56 bits of IPv6 that a provider gives a home.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Household(IpAddr);

impl Household {
    pub fn of(address: SocketAddr) -> Self {
        match address.ip().to_canonical() {
            IpAddr::V6(ip) => Self(Ipv6Addr::from_bits(ip.to_bits() & HOME_PREFIX_MASK).into()),
            ip => Self(ip),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Traffic {
    Relayed,
    /// Any answer to an address that has proved itself.
    ToMember,
    /// These two go to addresses that may be forged.
    Cookie,
    Stun,
}

#[derive(Clone, Copy)]
struct Allowance {
    bytes_a_second: u64,
    bytes_a_month: u64,
}

impl Allowance {
    fn of_all(traffic: Traffic, limits: &Limits) -> Self {
        let percent = limits.bytes_a_month / 100;
        match traffic {
            Traffic::Relayed => Self { bytes_a_second: limits.bytes_a_second, bytes_a_month: 80 * percent },
            Traffic::ToMember => Self { bytes_a_second: ANSWER_BYTES_FOR_ALL, bytes_a_month: 10 * percent },
            Traffic::Cookie | Traffic::Stun => {
                Self { bytes_a_second: ANSWER_BYTES_FOR_ALL, bytes_a_month: 5 * percent }
            }
        }
    }

    fn of_a_household(traffic: Traffic, limits: &Limits) -> Self {
        let month_of_all = Self::of_all(traffic, limits).bytes_a_month;
        match traffic {
            Traffic::Relayed => Self {
                bytes_a_second: limits.bytes_a_second_of_one_address,
                bytes_a_month: month_of_all / HOUSEHOLDS_TO_USE_UP_RELAY,
            },
            _ => Self {
                bytes_a_second: ANSWER_BYTES_FOR_ONE,
                bytes_a_month: month_of_all / HOUSEHOLDS_TO_USE_UP_ANSWERS,
            },
        }
    }
}

struct Account {
    second: TokenBucket,
    month: TokenBucket,
}

impl Account {
    fn new(allowance: Allowance, now: Instant) -> Self {
        let rate = allowance.bytes_a_second as f64;
        // Half is there at once, and half comes in over the month. So no month, wherever it starts, has more.
        let half = allowance.bytes_a_month as f64 / 2.0;
        Self {
            second: TokenBucket::fractional(rate, rate, now),
            month: TokenBucket::fractional(half, half / MONTH_SECONDS, now),
        }
    }

    fn check(&mut self, now: Instant) -> Result<(), Refusal> {
        if !self.month.has_any(now) {
            return Err(Refusal::UsedUp);
        }
        if self.second.has_any(now) { Ok(()) } else { Err(Refusal::TooFast) }
    }

    fn charge(&mut self, cost: usize) {
        self.second.charge(cost);
        self.month.charge(cost);
    }
}

pub struct Budget {
    limits: Limits,
    of_all: HashMap<Traffic, Account>,
    of_households: HashMap<(Traffic, u64), Account>,
    key: RandomState,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, of_all: HashMap::new(), of_households: HashMap::new(), key: RandomState::new() }
    }

    /// Pays for one datagram that `cause` has set off, unless its household or the whole is over a limit.
    pub fn spend(&mut self, traffic: Traffic, cause: SocketAddr, length: usize, now: Instant) -> Result<(), Refusal> {
        let number = self.key.hash_one(Household::of(cause)) % ACCOUNTS;
        let open_own = || Account::new(Allowance::of_a_household(traffic, &self.limits), now);
        let own = self.of_households.entry((traffic, number)).or_insert_with(open_own);
        let open_all = || Account::new(Allowance::of_all(traffic, &self.limits), now);
        let all = self.of_all.entry(traffic).or_insert_with(open_all);
        own.check(now)?;
        all.check(now)?;
        own.charge(PACKET_COST + length);
        all.charge(PACKET_COST + length);
        Ok(())
    }
}
