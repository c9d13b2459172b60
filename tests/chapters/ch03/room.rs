//! A room of bots, in simulation.

use std::time::Duration;

use crossterm::event::KeyCode;
use jiff::tz::TimeZone;
use socketlab::app::ui::Input;
use socketlab::app::{Bot, Screen};
use socketlab::games::chat::bot::ChatBot;
use socketlab::games::chat::client::ChatClient;
use socketlab::games::chat::protocol::Chat;
use socketlab::games::chat::screen::ChatScreen;
use socketlab::games::chat::server::ChatServer;
use socketlab::transport::TransportKind::{Tcp, Udp};

use crate::common::{self, Playtest};

/// Six bots, over both transports, who talk for two minutes.
fn room(link: &str, seed: u64) -> Playtest<Chat> {
    let mut sim = Playtest::new(ChatServer::default(), link.parse().unwrap(), seed);
    for (number, transport) in [Tcp, Udp].into_iter().cycle().take(6).enumerate() {
        let bot = Box::new(ChatBot::new(number as u64));
        sim.join(&format!("bot {number}"), transport, ChatClient::new(1000, TimeZone::UTC), Some(bot));
    }
    sim.run_for(Duration::from_secs(120));
    sim
}

#[test]
fn every_member_sees_the_same_talk_in_the_same_order_on_an_awful_link() {
    let sim = room("awful", 1);
    let talk = |seat| {
        let said = sim.client(seat).history.iter().filter_map(|entry| Some((entry.speaker.clone()?, &entry.text)));
        said.collect::<Vec<_>>()
    };
    let first = talk(0);
    let middle = &first[8..first.len() - 3];
    assert!(middle.len() > 15);
    for seat in 1..6 {
        assert!(talk(seat).windows(middle.len()).any(|window| window == middle), "seat {seat}");
    }
}

#[test]
fn a_seed_repeats_a_simulation_exactly() {
    let history = |seed| room("awful", seed).client(1).history.clone();
    assert_eq!(history(5), history(5));
    assert_ne!(history(5), history(6));
}

#[test]
fn scrolling_reaches_the_first_entry_and_comes_back() {
    let mut sim = room("perfect", 1);
    let mut screen = ChatScreen::default();
    common::draw_at_every_size(&mut screen, &sim);
    let newest = common::draw(&mut screen, &sim, 80, 15);
    let mut page = |key| {
        for _ in 0..50 {
            screen.input(Input::Press(key), sim.seat_mut(0));
        }
        common::draw(&mut screen, &sim, 80, 15)
    };
    assert!(page(KeyCode::PageUp).lines().next().unwrap().contains("you joined"));
    assert_eq!(page(KeyCode::PageDown), newest);
}
