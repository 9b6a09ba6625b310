//! Before a match: who is here, what each has chosen, and who is ready.

use std::sync::Arc;

use eframe::egui::{Button, Label, Modal, ScrollArea, Ui, vec2};
use instep_net::{Client, Owner, Player, Raw, Speed};
use instep_sim::Seat;

use super::chat::Chat;
use super::invitation::Invitation;
use super::mirror::Mirror;
use super::question::Question;
use crate::args::GameArgs;
use crate::live::hosting::change_match;
use crate::live::news as printed;
use crate::window::options::MatchOptions;
use crate::window::{chrome, theme};
use crate::{Offer, RawTitle};

#[derive(Default)]
pub struct Lobby {
    /// The options that this player has last hosted with.
    pub game: GameArgs,
    /// The setup on offer, and what the game says of it.
    offered: Option<(Arc<[u8]>, String, Vec<Offer>)>,
    /// The options while the host changes them.
    editor: Option<MatchOptions>,
}

/// What the lobby is drawn from, and acts on.
pub struct Context<'a> {
    pub title: &'a RawTitle,
    pub client: Client<Raw>,
    pub mirror: &'a Mirror,
    pub chat: &'a mut Chat,
    pub question: &'a mut Option<Question>,
}

impl Lobby {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        mut at: Context<'_>,
        invitation: Option<&Invitation>,
        help: &str,
    ) {
        let is_known =
            |setup: &Arc<[u8]>| self.offered.as_ref().is_some_and(|it| Arc::ptr_eq(&it.0, setup));
        if let Some(setup) = at.client.setup_bytes().filter(|setup| !is_known(setup)) {
            self.offered =
                Some((setup.clone(), at.title.summarise(&setup), at.title.offers(&setup)));
        }
        chrome::centered_page(ui, vec2(1200.0, 644.0), |ui| {
            ui.spacing_mut().item_spacing = vec2(14.0, 10.0);
            ui.columns_const(|[left, right]| {
                chrome::section(left, "Players", |ui| self.players(ui, &mut at));
                self.choices(left, &mut at);
                if let Some(invitation) = invitation {
                    chrome::section(right, "Invite friends", |ui| invitation.show(ui));
                }
                if invitation.is_some() || at.mirror.seat.is_none() {
                    let client = at.mirror.seat.is_some().then_some(&mut at.client);
                    chrome::section(right, "Chat", |ui| at.chat.show(ui, 130.0, client));
                }
                chrome::help(right, help);
            });
        });
        self.edit(ui, &mut at);
    }

    fn offers(&self) -> &[Offer] {
        self.offered.as_ref().map_or(&[], |(.., offers)| offers)
    }

    fn players(&mut self, ui: &mut Ui, at: &mut Context<'_>) {
        let (is_host, owners) = (at.client.is_host(), at.client.owners());
        ui.horizontal(|ui| {
            ui.label(self.offered.as_ref().map_or("", |(_, summary, _)| summary));
            // A rematch keeps the speed that the last match ended at.
            if let Some(Speed::Times(times)) =
                at.client.speed().filter(|it| *it != Speed::Times(1.0))
            {
                ui.weak(format!("at {times}× speed"));
            }
            if is_host
                && !at.client.is_resumed()
                && chrome::from_right(ui, |ui| ui.button("Change the match").clicked())
            {
                let seats = at.client.seat_count().unwrap_or(1);
                self.editor = Some(MatchOptions::new(at.title, self.game.clone(), seats));
            }
        });
        ScrollArea::vertical().id_salt("seats").max_height(260.0).show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(8.0, 6.0);
            for (seat, owner) in (0..).map(Seat).zip(&owners) {
                let row = theme::card().fill(theme::BACKGROUND).inner_margin(8);
                row.show(ui, |ui| {
                    ui.horizontal(|ui| {
                        match at.mirror.players.iter().find(|it| it.seats.contains(seat)) {
                            Some(player) => self.taken_seat(ui, seat, player, at),
                            None => empty_seat(ui, seat, owner, at),
                        }
                    })
                });
            }
        });
        if let Some(download) = at.mirror.stats.download {
            ui.label(printed::download(download));
        }
        ready_row(ui, at);
    }

    fn taken_seat(&self, ui: &mut Ui, seat: Seat, player: &Player, at: &mut Context<'_>) {
        let (is_bot, name) = (player.bots.contains(seat), at.mirror.named(seat.into()));
        ui.label(theme::seat_label(seat, &name).size(17.0));
        let roles = [(at.mirror.seat == Some(seat), "you"), (player.host && !is_bot, "host")];
        let roles: Vec<_> =
            roles.into_iter().filter_map(|(has, role)| has.then_some(role)).collect();
        ui.label(theme::caption(roles.join(", ")));
        let choice = player.choices.iter().find(|(of, _)| *of == seat).map(|(_, choice)| choice);
        if let Some(offer) = self.offers().iter().find(|offer| Some(&offer.choice) == choice) {
            ui.label(chrome::capitalized(&offer.name));
        }
        chrome::from_right(ui, |ui| {
            if at.client.is_host() {
                move_menu(ui, seat, at);
                if player.local && is_bot && ui.button("Remove").clicked() {
                    at.client.kick(seat);
                } else if !player.local && !is_bot && ui.button("Kick").clicked() {
                    *at.question = Some(Question::Kick(seat, name));
                }
            }
            match player.ready {
                _ if is_bot => return,
                true => ui.colored_label(theme::GOOD, "● ready"),
                false => ui.weak("○ not ready"),
            };
            player
                .ping
                .into_iter()
                .for_each(|ping| drop(ui.weak(format!("{} ms", ping.as_millis()))));
        });
    }

    fn choices(&self, ui: &mut Ui, at: &mut Context<'_>) {
        let Some(((what, _), seat)) = at.title.choices.as_ref().zip(at.mirror.seat) else { return };
        if at.client.is_resumed() || self.offers().is_empty() {
            return;
        }
        let choices = at.mirror.players.iter().flat_map(|player| &player.choices);
        let own = choices.filter(|(of, _)| *of == seat).map(|(_, choice)| choice).next();
        chrome::section(ui, &format!("Your {what}"), |ui| {
            ScrollArea::vertical().id_salt("offers").show(ui, |ui| {
                ui.spacing_mut().item_spacing = vec2(10.0, 6.0);
                for offer in self.offers() {
                    ui.horizontal(|ui| {
                        let button = Button::new(chrome::capitalized(&offer.name))
                            .min_size(vec2(120.0, 28.0));
                        if ui.add(button.selected(own == Some(&offer.choice))).clicked()
                            && let Err(why) = at.client.choose_encoded(0, offer.choice.clone())
                        {
                            at.chat.note(format!("That cannot be chosen: {why}."));
                        }
                        ui.add(Label::new(theme::caption(&offer.about)).truncate());
                    });
                }
            });
        });
    }

    fn edit(&mut self, ui: &Ui, at: &mut Context<'_>) {
        let Some(editor) = &mut self.editor else { return };
        let modal =
            Modal::new(ui.scope_id().with("options")).frame(theme::card()).show(ui.ctx(), |ui| {
                ui.heading("Change the match");
                editor.show(ui, at.title);
                ui.weak("Everyone has to say again that they are ready.");
                ui.horizontal(|ui| {
                    [ui.add(theme::primary("Apply")).clicked(), ui.button("Cancel").clicked()]
                })
                .inner
            });
        let [applies, cancels] = modal.inner;
        if applies {
            match change_match(at.title, &editor.game, Some(editor.seats), &mut at.client) {
                Ok(()) => self.game = editor.game.clone(),
                Err(why) => at.chat.note(format!("The match stays as it was: {why}.")),
            }
        }
        self.editor.take_if(|_| applies || cancels || modal.should_close());
    }
}

