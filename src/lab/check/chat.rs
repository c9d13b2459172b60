//! Checks for chapter 3: a chat server.

use serde_json::{Value, json};

use super::player::{Dialect, OUTSIDER, Player, brief, frame};
use super::verdict::{Check, Failure, TIMEOUT, Target, Verdict};
use crate::games::chat::protocol::MAX_TEXT_CHARACTERS;

const LESSON: &str = "docs/chapters/03-chat.md";
const WIRE: &str = "docs/wire/ch03.md";

pub const CHAT: Dialect = Dialect {
    chapter: "ch03",
    background: &["joined", "left"],
    greeting: "members",
    greeting_lesson: (WIRE, "`members` comes straight after the welcome"),
    departure: |member| json!({"type": "left", "id": member.id()}),
    exchange: |number| (say(&format!("message {number}")), said(&format!("message {number}"))),
    malformed: || vec![json!({"type": "say"}), json!({"type": "say", "text": 7})],
};

fn say(text: &str) -> Value {
    json!({"type": "say", "text": text})
}

fn said(text: &str) -> Value {
    json!({"type": "said", "text": text})
}

pub fn checks() -> Vec<Check> {
    vec![
        Check::new(
            "unicode",
            "carries text of any script",
            (WIRE, "a frame's length counts bytes, and not characters"),
            |target| {
                let mut player = CHAT.join_alone(target, "Ann")?;
                player.send(&say("안녕 👋 é"))?;
                player.expect(said("안녕 👋 é"))?;
                Ok(())
            },
        ),
        Check::new(
            "several-clients",
            "tells everyone who joins and speaks",
            (
                WIRE,
                "`members` has the newcomer and nobody who has left; `joined` goes to the others, and `said` to all",
            ),
            |target| Room::of(target, &["Ann", "Bo", "Cy"])?.talk(2, "hello all"),
        ),
        Check::new(
            "departures",
            "tells everyone who leaves, once, and lists them no more",
            (WIRE, "however a member's connection ends, take it out of the room and send one `left`"),
            departures,
        )
        .needing(&["several-clients", "unique-ids"]),
        Check::new("same-name", "keeps two members of one name apart", (WIRE, "know a member by its id"), |target| {
            let mut room = Room::of(target, &["Ann", "Ann", "Ann"])?;
            room.talk(0, "I was first")?;
            room.remove("the end of its stream", drop)?;
            room.talk(1, "still here")
        })
        .needing(&["several-clients", "departures"]),
        Check::new(
            "impostor",
            "names the speaker by its connection",
            (WIRE, "never believe a name or id inside a message"),
            |target| {
                let mut eve = CHAT.join_alone(target, "Eve")?;
                eve.send(&json!({"type": "say", "text": "hi", "name": "Ann", "id": 999_999}))?;
                eve.expect(json!({"type": "said", "name": "Eve", "id": eve.id()}))?;
                Ok(())
            },
        )
        .needing(&["json-forms"]),
        Check::new(
            "unchanged",
            "passes text on exactly as it came",
            (WIRE, "do not trim or clean it, and let a JSON library write it"),
            |target| {
                let mut room = Room::of(target, &["Ann"])?;
                for text in [" ", " a\tb\n", "\"\\<b>\0\x1b[2J", "e\u{301}"] {
                    room.talk(0, text)?;
                }
                Ok(())
            },
        )
        .needing(&["several-clients", "unicode"]),
        Check::new(
            "overlong",
            "refuses a long or empty message, to the speaker alone",
            (WIRE, "the limit is 1,000 code points, and the member stays"),
            |target| {
                let mut room = Room::of(target, &["Ann", "Bo"])?;
                for text in ["e\u{301}".repeat(MAX_TEXT_CHARACTERS / 2) + "e", String::new()] {
                    room.members[0].send(&say(&text))?;
                    let refusal = room.members[0].expect(json!({"type": "refused"}))?;
                    if !refusal["reason"].is_string() {
                        return Err(room.members[0].tcp.failure("a refusal with a \"reason\"", brief(&refusal)));
                    }
                }
                room.talk(0, &"🐌".repeat(MAX_TEXT_CHARACTERS))
            },
        )
        .needing(&["several-clients", "unicode"]),
        Check::new(
            "same-order",
            "gives everyone the messages in one order",
            (WIRE, "queue a message for all the members before you start on the next"),
            same_order,
        )
        .needing(&["several-clients"]),
        Check::new(
            "half-close",
            "passes on a message that arrives with the end of the stream",
            (LESSON, "handle the frames that you have before you handle the end"),
            |target| {
                let mut ann = CHAT.join_alone(target, "Ann")?;
                let mut bo = CHAT.join_alone(target, "Bo")?;
                bo.send(&say("last words"))?;
                bo.tcp.half_close();
                ann.tcp.sent = format!("from another client, {}", bo.tcp.sent);
                ann.expect(said("last words"))?;
                ann.expect(json!({"type": "left", "name": "Bo"}))?;
                Ok(())
            },
        )
        .needing(&["last-answer", "departures"]),
        Check::new(
            "dismissed",
            "announces a member who is sent away, and no stranger",
            (WIRE, "`left` is for anyone who was welcomed, and for nobody else"),
            |target| {
                let mut room = Room::of(target, &["Ann", "Bo"])?;
                drop(CHAT.connect(target)?);
                room.talk(0, "who was that?")?;
                let mut rude = room.members.pop().expect("two joined");
                rude.send(&json!({"type": "dance"}))?;
                room.all_expect(&format!("from Bo, {}", rude.tcp.sent), json!({"type": "left", "id": rude.id()}))
            },
        )
        .needing(&["departures", "silent-newcomer", "not-a-message"]),
        Check::new(
            "slow-reader",
            "keeps the room going while one member does not read",
            (LESSON, "give each member a queue, and never wait for a write"),
            slow_reader,
        )
        .needing(&["unicode", "overlong"])
        .within_seconds(15),
    ]
}

