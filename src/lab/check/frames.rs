//! Checks of frames and heartbeats, which chapters 3 and 4 share.

use std::time::{Duration, Instant};

use serde_json::json;

use super::player::{Dialect, HEARTBEAT, HELLO, brief, frame};
use super::probe::TIME_RAN_OUT;
use super::verdict::{Check, Target, Verdict};
use crate::transport::MAX_MESSAGE;

const FRAMES: &str = "docs/chapters/03-chat.md";
const SECOND: Duration = Duration::from_secs(1);
/// A frame's length, and a little of its JSON.
const PART_OF_A_FRAME: usize = 9;
/// Twice the 2 s between heartbeats, and long enough to listen for a second one.
const LONGEST_GAP: Duration = Duration::from_secs(4);
const LISTEN_FOR: Duration = Duration::from_secs(5);
/// Either side of the 10 s for which a peer may be silent.
const TOO_SOON: Duration = Duration::from_secs(8);
const WELL_AFTER: Duration = Duration::from_secs(13);

/// From the plain case to awkward ways of cutting the stream, and then the timers.
pub fn checks(dialect: Dialect) -> Vec<Check> {
    vec![
        Check::new(
            "split-writes",
            "waits for the rest of a frame",
            (FRAMES, "one read may bring part of a frame, even part of its length"),
            move |target| {
                let mut player = dialect.connect(target)?;
                player.tcp.write_byte_by_byte(&frame(&dialect.hello("Ann")))?;
                player.expect_welcome()
            },
        )
        .basic(),
        Check::new(
            "merged-writes",
            "finds every frame in one read",
            (FRAMES, "after one frame, look for another in what you already have"),
            move |target| {
                let mut player = dialect.join_alone(target, "Ann")?;
                let (messages, answers): (Vec<_>, Vec<_>) = (1..=20).map(dialect.exchange).unzip();
                player.tcp.write(&messages.iter().flat_map(frame).collect::<Vec<_>>())?;
                player.tcp.sent = format!("20 frames in one write, from {}", brief(&messages[0]));
                for answer in answers {
                    player.expect(answer)?;
                }
                Ok(())
            },
        )
        .basic(),
        Check::new(
            "heartbeat-in",
            "skips an empty frame, even before the hello",
            (FRAMES, "a length of 0 is a heartbeat wherever it comes, and not a message"),
            move |target| {
                let mut player = dialect.connect(target)?;
                let (message, answer) = (dialect.exchange)(1);
                player.tcp.write(&[&HEARTBEAT[..], &frame(&dialect.hello("Ann"))].concat())?;
                player.expect_welcome()?;
                player.expect(json!({"type": dialect.greeting}))?;
                player.tcp.write(&[&HEARTBEAT[..], &HEARTBEAT, &frame(&message)].concat())?;
                player.expect(answer)?;
                Ok(())
            },
        ),
        Check::new(
            "last-answer",
            "answers a message that arrives with the end of the stream",
            (HELLO, "at the end of a stream, handle its whole frames, send what is queued, and only then close"),
            move |target| {
                let mut player = dialect.join_alone(target, "Ann")?;
                let (message, answer) = (dialect.exchange)(1);
                player.send(&message)?;
                player.tcp.half_close();
                player.expect(answer)?;
                Ok(())
            },
        ),
        Check::new(
            "stalled-frame",
            "serves others while a frame is half sent",
            (FRAMES, "never wait for the rest of one client's frame"),
            move |target| {
                let mut pair = dialect.join_pair(target)?;
                let (message, _) = (dialect.exchange)(1);
                pair[0].tcp.write(&frame(&message)[..PART_OF_A_FRAME])?;
                std::thread::sleep(SECOND / 20);
                let newcomer = dialect.join_alone(target, "Cy");
                newcomer.map_err(|failure| failure.after("half a frame from another client"))?;
                Ok(())
            },
        ),
        Check::waiting(
            "heartbeat-out",
            "keeps sending heartbeats to a quiet client",
            (FRAMES, "send an empty frame after every 2 s with nothing to say"),
            move |target| {
                let mut pair = dialect.join_pair(target)?;
                let began = Instant::now();
                pair[0].tcp.sent = "a hello, and then nothing".to_owned();
                Ok(move || {
                    // The other one must stay, or the server would have something to say.
                    let [player, _other] = &mut pair;
                    while began.elapsed() < LISTEN_FOR {
                        player.tcp.target = target.within(LONGEST_GAP);
                        player.next_frame().map_err(|came| player.tcp.failure("a frame every 2 s or so", came))?;
                    }
                    Ok(())
                })
            },
        ),
        Check::waiting(
            "quiet-peer",
            "keeps a client that sends only heartbeats",
            (HELLO, "a heartbeat counts as hearing from a peer"),
            move |target| {
                let mut pair = dialect.join_pair(target)?;
                for player in &mut pair {
                    player.keep_alive()?;
                }
                Ok(move || {
                    let [player, _other] = &mut pair;
                    player.tcp.sent = "a heartbeat every 2 s".to_owned();
                    player.tcp.target = target.within(WELL_AFTER);
                    loop {
                        match player.next_frame() {
                            Ok(_) => {}
                            Err(came) if came.ends_with(TIME_RAN_OUT) => break Ok(()),
                            Err(came) => break Err(player.tcp.failure("the connection to stay open", came)),
                        }
                    }
                })
            },
        )
        .needing(&["heartbeat-in"]),
        Check::waiting(
            "silent-peer",
            "drops a client that is silent for 10 s, and says that it has gone",
            (
                HELLO,
                "TCP says nothing when a cable is pulled, so time each peer's silence, from the moment it connects",
            ),
            move |target| silent_peer(dialect, target),
        )
        .needing(&["heartbeat-in", "quiet-peer", "silent-newcomer", "departures", "same-name", "half-close"]),
    ]
}

