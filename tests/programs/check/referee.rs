//! Chapter 4's referee, on the server in `framed.rs`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::framed::{Client, Conn, End, Game, Hub};
use super::mistakes::Mistake::*;

const MARKS: [&str; 2] = ["O", "X"];
const LINES: [[i64; 3]; 8] = [[1, 2, 3], [4, 5, 6], [7, 8, 9], [1, 4, 7], [2, 5, 8], [3, 6, 9], [1, 5, 9], [3, 5, 7]];
const TURN: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Referee {
    waiting: Option<Conn>,
    /// By who has O.
    tables: BTreeMap<Conn, Table>,
    timeouts: usize,
}

#[derive(Default)]
struct Table {
    players: [Conn; 2],
    moves: Vec<i64>,
    is_over: bool,
    timers: Vec<Instant>,
    asked: BTreeSet<Conn>,
    queued: Option<i64>,
}

impl Table {
    fn tell(&self, hub: &Hub, message: Value) {
        for &player in &self.players {
            hub.send(player, message.clone());
        }
    }

    fn start(&mut self, hub: &Hub) {
        for seat in [0, 1] {
            let opponent = hub.clients.get(&self.players[1 - seat]).and_then(|client| client.name.clone());
            hub.send(self.players[seat], json!({"type": "start", "you": MARKS[seat], "opponent": opponent}));
        }
        self.moves.clear();
        self.asked.retain(|_| hub.does(KeepsRequests));
        self.is_over = false;
        self.begin_turn(hub);
    }

    fn begin_turn(&mut self, hub: &Hub) {
        self.tell(hub, json!({"type": "turn", "mark": MARKS[self.moves.len() % 2], "ms": 10_000}));
        self.timers
            .extend((!hub.does(NoTimer)).then(|| Instant::now() + if hub.does(ShortTurn) { TURN / 2 } else { TURN }));
    }

    fn place(&mut self, hub: &Hub, cell: i64, timed_out: bool) {
        let mark = MARKS[self.moves.len() % 2];
        self.moves.push(cell);
        self.tell(hub, json!({"type": "placed", "mark": mark, "cell": cell, "timed_out": timed_out}));
        let own = Vec::from_iter(self.moves.iter().rev().step_by(2).copied());
        let lines = &LINES[..8 - usize::from(hub.does(MissesADiagonal))];
        let line = lines.iter().find(|line| line.iter().all(|cell| own.contains(cell)));
        let line = line.filter(|_| self.moves.len() < 9 || !hub.does(FullBoardFirst));
        self.is_over = line.is_some() || self.moves.len() == 9;
        self.timers.retain(|_| hub.does(if self.is_over { ClockAfterResult } else { StaleTimer }));
        match line {
            Some(line) if hub.does(LineAsPlayed) => {
                let played = Vec::from_iter(self.moves.iter().filter(|cell| line.contains(cell)));
                self.tell(hub, json!({"type": "result", "winner": mark, "line": played}));
            }
            None if self.is_over && hub.does(DrawWithoutLine) => {
                self.tell(hub, json!({"type": "result", "winner": null}))
            }
            _ if self.is_over => self.tell(hub, json!({"type": "result", "winner": line.map(|_| mark), "line": line})),
            _ => {
                self.begin_turn(hub);
                if let Some(cell) = self.queued.take() {
                    self.place(hub, cell, false);
                }
            }
        }
    }

