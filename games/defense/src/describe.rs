//! Lines for cards, made from the numbers so that they cannot disagree with them.

use instep_sim::Fx;

use crate::content::{Bonus, Charge, Gift, Skill};
use crate::setup::Setup;
use crate::state::Offer;

impl Skill {
    /// One line, such as "Every 16 s: +60% attack for 10 s". Its seconds are game seconds.
    pub fn description(&self) -> String {
        let targeting = &self.targeting;
        let lasting = listed([
            (self.attack > 0).then(|| format!("+{}% attack", self.attack)),
            (self.attack_speed > 0).then(|| format!("+{} attack speed", self.attack_speed)),
            (self.defence > 0).then(|| format!("+{}% defence", self.defence)),
            targeting.targets.map(|targets| format!("{targets} targets")),
            (targeting.range.is_some() || targeting.no_range_extend).then(|| "a new range".into()),
        ]);
        let effects = listed([
            (self.heal > 0).then(|| format!("regains {}% health", self.heal)),
            self.burst.map(|it| format!("deals {}% within {} tiles", it.power, it.radius)),
            self.burst.filter(|it| it.stun > Fx::ZERO).map(|it| format!("stuns for {} s", it.stun)),
            (!lasting.is_empty()).then(|| format!("{lasting} for {} s", self.duration)),
        ]);
        let unit = match self.charge {
            Charge::Time => "s",
            Charge::Attack => "attacks",
            Charge::Hit => "hits taken",
        };
        format!("Every {} {unit}: {effects}", self.cost)
    }
}

impl Bonus {
    /// One line, such as "+8% attack, +1 gold a round". It is empty if there is no bonus.
    pub fn description(&self) -> String {
        let part = |amount: u8, what| (amount > 0).then(|| format!("+{amount}{what}"));
        listed([
            part(self.attack, "% attack"),
            part(self.health, "% health"),
            part(self.attack_speed, " attack speed"),
            part(self.income, " gold a round"),
        ])
    }
}

impl Offer {
    /// One line that says what the card gives.
    pub fn description(&self, setup: &Setup) -> String {
        match (setup.card(self.card).gift, self.unit.map(|unit| setup.unit(unit))) {
            (_, Some(unit)) => format!("{} joins you. {}", unit.name, unit.description),
            (Gift::Gold(gold), _) => format!("{gold} gold to spend this round"),
            (Gift::Bonus(bonus), _) => format!("{} for the rest of the match", bonus.description()),
            (Gift::Platform | Gift::Unit(_), _) => {
                "A floating platform, which lets a unit stand on deep sea".into()
            }
        }
    }
}

fn listed(parts: impl IntoIterator<Item = Option<String>>) -> String {
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
