//! The numbers of the game. A client follows them to be polite, and the server enforces them.

use std::time::Duration;

pub const STEPS_PER_SECOND: u32 = 8;
pub const STEP_TIME: Duration = Duration::from_millis(1000 / STEPS_PER_SECOND as u64);
/// A network bunches up steps that left evenly spaced, so this many may be saved up and arrive together.
pub const STEP_BURST: u32 = 4;

/// The least time between two attacks, of either kind.
pub const COOLDOWN: Duration = Duration::from_millis(500);
/// An arrow's time in each cell: 20 cells a second.
pub const ARROW_STEP: Duration = Duration::from_millis(50);
pub const ARROW_RANGE: u32 = 10;

pub const FULL_HEALTH: u8 = 5;
pub const PUNCH_DAMAGE: u8 = 3;
pub const ARROW_DAMAGE: u8 = 2;
/// The hit points that a knockout gives back to whoever landed it.
pub const KNOCKOUT_HEALING: u8 = 1;
pub const RESPAWN_TIME: Duration = Duration::from_secs(2);
pub const KNOCKOUTS_TO_WIN: u8 = 10;

/// How long a player is shown as moving or attacking after doing so.
pub const POSE_TIME: Duration = Duration::from_millis(250);

/// Every step goes to everyone in the room, so the work grows with the square of this.
pub const MAX_ROOM_PLAYERS: usize = 128;
/// A request of two bytes is answered with a whole map, so it cannot be made often.
pub const ROOM_CHANGE_TIME: Duration = Duration::from_secs(1);
