//! Before the match: who is here, and the ticket that brings the rest.

use eframe::egui::text::LayoutJob;
use eframe::egui::{Button, FontId, Label, ScrollArea, Ui, vec2};
use instep_net::protocol::Route;
use instep_net::{Client, Ticket};
use instep_sim::Seat;

use super::mirror::Mirror;
use super::presenter::Presenter;
use crate::commands::live::news as printed;
use crate::window::{chrome, theme};

pub fn show<P: Presenter>(ui: &mut Ui, game: &P, session: &mut Client<P::Types>, mirror: &Mirror) {
    chrome::centered_page(ui, vec2(1040.0, 580.0), |ui| {
        ui.spacing_mut().item_spacing = vec2(14.0, 10.0);
        ui.columns_const(|[left, right]| {
            chrome::section(left, "Players", |ui| players(ui, game, session, mirror));
            if let Some(ticket) = session.ticket() {
                chrome::section(right, "Invite friends", |ui| invitation(ui, ticket));
            }
            chrome::help(right, game.help());
        });
    });
}

fn invitation(ui: &mut Ui, ticket: &Ticket) {
    ui.weak("Send them this ticket. Anyone who has it can join or watch.");
    let text = ticket.to_string();
    let mut job =
        LayoutJob::simple(text.clone(), FontId::monospace(13.0), theme::TEXT, ui.available_width());
    job.wrap.break_anywhere = true;
    ui.add(Label::new(ui.painter().layout_job(job)).selectable(true));
    ui.horizontal(|ui| copy_button(ui, theme::primary("Copy ticket"), &text));
    if ticket.address.routes.iter().all(|route| matches!(route, Route::Udp(_))) {
        ui.label(theme::caption(
            "Friends outside your network need a forwarded port, a VPN or a relay.",
        ));
    }
}

/// A `button` that copies `ticket`, and says so for a moment.
pub fn copy_button(ui: &mut Ui, button: Button<'_>, ticket: &str) {
    let (response, now) = (ui.add(button), ui.input(|input| input.time));
    if response.clicked() {
        ui.ctx().copy_text(ticket.to_owned());
        ui.data_mut(|data| data.insert_temp(response.id, now));
    }
    if ui.data(|data| data.get_temp::<f64>(response.id)).is_some_and(|then| now - then < 3.0) {
        ui.colored_label(theme::GOOD, "Copied");
    }
}

fn players<P: Presenter>(ui: &mut Ui, game: &P, session: &mut Client<P::Types>, mirror: &Mirror) {
    let hosting = session.is_host();
    ScrollArea::vertical().max_height(420.0).show(ui, |ui| {
        for (seat, name) in (0..).map(Seat).zip(&mirror.names) {
            let row = theme::card().fill(theme::BACKGROUND).inner_margin(10);
            let player = mirror.players.iter().find(|player| player.seats.contains(seat));
            row.show(ui, |ui| {
                ui.horizontal(|ui| {
                    let Some(player) = player else {
                        ui.weak("○ Open seat");
                        return chrome::from_right(ui, |ui| {
                            if hosting && ui.button("Add bot").clicked() {
                                session.add_bot(game.bot());
                            }
                        });
                    };
                    ui.label(theme::seat_label(seat, name).size(17.0));
                    let you = (mirror.seat == Some(seat)).then_some("you");
                    let roles: Vec<_> =
                        you.into_iter().chain((seat.0 == 0).then_some("host")).collect();
                    ui.label(theme::caption(roles.join(", ")));
                    chrome::from_right(ui, |ui| {
                        let remove = if player.local { "Remove" } else { "Kick" };
                        if hosting && mirror.seat != Some(seat) && ui.button(remove).clicked() {
                            session.kick(seat);
                        }
                        if let Some(ping) = player.ping {
                            ui.weak(format!("{} ms", ping.as_millis()));
                        }
                    });
                });
            });
        }
    });
    if let Some(download) = mirror.stats.download {
        ui.label(printed::download(download));
    }
    ui.weak("The match starts as soon as every seat is taken.");
    if hosting {
        ui.horizontal(|ui| {
            if ui.button("Start now").clicked() {
                session.start();
            }
            ui.weak("Friends can still take the open seats later.");
        });
    }
}
