//! The referee. It pairs players, judges each move the moment it arrives, and moves for whoever runs out of time.
//!
//! A move that is illegal now is refused now. Keeping it for later would let a double click play your next turn.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::protocol::{Refusal, TicTacToe, ToClient, ToServer};
use super::rules::{Board, Cell, Mark, Outcome};
use crate::multiplayer::{Event, Name, PlayerId, Server};

pub const TURN_TIME: Duration = Duration::from_secs(10);

/// A table is known by the player who has O at it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct TableId(PlayerId);

struct Table {
    o: PlayerId,
    x: PlayerId,
    board: Board,
    phase: Phase,
}

#[derive(Clone, Copy)]
enum Phase {
    Turn { ends: Instant },
    Result { rematch_asked_by: Option<PlayerId> },
}

pub struct Referee {
    names: BTreeMap<PlayerId, Name>,
    waiting: Option<PlayerId>,
    seated: BTreeMap<PlayerId, TableId>,
    tables: BTreeMap<TableId, Table>,
    /// Every running turn's end, soonest first, so that one timer serves any number of games.
    clocks: BTreeSet<(Instant, TableId)>,
    random: ChaCha8Rng,
    pub games_finished: u64,
}

impl Referee {
    pub fn new(seed: u64) -> Self {
        Self {
            names: BTreeMap::new(),
            waiting: None,
            seated: BTreeMap::new(),
            tables: BTreeMap::new(),
            clocks: BTreeSet::new(),
            random: ChaCha8Rng::seed_from_u64(seed),
            games_finished: 0,
        }
    }

    /// Returns when the next player runs out of time.
    pub fn turn(&mut self, server: &mut Server<TicTacToe>, now: Instant) -> Option<Instant> {
        while let Some(event) = server.next_event() {
            match event {
                Event::Hello(guest) => {
                    let name = guest.name.clone();
                    let player = server.admit(guest);
                    self.names.insert(player, name);
                    self.find_opponent(player, server);
                }
                Event::Message(from, message) => self.on_message(from, message, server),
                Event::Left(player, _) => self.leave(player, server),
            }
        }
        self.run_clocks(server, now)
    }

    fn find_opponent(&mut self, player: PlayerId, server: &mut Server<TicTacToe>) {
        match self.waiting {
            Some(first) if first != player => {
                self.waiting = None;
                self.start_game(first, player, server);
            }
            _ => {
                self.waiting = Some(player);
                server.send(player, &ToClient::Waiting);
            }
        }
    }

    fn start_game(&mut self, o: PlayerId, x: PlayerId, server: &mut Server<TicTacToe>) {
        log::info!(target: "server", o:% = self.names[&o], x:% = self.names[&x]; "game");
        server.send(o, &ToClient::Start { you: Mark::O, opponent: self.names[&x].clone() });
        server.send(x, &ToClient::Start { you: Mark::X, opponent: self.names[&o].clone() });
        self.seated.insert(o, TableId(o));
        self.seated.insert(x, TableId(o));
        self.next_phase(o, x, Board::default(), server);
    }

    /// The board decides what comes next: a turn, or the result.
    fn next_phase(&mut self, o: PlayerId, x: PlayerId, board: Board, server: &mut Server<TicTacToe>) {
        let phase = match board.outcome() {
            None => {
                let ends = server.now() + TURN_TIME;
                self.clocks.insert((ends, TableId(o)));
                server.send_all([o, x], &ToClient::Turn { mark: board.to_move(), ms: TURN_TIME.as_millis() as u32 });
                Phase::Turn { ends }
            }
            Some(outcome) => {
                self.games_finished += 1;
                let result = match outcome {
                    Outcome::Win(mark, line) => ToClient::Result { winner: Some(mark), line: Some(line) },
                    Outcome::Draw => ToClient::Result { winner: None, line: None },
                };
                server.send_all([o, x], &result);
                Phase::Result { rematch_asked_by: None }
            }
        };
        self.tables.insert(TableId(o), Table { o, x, board, phase });
    }

