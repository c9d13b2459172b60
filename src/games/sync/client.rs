//! The sync client. You move at once, because your own position is yours. Everyone else is drawn from snapshots, a
//! little in the past.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::PositionSync;
use super::accounts::Login;
use super::age::AgeMeter;
use super::protocol::{Answer, Ask, MAX_PLAYERS, Position, RequestId, TickRate, ToClient, ToServer};
use super::walker::{Point, Walker};
use crate::cli::name::Name;
use crate::cli::text::printable;
use crate::netcode::{FixedStep, Interpolator};
use crate::run::{Client, ClientOutbox, PlayerId};

/// A smaller move than this is not worth a message, unless it is the last.
const WORTH_SENDING: f32 = 0.1;
/// How far in the past others are drawn, in snapshot intervals.
const DELAY_IN_INTERVALS: f32 = 2.2;

pub(super) type Outbox = ClientOutbox<PositionSync>;
type Snapshot = Vec<(PlayerId, Position)>;

#[derive(Default)]
pub struct SyncClient {
    pub you: PlayerId,
    pub online: BTreeMap<PlayerId, Name>,
    /// `None` for a watcher.
    pub avatar: Option<Avatar>,
    /// `None` until the server has let us in.
    snapshots: Option<Interpolator<Snapshot>>,
    unanswered: BTreeSet<RequestId>,
    last_request: RequestId,
    pub only_watches: bool,
    /// Uploads follow the server's rate unless this is set.
    pub upload_rate: Option<TickRate>,
    pub login: Login,
    pub age: Option<AgeMeter>,
}

pub struct Avatar {
    pub walker: Walker,
    moved_at: Instant,
    beat: FixedStep,
    uploads: u32,
    last_upload: Point,
    /// Whether the last upload was a resting place.
    rested: bool,
}

impl Avatar {
    /// Brings the walker up to date, so that an order given now counts from now.
    pub fn walker_at(&mut self, now: Instant) -> &mut Walker {
        self.walker.advance(now - std::mem::replace(&mut self.moved_at, now));
        &mut self.walker
    }

    fn has_news(&self) -> bool {
        !(self.rested && self.walker.is_resting() && self.walker.position() == self.last_upload)
    }

    fn upload_if_due(&mut self, out: &mut Outbox) -> Option<Instant> {
        let walker = self.walker_at(out.now());
        let (position, resting) = (walker.position(), walker.is_resting());
        let worth_sending = resting || position.distance(self.last_upload) > WORTH_SENDING;
        if self.beat.take_due(out.now()) && self.has_news() && worth_sending {
            (self.uploads, self.last_upload, self.rested) = (self.uploads + 1, position, resting);
            out.send(&ToServer::Upload { number: self.uploads, position: position.into(), resting });
        }
        self.has_news().then_some(self.beat.next_deadline())
    }
}

impl SyncClient {
    /// Where to draw each player who is online: between two snapshots if `smooth`, and else at the newest.
    pub fn view(&self, now: Instant, smooth: bool) -> Vec<(PlayerId, Point)> {
        self.online.keys().filter_map(|&player| Some((player, self.place_of(player, now, smooth)?))).collect()
    }

    fn place_of(&self, player: PlayerId, now: Instant, smooth: bool) -> Option<Point> {
        let snapshots = self.snapshots.as_ref()?;
        match &self.avatar {
            Some(avatar) if player == self.you => Some(avatar.walker.position()),
            _ if smooth => {
                let blend = snapshots.sample(now)?;
                let to = find(blend.to, player)?;
                // A newcomer is in the later snapshot only.
                Some(find(blend.from, player).unwrap_or(to).towards(to, blend.fraction))
            }
            _ => find(snapshots.newest()?.1, player),
        }
    }

    pub(super) fn request(&mut self, ask: Ask, out: &mut Outbox) {
        self.last_request.0 += 1;
        self.unanswered.insert(self.last_request);
        out.send(&ToServer::Request { id: self.last_request, ask });
    }

