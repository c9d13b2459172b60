//! A game to start your own from: each player steers a digit along a line. See docs/your-own-game.md.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use socketlab::multiplayer::{Client, ClientEvent, Delivery, Ending, Event, Message, PlayerId, Protocol, Server};
use socketlab::netcode::{FixedStep, InputNumber, InputQueue, Interpolator, Predictor, Tick};

const TICK: Duration = Duration::from_millis(50);
/// The others are drawn this far in the past, so that there is a later snapshot to blend towards.
const INTERPOLATION_DELAY: Duration = TICK.saturating_mul(3);
const WIDTH: usize = 60;
/// How far apart the players start.
const SPACING: usize = 7;
const USUAL_ADDRESS: &str = "127.0.0.1:7000";

/// Where a player is on the line.
type Place = f32;
/// Where a player wants to go: -1 is left, 1 is right, and 0 is nowhere.
type Heading = i8;

/// The rules, for the server and for prediction alike. Only the sign is believed, so nobody can move faster.
fn walk(place: &mut Place, heading: &Heading) {
    let stride = f32::from(heading.signum());
    let right_edge = (WIDTH - 1) as Place;
    *place = (*place + stride).clamp(0.0, right_edge);
}

fn starting_place(id: PlayerId) -> Place {
    let column = id.0 as usize * SPACING % WIDTH;
    column as Place
}

struct Walk;

impl Protocol for Walk {
    const NAME: &str = "walk";
    type ToServer = Inputs;
    type ToClient = Snapshot;
}

/// Every heading that the server may not have yet. So a lost message is never missed.
#[derive(Serialize, Deserialize)]
struct Inputs {
    /// The number of the first heading.
    first: InputNumber,
    headings: Vec<Heading>,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    tick: Tick,
    /// Every input of yours before this one has been applied.
    next_input: InputNumber,
    places: BTreeMap<PlayerId, Place>,
}

impl Message for Inputs {
    const DELIVERY: Delivery = Delivery::Newest;
}

impl Message for Snapshot {
    const DELIVERY: Delivery = Delivery::Newest;
}

/// The server's side: the one true world.
#[derive(Default)]
struct World {
    places: BTreeMap<PlayerId, Place>,
    inputs: BTreeMap<PlayerId, InputQueue<Heading>>,
}

impl World {
    fn turn(&mut self, server: &mut Server<Walk>, step: &mut FixedStep, now: Instant) {
        self.handle_events(server);
        while let Some(tick) = step.tick(now) {
            self.move_players(step);
            self.send_snapshots(server, tick);
        }
    }

    fn handle_events(&mut self, server: &mut Server<Walk>) {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => {
                    let id = server.admit(guest);
                    self.inputs.insert(id, InputQueue::default());
                }
                Event::Message(id, Inputs { first, headings }) => {
                    let queue = self.inputs.entry(id).or_default();
                    queue.receive(first, headings);
                }
                Event::Left(id, _) => {
                    self.inputs.remove(&id);
                    self.places.remove(&id);
                }
            }
        }
    }

    fn move_players(&mut self, step: &FixedStep) {
        for (&id, queue) in &mut self.inputs {
            let place = self.places.entry(id).or_insert(starting_place(id));
            queue.make_up_for(step.skipped());
            for (_number, heading) in queue.tick() {
                walk(place, &heading);
            }
        }
    }

    fn send_snapshots(&self, server: &mut Server<Walk>, tick: Tick) {
        for (&id, queue) in &self.inputs {
            let snapshot = Snapshot { tick, next_input: queue.next_number(), places: self.places.clone() };
            server.send(id, &snapshot);
        }
    }
}

/// A player's side: you are predicted, and the others are interpolated.
struct View {
    id: PlayerId,
    heading: Heading,
    you: Predictor<Place, Heading>,
    others: Interpolator<BTreeMap<PlayerId, Place>>,
}

impl View {
    fn new() -> Self {
        Self { id: PlayerId(0), heading: 0, you: Predictor::default(), others: Interpolator::new(INTERPOLATION_DELAY) }
    }

    fn turn(&mut self, client: &mut Client<Walk>, step: &mut FixedStep, now: Instant) -> Result<(), Ending> {
        while let Some(event) = client.next_event() {
            match event {
                ClientEvent::Welcome(id) => self.id = id,
                ClientEvent::Message(snapshot) => self.take_snapshot(snapshot, now),
                ClientEvent::Left(why) => return Err(why),
            }
        }
        while step.tick(now).is_some() && client.is_connected() {
            self.steer(client);
        }
        Ok(())
    }

    fn take_snapshot(&mut self, snapshot: Snapshot, now: Instant) {
        let true_place = snapshot.places.get(&self.id).copied().unwrap_or(0.0);
        self.you.reconcile(true_place, snapshot.next_input, walk);
        let server_time = TICK * snapshot.tick.0;
        self.others.push(server_time, snapshot.places, now);
    }