fn empty_seat(ui: &mut Ui, seat: Seat, owner: &Owner, at: &mut Context<'_>) {
    match owner.person() {
        Some(person) => ui.weak(format!("○ Kept for {}", person.name)),
        None => ui.weak("○ Open seat"),
    };
    chrome::from_right(ui, |ui| match owner.person() {
        _ if !at.client.is_host() => {}
        Some(_) => drop(ui.button("Give to someone new").clicked() && at.client.open_seat(seat)),
        None => drop(ui.button("Add bot").clicked() && at.client.add_bot(at.title.any_bot())),
    });
}

fn move_menu(ui: &mut Ui, seat: Seat, at: &mut Context<'_>) {
    ui.menu_button("Move", |ui| {
        for (other, _) in (0..).map(Seat).zip(&at.mirror.names).filter(|(other, _)| *other != seat)
        {
            if ui
                .button(theme::seat_label(other, &format!("To seat {}", other.index() + 1)))
                .clicked()
            {
                at.client.swap_seats(seat, other);
            }
        }
    });
}

fn ready_row(ui: &mut Ui, at: &mut Context<'_>) {
    let Some(me) = at.mirror.players.iter().find(|player| player.local) else {
        return drop(ui.weak("You will watch once the match starts."));
    };
    let taken: u8 = at.mirror.players.iter().map(|player| player.seats.len()).sum();
    ui.horizontal(|ui| {
        let button = if me.ready { Button::new("Not ready") } else { theme::primary("Ready") };
        if ui.add(button.min_size(vec2(140.0, 36.0))).clicked() {
            at.client.set_ready(!me.ready);
        }
        let hint =
            "Start once those who are here are ready. Friends can take the other seats later";
        if at.client.is_host()
            && Some(taken) < at.client.seat_count()
            && ui
                .add(Button::new("Start without the rest").min_size(vec2(0.0, 36.0)))
                .on_hover_text(hint)
                .clicked()
        {
            at.client.set_ready(true);
            at.client.start();
        }
        ui.weak("It starts when all are ready.");
    });
}