    fn answered(&mut self, answer: Answer, out: &mut Outbox) {
        match answer {
            Answer::Entered { position, rate } => {
                self.snapshots = Some(Interpolator::new(rate.period().mul_f32(DELAY_IN_INTERVALS)));
                self.avatar = position.map(|position| {
                    let (walker, now) = (Walker::new(position.into()), out.now());
                    let beat = FixedStep::new(self.upload_rate.unwrap_or(rate).period(), now);
                    Avatar { walker, moved_at: now, beat, uploads: 0, last_upload: walker.position(), rested: true }
                });
                self.request(Ask::ListOnline, out);
            }
            Answer::Online(players) => {
                self.online = players.into_iter().take(MAX_PLAYERS).collect();
                out.report(format_args!(
                    "online: {}",
                    self.online.values().map(Name::as_str).collect::<Vec<_>>().join(", ")
                ));
            }
            Answer::Refused(reason) => out.fail(format!("the server refused us: {}", printable(&reason))),
            Answer::Account(reply) => Login::hear(self, reply, out),
        }
    }

    fn steer(&mut self, out: &Outbox) -> Result<&mut Walker, String> {
        Ok(self.avatar.as_mut().ok_or("a watcher cannot move")?.walker_at(out.now()))
    }
}

impl Client<PositionSync> for SyncClient {
    fn joined(&mut self, you: PlayerId, out: &mut Outbox) {
        self.you = you;
        let ask = if self.only_watches { Ask::Watch } else { self.login.begin().unwrap_or(Ask::Enter) };
        self.request(ask, out);
    }

    fn message(&mut self, message: ToClient, out: &mut Outbox) {
        match message {
            ToClient::Response { id, answer } if self.unanswered.remove(&id) => self.answered(answer, out),
            ToClient::Response { .. } => out.fail("the server answered a request that was never made"),
            ToClient::Joined { player, name } if self.online.len() < MAX_PLAYERS => {
                out.report(format_args!("{name} joined"));
                self.online.insert(player, name);
            }
            ToClient::Joined { .. } => out.fail("the server overfilled its field"),
            ToClient::Left { player } => {
                if let Some(name) = self.online.remove(&player) {
                    out.report(format_args!("{name} left"));
                }
            }
            ToClient::Positions { sent_ms, mut everyone } => {
                // Over UDP a snapshot can overtake the response that lets us in.
                let Some(snapshots) = &mut self.snapshots else { return };
                let sent = Duration::from_millis(sent_ms);
                everyone.truncate(MAX_PLAYERS);
                snapshots.push(sent, everyone, out.now());
                self.age.iter_mut().for_each(|meter| meter.hold(sent, out.now()));
            }
        }
    }

    fn line(&mut self, line: &str, out: &mut Outbox) -> Result<(), String> {
        let number = |word: &str| word.parse().ok().filter(|n: &f32| n.is_finite()).ok_or("`go` takes two numbers");
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [] => {}
            ["go", x, y] => self.steer(out)?.destination = Point::on_ground(number(x)?, number(y)?),
            ["jump"] => self.steer(out)?.jump(),
            ["who"] => self.request(Ask::ListOnline, out),
            ["where"] => {
                for (player, Point { x, y, z }) in self.view(out.now(), false) {
                    out.report(format_args!("{} is at {x:.2} {y:.2} {z:.2}", self.online[&player]));
                }
            }
            _ => return Err("the actions are `go X Y`, `jump`, `who` and `where`".to_owned()),
        }
        Ok(())
    }

    fn update(&mut self, out: &mut Outbox) -> Option<Instant> {
        self.age.iter_mut().for_each(|meter| meter.sample_until(out.now()));
        self.avatar.as_mut()?.upload_if_due(out)
    }

    fn is_admitted(&self) -> bool {
        self.snapshots.is_some()
    }

    fn is_busy(&self) -> bool {
        !self.unanswered.is_empty() || self.avatar.as_ref().is_some_and(Avatar::has_news)
    }
}

fn find(snapshot: &Snapshot, player: PlayerId) -> Option<Point> {
    let index = snapshot.binary_search_by_key(&player, |(id, _)| *id).ok()?;
    Some(snapshot[index].1.into())
}