    fn steer(&mut self, client: &mut Client<Walk>) {
        if self.you.has_room() {
            self.you.predict(self.heading, walk);
        }
        let (first, unacknowledged) = self.you.unacknowledged();
        let headings = unacknowledged.iter().copied().collect();
        client.send(&Inputs { first, headings });
    }

    fn draw(&self, now: Instant) -> String {
        let Some(blend) = self.others.sample(now) else { return String::new() };
        let mut line = ['.'; WIDTH];
        for (id, to) in blend.to {
            let from = blend.from.get(id).unwrap_or(to);
            let blended = from + (to - from) * blend.fraction;
            let place = if *id == self.id { self.you.state } else { blended };
            let column = (place.round() as usize).min(WIDTH - 1);
            line[column] = last_digit(*id);
        }
        format!("you are {}  {}", self.id, String::from_iter(line))
    }
}

fn last_digit(id: PlayerId) -> char {
    let digit = (id.0 % 10) as u8;
    char::from(b'0' + digit)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut args = std::env::args().skip(1);
    let role = args.next().unwrap_or_default();
    let address = args.next().unwrap_or(USUAL_ADDRESS.to_owned());
    match role.as_str() {
        "server" => serve(&address),
        "join" => join(&address),
        _ => Err("say `server` or `join`, and then perhaps an address".into()),
    }
}

fn serve(address: &str) -> Result<(), Box<dyn Error>> {
    let mut step = FixedStep::new(TICK, Instant::now());
    let mut server = Server::listen(address)?;
    let mut world = World::default();
    println!("listening on {}", server.address());
    loop {
        let now = server.receive(Some(step.next_deadline()))?;
        world.turn(&mut server, &mut step, now);
        server.flush();
    }
}

fn join(address: &str) -> Result<(), Box<dyn Error>> {
    let mut step = FixedStep::new(TICK, Instant::now());
    let mut client = Client::connect(address, "player")?;
    let mut view = View::new();
    let lines = typed_lines();
    println!("Enter a for left, d for right, or s to stop. Ctrl-C quits.");
    loop {
        let now = client.receive(Some(step.next_deadline()))?;
        for line in lines.try_iter() {
            view.heading = heading_for(&line);
        }
        view.turn(&mut client, &mut step, now).map_err(|why| why.to_string())?;
        client.flush();
        eprint!("\r{}  ", view.draw(now));
    }
}

/// Reading a line blocks, so a thread does it. An engine would give you its keys here.
fn typed_lines() -> Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        for line in std::io::stdin().lines() {
            let Ok(line) = line else { break };
            if sender.send(line).is_err() {
                break;
            }
        }
    });
    lines
}

fn heading_for(line: &str) -> Heading {
    match line.chars().last() {
        Some('a') => -1,
        Some('d') => 1,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use socketlab::multiplayer::{Network, TransportKind};
    use socketlab::sim::Sim;

    use super::*;

    /// With this many inputs on their way, a player is further behind than the link explains.
    const LAGGING: usize = 12;

    struct Player {
        client: Client<Walk>,
        view: View,
        step: FixedStep,
    }

    #[test]
    fn under_loss_everyone_ends_with_the_same_picture_and_a_leaver_changes_nobodys_id() -> Result<(), Box<dyn Error>> {
        let sim = Sim::new("delay=60ms,loss=20%".parse()?, 1);
        let mut server = Server::listen_on(Network::simulated(&sim), "127.0.0.1:7000")?;
        let mut world = World::default();
        let mut server_step = FixedStep::new(TICK, sim.now());
        let mut players = Vec::new();
        for name in ["Ann", "Bo", "Cy"] {
            let client = Client::connect_on(Network::simulated(&sim), server.address(), name, TransportKind::Udp)?;
            players.push(Player { client, view: View::new(), step: FixedStep::new(TICK, sim.now()) });
        }

        while sim.elapsed() < Duration::from_secs(8) {
            let second = sim.elapsed().as_secs();
            // The server stalls during the fourth second, as at a breakpoint.
            if second != 3 {
                let now = server.receive(None)?;
                world.turn(&mut server, &mut server_step, now);
                server.flush();
            }
            for Player { client, view, step } in &mut players {
                let now = client.receive(None)?;
                // All walk right during the third second, and then player 1 leaves.
                view.heading = if second == 2 { 1 } else { 0 };
                if view.id == PlayerId(1) && second == 4 {
                    client.leave();
                }
                let outcome = view.turn(client, step, now);
                assert!(matches!(outcome, Ok(()) | Err(Ending::Left)));
                client.flush();
            }
            sim.advance(Duration::from_millis(1));
        }

        // Twenty ticks to the right: no input was lost, and none was applied twice.
        assert_eq!(world.places, BTreeMap::from([(PlayerId(2), 14.0 + 20.0), (PlayerId(3), 21.0 + 20.0)]));
        for player in players.iter().filter(|player| player.client.is_connected()) {
            let picture = player.view.draw(sim.now());
            assert!(picture.ends_with(".2......3.................."));
            let (_, unacknowledged) = player.view.you.unacknowledged();
            assert!(unacknowledged.len() < LAGGING, "the stall has left no lag behind");
        }
        Ok(())
    }
}
