//! The sync client. You move at once, because your own position is yours. Everyone else is drawn from snapshots, a
//! little in the past.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::extension::Reply;
use super::protocol::{Answer, Ask, MAX_PLAYERS, Position, PositionSync, RequestId, TickRate, ToClient, ToServer};
use super::walker::{Point, Walker};
use crate::multiplayer::text::printable;
use crate::multiplayer::{Client, ClientEvent, Name, PlayerId};
use crate::netcode::{FixedStep, Interpolator};

/// A smaller move than this is not worth a message, unless it is the last.
const WORTH_SENDING: f32 = 0.1;
/// How far in the past others are drawn, in snapshot intervals.
const DELAY_IN_INTERVALS: f32 = 2.2;

type Snapshot = Vec<(PlayerId, Position)>;

#[derive(Default)]
pub struct SyncClient {
    pub you: PlayerId,
    pub online: BTreeMap<PlayerId, Name>,
    /// `None` for a watcher.
    pub avatar: Option<Avatar>,
    /// `None` until the server has let us in.
    pub(super) snapshots: Option<Interpolator<Snapshot>>,
    unanswered: BTreeSet<RequestId>,
    last_request: RequestId,
    /// What to ask for after the welcome: to enter, as a rule, or to watch.
    pub first_request: Ask,
    /// Uploads follow the server's rate unless this is set.
    pub upload_rate: Option<TickRate>,
    /// An answer that is for whoever built on this client.
    pub extension_reply: Option<Reply>,
    /// What has happened, in words. Whoever prints them takes them.
    pub reports: Vec<String>,
}

pub struct Avatar {
    pub walker: Walker,
    moved_at: Instant,
    step: FixedStep,
    uploads: u32,
    last_upload: Point,
    /// Whether the last upload was a resting place.
    rested: bool,
}

impl Avatar {
    fn new(position: Position, upload_rate: TickRate, now: Instant) -> Self {
        let walker = Walker::new(position.into());
        let step = FixedStep::new(upload_rate.period(), now);
        Self { walker, moved_at: now, step, uploads: 0, last_upload: walker.position(), rested: true }
    }

    /// Brings the walker up to date, so that an order given now counts from now.
    pub fn walker_at(&mut self, now: Instant) -> &mut Walker {
        self.walker.advance(now - self.moved_at);
        self.moved_at = now;
        &mut self.walker
    }

    fn has_news(&self) -> bool {
        let is_still = self.rested && self.walker.is_resting();
        !is_still || self.walker.position() != self.last_upload
    }

    fn upload_if_due(&mut self, net: &mut Client<PositionSync>, now: Instant) -> Option<Instant> {
        let walker = self.walker_at(now);
        let position = walker.position();
        let resting = walker.is_resting();
        let worth_sending = resting || position.distance(self.last_upload) > WORTH_SENDING;
        let is_due = self.step.take_due(now);
        if is_due && self.has_news() && worth_sending {
            self.uploads += 1;
            self.last_upload = position;
            self.rested = resting;
            net.send(&ToServer::Upload { number: self.uploads, position: position.into(), resting });
        }
        self.has_news().then_some(self.step.next_deadline())
    }
}

impl SyncClient {
    /// Where to draw each player who is online: between two snapshots if `smooth`, and else at the newest.
    pub fn view(&self, now: Instant, smooth: bool) -> Vec<(PlayerId, Point)> {
        self.online.keys().filter_map(|&player| Some((player, self.place_of(player, now, smooth)?))).collect()
    }

    fn place_of(&self, player: PlayerId, now: Instant, smooth: bool) -> Option<Point> {
        let snapshots = self.snapshots.as_ref()?;
        if player == self.you
            && let Some(avatar) = &self.avatar
        {
            return Some(avatar.walker.position());
        }
        if !smooth {
            let (_, newest) = snapshots.newest()?;
            return find(newest, player);
        }
        let blend = snapshots.sample(now)?;
        let to = find(blend.to, player)?;
        // A newcomer is in the later snapshot only.
        let from = find(blend.from, player).unwrap_or(to);
        Some(from.towards(to, blend.fraction))
    }

    pub(super) fn request(&mut self, ask: Ask, net: &mut Client<PositionSync>) {
        self.last_request.0 += 1;
        self.unanswered.insert(self.last_request);
        net.send(&ToServer::Request { id: self.last_request, ask });
    }

    fn answered(&mut self, answer: Answer, net: &mut Client<PositionSync>) {
        match answer {
            Answer::Entered { position, rate } => {
                self.snapshots = Some(Interpolator::new(rate.period().mul_f32(DELAY_IN_INTERVALS)));
                let upload_rate = self.upload_rate.unwrap_or(rate);
                self.avatar = position.map(|position| Avatar::new(position, upload_rate, net.now()));
                self.request(Ask::ListOnline, net);
            }
            Answer::Online(players) => {
                self.online = players.into_iter().take(MAX_PLAYERS).collect();
                let names: Vec<_> = self.online.values().map(Name::as_str).collect();
                self.reports.push(format!("online: {}", names.join(", ")));
            }
            Answer::Refused(reason) => net.fail(format!("the server refused us: {}", printable(&reason))),
            Answer::Extension(reply) => self.extension_reply = Some(reply),
        }
    }

    /// Whether an answer or an upload is still to come.
    pub fn is_busy(&self) -> bool {
        !self.unanswered.is_empty() || self.avatar.as_ref().is_some_and(Avatar::has_news)
    }

    pub fn turn(&mut self, net: &mut Client<PositionSync>, now: Instant) -> Option<Instant> {
        while let Some(event) = net.next_event() {
            match event {
                ClientEvent::Welcome(you) => {
                    self.you = you;
                    self.request(self.first_request.clone(), net);
                }
                ClientEvent::Message(message) => self.on_message(message, net),
                ClientEvent::Left(_) => {}
            }
        }
        self.avatar.as_mut()?.upload_if_due(net, now)
    }

    pub fn on_message(&mut self, message: ToClient, net: &mut Client<PositionSync>) {
        match message {
            ToClient::Response { id, answer } => {
                let was_asked = self.unanswered.remove(&id);
                if was_asked {
                    self.answered(answer, net);
                } else {
                    net.fail("the server answered a request that was never made");
                }
            }
            ToClient::Joined { player, name } if self.online.len() < MAX_PLAYERS => {
                self.reports.push(format!("{name} joined"));
                self.online.insert(player, name);
            }
            ToClient::Joined { .. } => net.fail("the server overfilled its field"),
            ToClient::Left { player } => {
                if let Some(name) = self.online.remove(&player) {
                    self.reports.push(format!("{name} left"));
                }
            }
            ToClient::Positions { sent_ms, mut everyone } => {
                // Over UDP a snapshot can overtake the response that lets us in.
                let Some(snapshots) = &mut self.snapshots else { return };
                everyone.truncate(MAX_PLAYERS);
                snapshots.push(Duration::from_millis(sent_ms), everyone, net.now());
            }
        }
    }
}

fn find(snapshot: &Snapshot, player: PlayerId) -> Option<Point> {
    let index = snapshot.binary_search_by_key(&player, |(id, _)| *id).ok()?;
    let (_, position) = snapshot[index];
    Some(position.into())
}
