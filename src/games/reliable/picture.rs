//! The lines of the replay: a row for each packet, and below those what each end knows at the moment that is `shown`.

use std::ops::Range;
use std::time::Instant;

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::client::ReliableClient;
use super::history::{Arrival, PacketStory, Purpose, Verdict};
use crate::app::ui::theme;
use crate::transport::udp::Repaired;

/// The columns of a packet's row that are not the link.
pub const SENDER_WIDTH: usize = 29;
pub const RECEIVER_WIDTH: usize = 19;
const ACKS_SHOWN: usize = 9;
/// How many packets back to look for the latest news from the receiver.
const LOOK_BACK: usize = 1000;

/// Numbers are shown by their last three digits.
fn short(number: u64) -> u64 {
    number % 1000
}

fn span_of(first: u64, last: u64) -> String {
    if first == last { short(first).to_string() } else { format!("{}-{}", short(first), short(last)) }
}

pub fn packet_line(packet: &PacketStory, client: &ReliableClient, shown: Instant, link_width: usize) -> Line<'static> {
    let mut line = Line::from_iter(at_the_sender(packet, shown));
    line.extend(on_the_link(packet, client, shown, link_width));
    if let Some(arrival) = packet.arrival.as_ref().filter(|arrival| arrival.at <= shown) {
        line.push_span(at_the_receiver(packet, arrival));
    }
    line
}

/// What the sender has learnt of a packet's fate, and what it put in it.
fn at_the_sender(packet: &PacketStory, shown: Instant) -> [Span<'static>; 3] {
    let verdict = match packet.verdict.filter(|(at, _)| *at <= shown) {
        Some((_, Verdict::Acked)) => Span::styled("acked ", theme::GREEN),
        Some((_, Verdict::Lost)) => Span::styled("lost! ", theme::PROBLEM),
        None => Span::raw("      "),
    };
    let list = |word: &str, numbers: Range<u64>| match numbers.is_empty() {
        true => String::new(),
        false => format!("{word}{} ", span_of(numbers.start, numbers.end - 1)),
    };
    let (old, colour) = match (packet.purpose, packet.repaired.clone().unwrap_or_default()) {
        (Purpose::Resend, _) => (list("resend ", packet.messages.start..packet.first_new), theme::ORANGE),
        (Purpose::GiveUp, _) => (list("give up ", packet.messages.start..packet.first_new), theme::GREY),
        (_, Repaired { chunks, sums: 0 }) => (list("repeat ", chunks), theme::PURPLE),
        (_, Repaired { chunks, sums: 1 }) => (list("sum ", chunks), theme::TEAL),
        (_, Repaired { chunks, sums }) => (list(&format!("{sums} sums "), chunks), theme::TEAL),
    };
    let new =
        if packet.messages.is_empty() { "an ack".into() } else { list("new ", packet.first_new..packet.messages.end) };
    let room = (SENDER_WIDTH - verdict.width()).saturating_sub(old.len());
    [verdict, format!("{new:room$.room$}").into(), Span::styled(old, colour)]
}

/// How far it has got. Nobody knows where a lost packet died, so it is drawn as dying halfway.
fn on_the_link(packet: &PacketStory, client: &ReliableClient, shown: Instant, link_width: usize) -> [Span<'static>; 3] {
    let usual = client.sender().and_then(|sender| sender.stats().round_trip).unwrap_or_default() / 2;
    let crossing = packet.arrival.as_ref().map_or(usual, |arrival| arrival.at - packet.sent_at);
    let progress = (shown - packet.sent_at).div_duration_f32(crossing).min(1.0);
    let is_dead = packet.arrival.is_none() && packet.number < client.history.newest_arrived && progress >= 0.5;
    let (progress, mark, style) = if is_dead { (0.5, '✗', theme::PROBLEM) } else { (progress, '▶', Style::new()) };
    let label = format!("#{:<3}{mark}", short(packet.number));
    let room = link_width - label.chars().count();
    let behind = (room as f32 * progress) as usize;
    [Span::styled("·".repeat(behind), theme::FAINT), Span::styled(label, style), " ".repeat(room - behind).into()]
}