    fn judge(&mut self, hub: &Hub, player: Conn, cell: i64) -> Result<(), &'static str> {
        let cell = if hub.does(WrapsCells) { (cell as i32).into() } else { cell };
        match cell {
            _ if self.is_over && !hub.does(PlaysOn) => Err("no_game"),
            ..1 | 10.. if hub.does(RangeBeforeTurn) => Err("out_of_range"),
            _ if player != self.players[self.moves.len() % 2] => {
                self.queued = hub.does(QueuesMoves).then_some(cell);
                Err("not_your_turn")
            }
            ..1 | 10.. => Err("out_of_range"),
            _ if self.moves.contains(&cell) && !hub.does(OverwritesCells) => Err("occupied"),
            _ => {
                self.place(hub, cell, false);
                Ok(())
            }
        }
    }

    fn rematch(&mut self, hub: &Hub, player: Conn) -> Result<(), &'static str> {
        if !self.is_over {
            self.asked.extend(hub.does(RemembersEarlyRematch).then_some(player));
            return Err("not_over");
        }
        let is_repeat = !self.asked.insert(player);
        if self.asked.len() == 2 || (is_repeat && hub.does(CountsRequests)) {
            if hub.does(SwapsMarks) {
                self.players.reverse();
            }
            self.start(hub);
        } else {
            hub.send(self.players[usize::from(self.players[0] == player)], json!({"type": "rematch_offered"}));
        }
        Ok(())
    }
}

impl Game for Referee {
    const CHAPTER: &str = "ch04";

    fn join(&mut self, hub: &Hub, conn: Conn) {
        let name = |conn| hub.clients.get(&conn).map(|client| &client.name);
        let is_self = |&first: &Conn| if hub.does(KeyedByName) { name(first) == name(conn) } else { first == conn };
        let Some(first) = self.waiting.take().filter(|first| !is_self(first) || hub.does(PairsWithSelf)) else {
            self.waiting = Some(conn);
            return hub.send(conn, json!({"type": "waiting"}));
        };
        self.tables.retain(|_, _| !hub.does(OneGame));
        let players = if hub.does(SecondIsO) { [conn, first] } else { [first, conn] };
        self.tables.entry(first).insert_entry(Table { players, ..Table::default() }).get_mut().start(hub);
    }

    fn message(&mut self, hub: &Hub, conn: Conn, message: &Value) -> Option<()> {
        let table = self.tables.values_mut().find(|table| table.players.contains(&conn));
        let cell = if message["type"] == "move" { Some(message["cell"].as_i64()?) } else { None };
        (cell.is_some() || message["type"] == "rematch").then_some(())?;
        match (table, cell) {
            (None, None) => self.join(hub, conn),
            (None, Some(_)) => hub.send(conn, json!({"type": "refused", "reason": "no_game"})),
            (Some(table), _) => {
                let verdict =
                    if let Some(cell) = cell { table.judge(hub, conn, cell) } else { table.rematch(hub, conn) };
                let Err(reason) = verdict else { return Some(()) };
                let refusal = json!({"type": "refused", "reason": reason});
                if hub.does(RefusesAloud) {
                    table.tell(hub, refusal)
                } else {
                    hub.send(conn, refusal)
                }
                if hub.does(RefusalRestartsClock) {
                    for at in &mut table.timers {
                        *at = Instant::now() + TURN;
                    }
                }
            }
        }
        Some(())
    }

    fn leave(&mut self, hub: &Hub, conn: Conn, _: &Client, _: End) {
        self.waiting.take_if(|waiting| *waiting == conn && !hub.does(GhostInWaitingSlot));
        let Some((_, table)) = self.tables.extract_if(.., |_, table| table.players.contains(&conn)).next() else {
            return;
        };
        let other = table.players[usize::from(table.players[0] == conn)];
        if !(table.is_over && hub.does(NoLeaveAfterResult)) {
            hub.send(other, json!({"type": "opponent_left"}));
        }
        if hub.does(PairsUnasked) && self.waiting.is_none() {
            self.waiting = Some(other);
        }
    }

    fn tick(&mut self, hub: &Hub) {
        for table in self.tables.values_mut() {
            if table.timers.extract_if(.., |at| *at <= Instant::now()).count() > 0 {
                let last = if hub.does(NeverPicksNine) { 8 } else { 9 };
                let free = Vec::from_iter((1..=last).filter(|cell| !table.moves.contains(cell)));
                // To the checker, a count is as good as chance.
                self.timeouts += usize::from(!hub.does(FirstFreeCell));
                if let Some(&cell) = free.iter().cycle().nth(self.timeouts) {
                    table.place(hub, cell, true);
                }
            }
        }
    }
}
