//! The receiving end of parity: every packet and every sum is an equation, and lost packets are its unknowns.
//!
//! ```text
//! #1 arrives      1·s1               = …
//! a sum arrives   5·s1 + 9·s2        = …      take away 5 times the first, divide by 9, and there is s2
//! ```
//!
//! That is Gaussian elimination, done a step at a time. Each equation is filed under its oldest packet, which has the
//! weight 1 there and is in no other equation. So one that is left with a single packet has solved it.

use std::collections::BTreeMap;

use super::field;
use super::weight::{REACH, weight};
use crate::transport::Delivery;
use crate::transport::udp::chunk::{Chunk, Chunks, MAX_SUMS, Repair};
use crate::transport::udp::header::Header;
use crate::transport::udp::layout::take_u16;

/// Older packets than this are forgotten. There is one equation for each at most, which caps the memory.
pub const WINDOW: usize = 2 * REACH as usize;

#[derive(Clone, Debug)]
struct Equation {
    /// By packet number, which wraps round the window.
    weights: [u8; WINDOW],
    total: Vec<u8>,
}

impl Equation {
    fn is_solved(&self) -> bool {
        self.weights.iter().filter(|&&weight| weight != 0).count() == 1
    }

    fn subtract(&mut self, times: u8, other: &Self) {
        self.total.resize(self.total.len().max(other.total.len()), 0);
        field::add_scaled(&mut self.weights, times, &other.weights);
        field::add_scaled(&mut self.total, times, &other.total);
    }
}

fn place(packet: u64) -> usize {
    packet as usize % WINDOW
}

/// The symbol of a packet that never came.
pub struct Rebuilt(Vec<u8>);

impl Rebuilt {
    /// Its reliable chunks, each with its number. They end where the padding starts.
    pub fn chunks(&self) -> impl Iterator<Item = (u16, Chunk<'_>)> {
        let mut rest = &self.0[..];
        let first = take_u16(&mut rest).unwrap_or(0);
        let numbers = (0..).map(move |offset| first.wrapping_add(offset));
        let chunks = Chunks(rest).take_while(|chunk| chunk.delivery == Delivery::Reliable);
        numbers.zip(chunks)
    }
}

/// One packet's part in a sum.
#[derive(Clone, Copy)]
struct Term {
    packet: u64,
    weight: u8,
}

#[derive(Debug, Default)]
pub struct Rebuilder {
    equations: BTreeMap<u64, Equation>,
    newest: u64,
}

impl Rebuilder {
    /// Takes in a packet with its repairs, and returns the lost packets that can now be rebuilt.
    pub fn receive(&mut self, packet: u64, header: Header, body: Chunks<'_>, mut repairs: &[u8]) -> Vec<Rebuilt> {
        self.newest = self.newest.max(packet);
        while self.equations.first_key_value().is_some_and(|(&oldest, _)| oldest < self.oldest()) {
            self.equations.pop_first();
        }
        let mut rebuilt = Vec::new();
        if header.is_protected
            && let Some(first) = header.first_reliable
        {
            self.add_packet(packet, first, body, &mut rebuilt);
        }
        let mut sums_left = MAX_SUMS;
        while let Some(repair) = Repair::take(&mut repairs) {
            for (index, sum) in repair.sums.chunks(repair.sum_length).enumerate().take(sums_left) {
                self.add(&terms_of(packet, index, repair.covers), sum, &mut rebuilt);
                sums_left -= 1;
            }
        }
        rebuilt
    }

    /// A packet that did arrive is an equation with one term.
    fn add_packet(&mut self, packet: u64, first_reliable: u16, body: Chunks<'_>, rebuilt: &mut Vec<Rebuilt>) {
        let mut symbol = first_reliable.to_be_bytes().to_vec();
        for chunk in body.filter(|chunk| chunk.delivery == Delivery::Reliable) {
            chunk.write(&mut symbol);
        }
        self.add(&[Term { packet, weight: 1 }], &symbol, rebuilt);
        // It solves itself, which is no news.
        rebuilt.retain(|solved| solved.0 != symbol);
    }

    pub fn is_empty(&self) -> bool {
        self.equations.is_empty()
    }

    fn oldest(&self) -> u64 {
        (self.newest + 1).saturating_sub(WINDOW as u64)
    }

    /// Files the equation that `terms` add up to `total`, and notes each packet that this solves.
    fn add(&mut self, terms: &[Term], total: &[u8], rebuilt: &mut Vec<Rebuilt>) {
        let is_known = |term: &Term| self.equations.get(&term.packet).is_some_and(Equation::is_solved);
        let is_forgotten = |term: &Term| term.packet < self.oldest();
        // As a rule nothing has been lost, and a sum is no news.
        if terms.iter().all(is_known) || terms.iter().any(is_forgotten) {
            return;
        }
        let mut new = Equation { weights: [0; WINDOW], total: total.to_vec() };
        for term in terms {
            new.weights[place(term.packet)] = term.weight;
        }

        for term in terms {
            if let Some(old) = self.equations.get(&term.packet) {
                new.subtract(term.weight, old);
            }
        }
        let oldest_left = (self.oldest()..=self.newest).find(|&packet| new.weights[place(packet)] != 0);
        let Some(oldest) = oldest_left else { return };
        let inverse = field::inverse(new.weights[place(oldest)]);
        field::scale(&mut new.weights, inverse);
        field::scale(&mut new.total, inverse);

        for old in self.equations.values_mut().filter(|old| old.weights[place(oldest)] != 0) {
            old.subtract(old.weights[place(oldest)], &new);
            if old.is_solved() {
                rebuilt.push(Rebuilt(old.total.clone()));
            }
        }
        if new.is_solved() {
            rebuilt.push(Rebuilt(new.total.clone()));
        }
        self.equations.insert(oldest, new);
    }

    #[cfg(test)]
    pub fn equation_count(&self) -> usize {
        self.equations.len()
    }
}

/// The terms of sum number `index` in packet `carrier`.
fn terms_of(carrier: u64, index: usize, covers: u16) -> Vec<Term> {
    let is_covered = |back: &u64| covers & (1 << (back - 1)) != 0;
    let packets = (1..=REACH).filter(is_covered).map(|back| carrier.saturating_sub(back));
    packets.map(|packet| Term { packet, weight: weight(carrier, index, covers, packet) }).collect()
}
