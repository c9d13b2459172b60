//! Checks for the assignment in `docs/stop-and-wait.md`. The checker plays the lossy network itself, by ignoring some
//! datagrams and not sending others.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::probe::{Udp, show};
use super::verdict::{Check, Failure, Target, Verdict};

pub const PORT: u16 = 7711;
const PAGE: &str = "docs/stop-and-wait.md";
/// Several of the server's resend times. Silence for this long means that it has stopped.
const QUIET: Duration = Duration::from_millis(500);
/// The server sends a piece 20 times at most. Counting is allowed to be off by one.
const MOST_SENDS: usize = 21;
/// Each way, in the check `lossy`.
const LOSS: f64 = 0.25;

pub fn checks() -> Vec<Check> {
    vec![
        Check::new(
            "transfer",
            "spells a word, one acknowledged piece at a time",
            (PAGE, "answer each ACK with the next piece"),
            |target| Transfer::start(target, "socket")?.finish_from(0),
        ),
        Check::new(
            "resend",
            "sends a piece again, and no other, until it is acknowledged",
            (PAGE, "you need a timer"),
            |target| {
                let transfer = Transfer::start(target, "ab")?;
                transfer.await_piece(0)?;
                transfer.expect_again(0)?;
                transfer.expect_again(0)?;
                transfer.finish_from(0)
            },
        ),
        Check::new(
            "stale-ack",
            "ignores an ACK for another piece",
            (PAGE, "compare the ACK's number with the piece that is out"),
            |target| {
                let mut transfer = Transfer::start(target, "abc")?;
                transfer.acknowledge(0)?;
                transfer.await_piece(1)?;
                transfer.stays_on_piece_1_after(&["ACK 0", "ACK 0", "ACK 2"])
            },
        ),
        Check::new(
            "repeated-get",
            "does not start again on a repeated GET",
            (PAGE, "the client resends too"),
            |target| {
                let mut transfer = Transfer::start(target, "abc")?;
                transfer.acknowledge(0)?;
                transfer.await_piece(1)?;
                transfer.stays_on_piece_1_after(&["GET abc"])
            },
        ),
        Check::new(
            "stops",
            "falls silent once END is acknowledged",
            (PAGE, "forget a transfer that is over"),
            |target| {
                let mut transfer = Transfer::start(target, "a")?;
                transfer.acknowledge(0)?;
                transfer.acknowledge(1)?;
                // One resend may have crossed the last ACK.
                transfer.falls_silent_within(2)
            },
        ),
        Check::new(
            "several-clients",
            "keeps each client's place",
            (PAGE, "keep a transfer for each address"),
            |target| {
                let mut transfers = [Transfer::start(target, "left")?, Transfer::start(target, "four")?];
                for number in 0..=4 {
                    for transfer in transfers.iter_mut().rev() {
                        transfer.acknowledge(number)?;
                    }
                }
                Ok(())
            },
        ),
        Check::new(
            "lossy",
            "gets a word through 25% loss each way",
            (PAGE, "a lost ACK and a lost piece look the same"),
            lossy,
        )
        .within_seconds(15),
        Check::new(
            "gives-up",
            "gives up on a client that has gone",
            (PAGE, "count the sends of each piece"),
            |target| {
                let transfer = Transfer::start(target, "a")?;
                transfer.await_piece(0)?;
                transfer.expect_again(0)?;
                transfer.falls_silent_within(MOST_SENDS - 2)
            },
        )
        .within_seconds(8),
        Check::new("junk", "ignores datagrams that make no sense", (PAGE, "anyone can send you anything"), |target| {
            let mut stranger = Udp::open(target)?;
            for junk in [&b""[..], b"ACK 0", b"ACK", b"ACK x", b"GET", b"\xff\xfe", &[b'A'; 2_000]] {
                stranger.send(junk)?;
            }
            Transfer::start(target, "fine")?.finish_from(0)
        }),
    ]
}

struct Transfer {
    udp: Udp,
    word: &'static str,
}

impl Transfer {
    fn start(target: Target, word: &'static str) -> Verdict<Self> {
        let mut udp = Udp::open(target)?;
        udp.send(format!("GET {word}").as_bytes())?;
        Ok(Self { udp, word })
    }

    fn piece(&self, number: usize) -> Vec<u8> {
        let text = match self.word.get(number..=number) {
            Some(letter) => format!("DATA {number} {letter}"),
            None => format!("END {number}"),
        };
        text.into_bytes()
    }

    /// Skips copies of the piece before, which may still be on their way.
    fn await_piece(&self, number: usize) -> Verdict {
        let wanted = self.piece(number);
        loop {
            match self.udp.receive(self.udp.target) {
                Ok(datagram) if datagram == wanted => return Ok(()),
                Ok(datagram) if number > 0 && datagram == self.piece(number - 1) => {}
                Ok(datagram) => return Err(self.udp.failure(show(&wanted), show(&datagram))),
                Err(came) => return Err(self.udp.failure(show(&wanted), came)),
            }
        }
    }

    fn expect_again(&self, number: usize) -> Verdict {
        let again = |failure: Failure| Failure { expected: failure.expected + " again, as it had no ACK", ..failure };
        self.udp.expect(&self.piece(number)).map_err(again)
    }

    fn acknowledge(&mut self, number: usize) -> Verdict {
        self.await_piece(number)?;
        self.udp.send(format!("ACK {number}").as_bytes())
    }

    fn finish_from(mut self, first: usize) -> Verdict {
        for number in first..=self.word.len() {
            self.acknowledge(number)?;
        }
        Ok(())
    }

    fn stays_on_piece_1_after(mut self, datagrams: &[&str]) -> Verdict {
        for datagram in datagrams {
            self.udp.send(datagram.as_bytes())?;
        }
        self.udp.sent = format!("{}, while piece 1 was unacknowledged", datagrams.join(", "));
        self.expect_again(1)?;
        self.expect_again(1)?;
        self.finish_from(1)
    }

    fn falls_silent_within(&self, datagrams: usize) -> Verdict {
        let mut came = Vec::new();
        while came.len() <= datagrams {
            match self.udp.receive(self.udp.target.for_only(QUIET)) {
                Ok(datagram) => came.push(datagram),
                Err(_) => return Ok(()),
            }
        }
        Err(self.udp.failure("silence", format!("{}, {} more times so far", show(&came[0]), came.len())))
    }
}

fn lossy(target: Target) -> Verdict {
    let mut transfer = Transfer::start(target, "retransmission")?;
    let mut random = ChaCha8Rng::seed_from_u64(7);
    for number in 0..=transfer.word.len() {
        // The piece is lost, or its ACK is. Either way it must come again.
        while random.random_bool(LOSS) || random.random_bool(LOSS) {
            transfer.await_piece(number)?;
        }
        transfer.acknowledge(number)?;
    }
    Ok(())
}
