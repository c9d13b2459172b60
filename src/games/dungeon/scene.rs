//! Draws the part of the map that is around you. A cell is two columns wide, which makes it about square.

use std::time::{Duration, Instant};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Style};

use super::client::{DungeonClient, Topic};
use super::map::{Cell, Facing, Ground, Map};
use super::protocol::{Actor, State};
use crate::app::ui::theme;
use crate::multiplayer::{Name, PlayerId};

const FLASH_TIME: Duration = Duration::from_millis(200);

struct Scene<'a> {
    buffer: &'a mut Buffer,
    area: Rect,
    /// The cell in the top left corner of the area.
    corner: Cell,
}

pub fn draw(buffer: &mut Buffer, area: Rect, client: &DungeonClient, now: Instant) {
    let Some((_, map)) = &client.room else { return };
    let columns = area.width / 2;
    let rows = area.height;
    let top_left = map.top_left();
    let x = top_left.x + scroll(client.cell.x.saturating_sub(top_left.x), map.width(), columns);
    let y = top_left.y - scroll(top_left.y.saturating_sub(client.cell.y), map.height(), rows);
    let mut scene = Scene { buffer, area, corner: Cell { x, y } };
    for row in 0..i32::from(rows) {
        for column in 0..i32::from(columns) {
            scene.ground(map, Cell { x: x + column, y: y - row });
        }
    }
    let (dead, living): (Vec<_>, Vec<_>) = client.players.values().partition(|(_, it)| it.state == State::Dead);
    for (_, actor) in dead {
        scene.put(actor.cell, "† ", Style::new().fg(colour(client, actor.id)));
    }
    for &(cell, facing) in client.arrows.values() {
        scene.put(cell, ["↑ ", "↓ ", "←─", "─→"][facing as usize], Style::new().fg(theme::ORANGE).bold());
    }
    for (name, actor) in living.into_iter().filter(|(_, actor)| actor.id != client.you) {
        scene.actor(client, name, *actor);
    }
    if client.is_alive()
        && let Some((name, actor)) = client.players.get(&client.you)
    {
        // Where the server last said that you are. It trails you by a round trip.
        scene.put(actor.cell, "()", Style::new().fg(theme::BLUE));
        scene.actor(client, name, Actor { cell: client.cell, facing: client.facing, ..*actor });
    }
    for news in client.news.iter().filter(|news| now < news.at + FLASH_TIME) {
        if let Topic::Hit { cell, .. } = news.topic {
            scene.put(cell, "**", theme::PROBLEM.reversed());
        }
    }
}

/// How many cells of the map lie before the view. A map that fits is centred, and a larger one follows you.
fn scroll(you: i32, map: u32, view: u16) -> i32 {
    match map as i32 - i32::from(view) {
        hidden @ ..=0 => hidden / 2,
        hidden => you.saturating_sub(i32::from(view) / 2).clamp(0, hidden),
    }
}

pub fn colour(client: &DungeonClient, id: PlayerId) -> Color {
    if id == client.you { theme::BLUE } else { theme::player(id.0) }
}

/// One column that stands for a player: `@` for you, a bot's last digit, or a name's first letter.
pub fn initial(client: &DungeonClient, id: PlayerId, name: &Name) -> char {
    let digit = name.as_str().strip_prefix("bot-").and_then(|number| number.chars().last());
    let letter = digit.or(name.as_str().chars().next()).filter(char::is_ascii);
    if id == client.you { '@' } else { letter.map_or('&', |letter| letter.to_ascii_uppercase()) }
}

impl Scene<'_> {
    fn ground(&mut self, map: &Map, cell: Cell) {
        match map.ground(cell) {
            // A wall with floor below it shows its face.
            Ground::Wall if map.ground(cell.next(Facing::Down)) == Ground::Floor => self.put(cell, "▒▒", theme::FAINT),
            Ground::Wall => self.put(cell, "██", theme::FAINT),
            Ground::Floor => self.put(cell, "· ", theme::FAINT.dim()),
            Ground::Outside => {}
        }
    }

    fn actor(&mut self, client: &DungeonClient, name: &Name, actor: Actor) {
        let pointers =
            if actor.state == State::Idle { ['△', '▽', '◁', '▷'] } else { ['▲', '▼', '◄', '►'] };
        let letter = initial(client, actor.id, name);
        let pointer = pointers[actor.facing as usize];
        let glyphs = if actor.facing == Facing::Left { [pointer, letter] } else { [letter, pointer] };
        let style = Style::new().fg(colour(client, actor.id)).bold();
        let style = if actor.state == State::Attacking { style.reversed() } else { style };
        self.put(actor.cell, &String::from_iter(glyphs), style);
    }

    fn put(&mut self, cell: Cell, text: &str, style: Style) {
        let column = cell.x.saturating_sub(self.corner.x);
        let row = self.corner.y.saturating_sub(cell.y);
        if (0..i32::from(self.area.width / 2)).contains(&column) && (0..self.area.height.into()).contains(&row) {
            let x = self.area.x + 2 * column as u16;
            let y = self.area.y + row as u16;
            self.buffer.set_string(x, y, text, Style::reset().patch(style));
        }
    }
}