fn at_the_receiver(packet: &PacketStory, arrival: &Arrival) -> Span<'static> {
    match arrival.delivered {
        _ if packet.has_sums() && !arrival.rebuilt.is_empty() => Span::styled(
            format!(" rebuilds {}", span_of(arrival.rebuilt[0], arrival.rebuilt[arrival.rebuilt.len() - 1])),
            theme::TEAL,
        ),
        Some((first, last)) => Span::styled(format!(" delivers {}", span_of(first, last)), theme::GREEN),
        None if arrival.held.iter().any(|number| packet.messages.contains(number)) => {
            Span::styled(" must hold it", theme::YELLOW)
        }
        None => Span::styled(" nothing new", theme::FAINT),
    }
}

/// What the sender knows, which is always a round trip behind what happened.
pub fn ack_line(client: &ReliableClient, shown: Instant) -> Line<'static> {
    let settled = client.history.sent_by(shown).filter_map(|packet| match packet.verdict? {
        (at, _) if at > shown => None,
        (_, Verdict::Acked) => Some(Span::styled(format!("#{}✓ ", short(packet.number)), theme::GREEN)),
        (_, Verdict::Lost) => Some(Span::styled(format!("#{}✗ ", short(packet.number)), theme::PROBLEM)),
    });
    let mut spans: Vec<_> = settled.take(ACKS_SHOWN).collect();
    spans.push(Span::styled("the acks tell you:   ", theme::FAINT));
    spans.into_iter().rev().collect()
}

pub fn window_line(client: &ReliableClient, shown: Instant) -> Line<'static> {
    let arrivals = client.history.sent_by(shown).take(LOOK_BACK).filter_map(|packet| packet.arrival.as_ref());
    let mut line = Line::from(Span::styled("the server's window: ", theme::FAINT));
    let Some(Arrival { waiting_for, held, .. }) = arrivals.filter(|one| one.at <= shown).max_by_key(|one| one.at)
    else {
        return line;
    };
    let Some(&last) = held.last() else {
        line.push_span("empty");
        return line;
    };
    line.push_span(format!("{} held  ", held.len()));
    for number in (*waiting_for..=last).take(2 * held.len() + 8) {
        line.push_span(match held.contains(&number) {
            true => Span::styled(format!("[{:3}]", short(number)), theme::YELLOW),
            false => Span::styled(format!(" {:3}?", short(number)), theme::PROBLEM),
        });
    }
    line
}

/// The latest rebuilding, as the subtraction that it is. The weights are left out.
pub fn rebuild_line(client: &ReliableClient, shown: Instant) -> Line<'static> {
    let latest = client.history.sent_by(shown).take(LOOK_BACK).filter(|packet| packet.has_sums()).find_map(|packet| {
        let arrival = packet.arrival.as_ref().filter(|arrival| arrival.at <= shown && !arrival.rebuilt.is_empty())?;
        Some((packet.number, packet.repaired.clone()?, &arrival.rebuilt))
    });
    let Some((packet, Repaired { chunks, sums }, rebuilt)) = latest else {
        return Line::styled("the last rebuilt:    nothing yet", theme::FAINT);
    };
    let others = Vec::from_iter(chunks.filter(|number| !rebuilt.contains(number)));
    Line::from_iter([
        Span::styled("the last rebuilt:    ", theme::FAINT),
        Span::styled(cells(rebuilt), theme::SELECTED),
        Span::styled(format!(" = #{}'s sum{} ", short(packet), if sums > 1 { "s" } else { "" }), theme::TEAL),
        format!("− {}", cells(&others)).into(),
    ])
}

/// A box for each message, or for the first and the last of many.
fn cells(numbers: &[u64]) -> String {
    match numbers {
        [first, _, _, _, .., last] => format!("[{}]…[{}]", short(*first), short(*last)),
        _ => numbers.iter().map(|number| format!("[{}]", short(*number))).collect(),
    }
}
