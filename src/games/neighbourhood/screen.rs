//! Chapter 13's screen: two routers' tables, each packet passing or being turned away, the path, and the chat.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::model::Neighbourhood;
use super::story::{Crossing, Party, Story};
use crate::app::ui::frame::draw_heading;
use crate::app::ui::theme;
use crate::app::via;
use crate::link::{Router, RouterKind};

/// `slowed` is how many times slower than life it runs.
pub fn draw(frame: &mut Frame, area: Rect, model: &Neighbourhood, story: &Story, slowed: u32) {
    use Constraint::{Fill, Length};
    let [tables, parties, packets, status, talk] =
        Layout::vertical([Length(3), Length(1), Fill(7), Length(1), Fill(2)]).areas(area);
    let halves = Layout::horizontal([Fill(1); 2]).spacing(2).areas::<2>(tables);
    let routers = model.homes.map(|home| model.sim.with_router(home, |router| router.clone()));
    for ((router, area), whose) in routers.iter().zip(halves).zip(["F1 Ann's", "F2 your"]) {
        let area = draw_heading(frame, area, &format!("{whose} router: {}", router.kind));
        frame.render_widget(
            Paragraph::new(table_lines(router, model, area.height.into())).wrap(Wrap { trim: true }),
            area,
        );
    }
    let rendezvous = if model.rendezvous.is_some() { "rendezvous" } else { "(down)" };
    frame.render_widget(Line::from(format!("      Ann {}", routers[0].public).bold()), parties);
    frame.render_widget(Line::from(format!("    {rendezvous}").bold()).centered(), parties);
    frame.render_widget(Line::from(format!("{} you", routers[1].public).bold()).right_aligned(), parties);
    draw_story(frame, packets, story);
    draw_status(frame, status, model, slowed);
    for (entry, row) in model.you().client.history.iter().rev().zip(talk.rows().rev()) {
        let who = entry.speaker.as_ref().map_or("*".to_owned(), |who| format!("{}:", who.name));
        frame.render_widget(Line::raw(format!("{who} {}", entry.text)), row);
    }
}

fn draw_story(frame: &mut Frame, area: Rect, story: &Story) {
    let shown = &story.lines[story.lines.len().saturating_sub(area.height.into())..];
    for (line, row) in shown.iter().zip(area.rows()) {
        let time = Span::styled(format!("{:>5.2} ", line.first_at.as_secs_f32()), theme::FAINT);
        let arrow = arrow(line.crossing, line.count, usize::from(row.width).saturating_sub(6));
        frame.render_widget(Line::from_iter([time, arrow]), row);
    }
}

fn draw_status(frame: &mut Frame, area: Rect, model: &Neighbourhood, slowed: u32) {
    if let Some(ending) = model.you().net.ending() {
        frame.render_widget(Line::styled(format!("{ending}; F1 starts again"), theme::PROBLEM), area);
        return;
    }
    let speed = if slowed > 1 { format!("a model, at 1/{slowed} speed") } else { "a model, in real time".to_owned() };
    frame.render_widget(Line::styled(speed, theme::FAINT).right_aligned(), area);
    frame.render_widget(via::line(&model.vias[1]).bold(), area);
}

/// The newest mappings, each with whom it has sent to. Only the last number of an address is shown.
fn table_lines(router: &Router, model: &Neighbourhood, rows: usize) -> Vec<Line<'static>> {
    if router.kind == RouterKind::None {
        return vec![Line::styled("no table: the address is public", theme::FAINT)];
    }
    let lines = Vec::from_iter(router.table(model.sim.now()).map(|mapping| {
        let short = |address: &std::net::SocketAddr| {
            format!(" .{}", address.to_string().rsplit('.').next().unwrap_or_default())
        };
        let sent_to = String::from_iter(mapping.sent_to.iter().map(short));
        Line::from_iter([
            format!(":{} = :{}", mapping.inside.port(), mapping.port).into(),
            Span::styled(" to", theme::FAINT),
            sent_to.into(),
        ])
    }));
    lines[lines.len().saturating_sub(rows)..].to_vec()
}

fn arrow(Crossing { from, to, what, fate }: Crossing, count: u32, width: usize) -> Span<'static> {
    let column = |party: Party| party as usize * width / 2;
    let start = column(from).min(column(to));
    let length = column(from).abs_diff(column(to));
    let mut words = format!(" {what} ");
    if count > 1 {
        words += &format!("×{count} ");
    }
    if let Err(why) = fate {
        words += &format!("[{why}] ");
    }
    let shaft = format!("{words:─^0$}", length.saturating_sub(1));
    let head = |head| if fate.is_ok() { head } else { 'X' };
    let arrow = if from < to { format!("{shaft}{}", head('>')) } else { format!("{}{shaft}", head('<')) };
    let is_direct = from != Party::Rendezvous && to != Party::Rendezvous;
    let style = match fate {
        Err(_) => theme::PROBLEM,
        Ok(()) if is_direct => Style::new().fg(theme::GREEN),
        Ok(()) => Style::new(),
    };
    Span::styled(" ".repeat(start) + &arrow, style)
}