fn silent_peer(dialect: Dialect, target: Target) -> Verdict<impl FnOnce() -> Verdict + use<>> {
    let [mut witness, mut silent] = dialect.join_pair(target)?;
    let began = Instant::now();
    let mut never_spoke = dialect.connect(target)?;
    witness.keep_alive()?;
    Ok(move || {
        silent.tcp.sent = "a hello, and then nothing".to_owned();
        silent.tcp.expect_end()?;
        if began.elapsed() < TOO_SOON {
            let came = format!("the end of it after {:.0?}", began.elapsed());
            return Err(silent.tcp.failure("the connection to stay open for 10 s", came));
        }
        witness.tcp.sent = "from another client, a hello and then nothing".to_owned();
        witness.skip_to((dialect.departure)(&silent), |_| true)?;
        never_spoke.tcp.expect_end()?;
        Ok(())
    })
}

pub fn rude_checks(dialect: Dialect) -> Vec<Check> {
    vec![
        Check::new(
            "largest-frame",
            "takes a frame of exactly 1 MiB",
            (HELLO, "a frame may be far longer than one read, and only a length over 1,048,576 is too much"),
            move |target| {
                let mut player = dialect.join_alone(target, "Ann")?;
                let (mut message, answer) = (dialect.exchange)(1);
                message["padding"] = json!("");
                message["padding"] = json!("x".repeat(MAX_MESSAGE - message.to_string().len()));
                player.send(&message)?;
                player.expect(answer)?;
                Ok(())
            },
        )
        .needing(&["json-forms"]),
        Check::new(
            "oversized",
            "closes at once on a length over 1 MiB",
            (FRAMES, "check a length, as an unsigned number, before you wait or allocate for it"),
            move |target| {
                for length in [MAX_MESSAGE as u32 + 1, u32::MAX] {
                    let mut player = dialect.connect(target)?;
                    player.tcp.write(&length.to_be_bytes())?;
                    player.expect_no_message("a close with no goodbye")?;
                    player.tcp.expect_end()?;
                }
                Ok(())
            },
        ),
    ]
}