    fn play(&mut self, player: PlayerId, cell: i64, server: &mut Server<TicTacToe>) -> Result<(), Refusal> {
        let (table, cell) = self.judge(player, cell)?;
        self.place(table, cell, false, server);
        Ok(())
    }

    fn judge(&self, player: PlayerId, cell: i64) -> Result<(TableId, Cell), Refusal> {
        let id = *self.seated.get(&player).ok_or(Refusal::NoGame)?;
        let table = &self.tables[&id];
        let Phase::Turn { .. } = table.phase else { return Err(Refusal::NoGame) };
        let mark = if player == table.o { Mark::O } else { Mark::X };
        if mark != table.board.to_move() {
            return Err(Refusal::NotYourTurn);
        }
        let cell = Cell::try_from(cell).map_err(|_| Refusal::OutOfRange)?;
        if table.board.at(cell).is_some() {
            return Err(Refusal::Occupied);
        }
        Ok((id, cell))
    }

    fn place(&mut self, id: TableId, cell: Cell, timed_out: bool, server: &mut Server<TicTacToe>) {
        let Table { o, x, board, .. } = self.clear_table(id);
        let mark = board.to_move();
        server.send_all([o, x], &ToClient::Placed { mark, cell, timed_out });
        self.next_phase(o, x, board.with(cell, mark), server);
    }

    /// Takes a table away, and stops its clock. A clock left running would ring in somebody else's turn.
    fn clear_table(&mut self, id: TableId) -> Table {
        let table = self.tables.remove(&id).expect("seats and clocks name only tables that exist");
        if let Phase::Turn { ends } = table.phase {
            self.clocks.remove(&(ends, id));
        }
        table
    }

    fn rematch(&mut self, player: PlayerId, server: &mut Server<TicTacToe>) -> Result<(), Refusal> {
        let Some(table) = self.seated.get(&player).and_then(|id| self.tables.get_mut(id)) else {
            self.find_opponent(player, server);
            return Ok(());
        };
        let o = table.o;
        let x = table.x;
        match &mut table.phase {
            Phase::Turn { .. } => return Err(Refusal::NotOver),
            Phase::Result { rematch_asked_by: Some(first) } if *first == player => {}
            Phase::Result { rematch_asked_by: Some(_) } => self.start_game(o, x, server),
            Phase::Result { rematch_asked_by } => {
                *rematch_asked_by = Some(player);
                let other = if player == o { x } else { o };
                server.send(other, &ToClient::RematchOffered);
            }
        }
        Ok(())
    }

    fn on_message(&mut self, from: PlayerId, message: ToServer, server: &mut Server<TicTacToe>) {
        let result = match message {
            ToServer::Move { cell } => self.play(from, cell, server),
            ToServer::Rematch => self.rematch(from, server),
        };
        if let Err(reason) = result {
            log::info!(target: "server", player = from.0, reason:%; "refused");
            server.send(from, &ToClient::Refused { reason });
        }
    }

    fn leave(&mut self, player: PlayerId, server: &mut Server<TicTacToe>) {
        self.names.remove(&player);
        if self.waiting == Some(player) {
            self.waiting = None;
        }
        if let Some(id) = self.seated.remove(&player) {
            let Table { o, x, .. } = self.clear_table(id);
            let other = if player == o { x } else { o };
            self.seated.remove(&other);
            server.send(other, &ToClient::OpponentLeft);
        }
    }

    fn run_clocks(&mut self, server: &mut Server<TicTacToe>, now: Instant) -> Option<Instant> {
        loop {
            let &(ends, id) = self.clocks.first()?;
            if ends > now {
                return Some(ends);
            }
            // Choose among the free cells. Guessing cells until one is free is how a last cell gets missed.
            let free = self.tables[&id].board.free_cells();
            let cell = *free.choose(&mut self.random).expect("a turn has a free cell");
            log::info!(target: "server", table = id.0.0, cell = cell.number(); "timeout");
            self.place(id, cell, true, server);
        }
    }
}