/// Members who skip no message, so one that should not have come is noticed at the next.
struct Room {
    members: Vec<Player>,
}

impl Room {
    fn of(target: Target, names: &[&str]) -> Verdict<Self> {
        let mut room = Self { members: Vec::new() };
        for name in names {
            room.admit(target, name)?;
        }
        Ok(room)
    }

    fn admit(&mut self, target: Target, name: &str) -> Verdict {
        let mut player = CHAT.join(target, name)?;
        player.background = &[];
        let list = player.expect(json!({"type": "members"}))?;
        let joined = json!({"type": "joined", "id": player.id(), "name": name});
        self.all_expect(&format!("from another client, {}", player.tcp.sent), joined)?;

        let entries = list["members"].as_array().into_iter().flatten();
        let insiders = entries.filter(|member| member["name"] != OUTSIDER);
        let listed: Vec<Value> = insiders.map(|member| json!({"id": member["id"], "name": member["name"]})).collect();
        let everyone = self.members.iter().chain([&player]);
        let present: Vec<Value> = everyone.map(|member| json!({"id": member.id(), "name": member.name})).collect();
        if listed.len() != present.len() || !present.iter().all(|member| listed.contains(member)) {
            return Err(player.tcp.failure(format!("these members, in any order: {}", json!(present)), brief(&list)));
        }
        self.members.push(player);
        Ok(())
    }

    fn all_expect(&mut self, cause: &str, wanted: Value) -> Verdict {
        for member in &mut self.members {
            member.tcp.sent = cause.to_owned();
            member.expect(wanted.clone())?;
        }
        Ok(())
    }

    fn talk(&mut self, speaker: usize, text: &str) -> Verdict {
        let speaker = &mut self.members[speaker];
        speaker.send(&say(text))?;
        let cause = format!("from {}, {}", speaker.name, speaker.tcp.sent);
        let wanted = json!({"type": "said", "id": speaker.id(), "name": speaker.name, "text": text});
        self.all_expect(&cause, wanted)
    }

    /// The newest member goes.
    fn remove(&mut self, how: &str, leave: fn(Player)) -> Verdict {
        let member = self.members.pop().expect("the room has a member");
        let cause = format!("from {}, {how}", member.name);
        let left = json!({"type": "left", "id": member.id(), "name": member.name});
        leave(member);
        self.all_expect(&cause, left)
    }
}

fn departures(target: Target) -> Verdict {
    let mut room = Room::of(target, &["Ann", "Bo", "Cy", "Di"])?;
    room.remove("the end of its stream", drop)?;
    room.remove("a reset of the connection", |member| member.tcp.reset())?;
    room.talk(0, "and then there were two")?;
    room.admit(target, "Ed")
}

fn same_order(target: Target) -> Verdict {
    const EACH: usize = 40;
    let mut room = Room::of(target, &["Ann", "Bo", "Cy"])?;
    for number in 0..EACH {
        for member in &mut room.members {
            member.send(&say(&format!("{} {number}", member.name)))?;
        }
    }
    let mut first_heard: Vec<Value> = Vec::new();
    for member in &mut room.members {
        member.tcp.sent = format!("{EACH} messages from each of three members, all at once");
        for index in 0..3 * EACH {
            if let Some(next) = first_heard.get(index) {
                member.expect(next.clone())?;
            } else {
                let heard = member.expect(json!({"type": "said"}))?;
                first_heard.push(heard);
            }
        }
    }
    Ok(())
}

fn say_in_a_burst(speaker: &mut Player, text: &str) -> Verdict {
    const TIMES: usize = 25;
    speaker.tcp.write(&frame(&say(text)).repeat(TIMES))?;
    for _ in 0..TIMES {
        speaker.expect(said(text))?;
    }
    Ok(())
}

/// Sends 6 MB past a member who never reads. Several speakers take turns, so that none is over the rate limit.
fn slow_reader(target: Target) -> Verdict {
    const SPEAKERS: usize = 6;
    const BURSTS_EACH: usize = 10;
    let _never_reads = CHAT.join_alone(target, OUTSIDER)?;
    let text = "🐌".repeat(MAX_TEXT_CHARACTERS);
    for _ in 0..SPEAKERS {
        let mut speaker = CHAT.join_alone(target, OUTSIDER)?;
        for _ in 0..BURSTS_EACH {
            speaker.tcp.target = target.within(TIMEOUT);
            let echoed = say_in_a_burst(&mut speaker, &text);
            let sent = "many long messages, while another member read none of them".to_owned();
            echoed.map_err(|failure| Failure { sent, expected: "each of them back".to_owned(), ..failure })?;
        }
    }
    Ok(())
}
