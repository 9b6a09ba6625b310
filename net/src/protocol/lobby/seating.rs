//! Who gets which seat in a lobby. It depends on whom the seats are kept for, not on who came first.

use instep_replay::{Owner, Person};
use instep_sim::{Seat, Seats};

use crate::protocol::Key;

/// A peer that wants seats.
#[derive(Clone, Debug)]
pub struct Applicant {
    pub key: Key,
    pub person: Person,
    /// None for a spectator.
    pub seats: u8,
    /// So many of those are for bots.
    pub bots: u8,
}

impl Applicant {
    pub fn people(&self) -> u8 {
        self.seats.saturating_sub(self.bots).max(self.seats.min(1))
    }

    /// Whether it has the name of `person`, in any letter case.
    pub fn is_called(&self, person: &Person) -> bool {
        self.person.is_called(&person.name)
    }
}

/// One peer's seats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub seats: Seats,
    /// Those of them that bots play beside its player.
    pub bots: Seats,
}

impl Placement {
    /// The seat of each local player: the people's, then the bots'.
    pub fn in_order(self) -> impl Iterator<Item = Seat> {
        (self.seats - self.bots).iter().chain((self.seats & self.bots).iter())
    }
}

/// Whom a seat is meant for.
#[derive(Clone, Default)]
struct Claim {
    owner: Owner,
    /// The owner's key, which tells apart two processes of one person.
    key: Option<Key>,
    /// Nobody else may take it.
    is_kept: bool,
}

/// Whether an applicant is taken for the person, last seen with the key, whom a seat is meant for.
type Likeness = fn(&Applicant, &Person, Option<Key>) -> bool;

pub struct Seating(Vec<Claim>);

impl Seating {
    /// So many `seats`, which are kept for their `owners`.
    pub fn kept_for(owners: &[Owner], seats: u8) -> Self {
        let kept = |owner: &Owner| Claim { owner: owner.clone(), key: None, is_kept: true };
        let mut seating = Self(owners.iter().map(kept).collect());
        seating.resize(seats);
        seating
    }

    /// Seats that their `owners` get back if they come, and that others may take meanwhile.
    pub fn as_before(owners: Vec<Owner>, key_of: impl Fn(Seat) -> Option<Key>) -> Self {
        let claim = |(seat, owner)| Claim { owner, key: key_of(Seat(seat)), is_kept: false };
        Self((0..).zip(owners).map(claim).collect())
    }

    pub fn resize(&mut self, seats: u8) {
        self.0.resize_with(seats.into(), Claim::default);
    }

    fn seats(&self, chosen: impl Fn(&Claim) -> bool) -> Seats {
        (0..).map(Seat).zip(&self.0).filter(|(_, it)| chosen(it)).map(|(seat, _)| seat).collect()
    }

    pub fn for_bots(&self) -> Seats {
        self.seats(|claim| claim.owner == Owner::Bot)
    }

    /// The seats outside `taken` that are kept for somebody.
    pub fn reserved(&self, taken: Seats) -> Vec<(Seat, Person)> {
        let person = |seat: Seat| Some((seat, self.0[seat.index()].owner.person()?.clone()));
        (self.seats(|claim| claim.is_kept) - taken).iter().filter_map(person).collect()
    }

    /// Means `seat` for `owner`, until somebody else takes it.
    pub fn assign(&mut self, seat: Seat, owner: Owner) {
        let claim = self.0.get_mut(seat.index());
        claim
            .into_iter()
            .for_each(|claim| *claim = Claim { owner: owner.clone(), ..Claim::default() });
    }

    /// Has everyone stay where they are placed now, but for the two seats that are swapped.
    pub fn swap(&mut self, placed: &[(Applicant, Placement)], seats: [Seat; 2]) {
        for (applicant, placement) in placed {
            for seat in placement.seats.iter() {
                let claim = &mut self.0[seat.index()];
                claim.key = Some(applicant.key);
                claim.owner = match placement.bots.contains(seat) {
                    true => Owner::Bot,
                    false => Owner::Person(applicant.person.clone()),
                };
            }
        }
        self.0.swap(seats[0].index(), seats[1].index());
    }

    /// The seats of each of the `applicants`, or `None` if there are none for it.
    /// Where that is not decided by the claims, the earlier applicant comes first.
    pub fn place(&self, applicants: &[Applicant]) -> Vec<Option<Placement>> {
        let (mut free, mut own) = (self.seats(|_| true), vec![Seats::NONE; applicants.len()]);
        let likenesses: [Likeness; 3] = [
            |applicant, _, key| key == Some(applicant.key),
            |applicant, person, _| applicant.person == *person,
            |applicant, person, _| applicant.is_called(person),
        ];
        for is_like in likenesses {
            for (applicant, own) in applicants.iter().zip(&mut own) {
                let theirs = self.seats(|claim| {
                    claim.owner.person().is_some_and(|it| is_like(applicant, it, claim.key))
                });
                *own |= take(&mut free, [theirs], applicant.people() - own.len());
            }
        }
        let nobodys = self.seats(|claim| claim.owner == Owner::Nobody);
        let absentees = self.seats(|claim| claim.owner.person().is_some() && !claim.is_kept);
        let place = |(applicant, own): (&Applicant, Seats)| {
            let (people, for_bots) = (applicant.people(), self.for_bots());
            let more = take(&mut free, [nobodys, absentees, for_bots], people - own.len());
            let bots = take(&mut free, [for_bots, nobodys, absentees], applicant.seats - people);
            let seats = own | more | bots;
            // An owner may find that the host plays the bots that it had brought.
            let fits =
                seats.len() == applicant.seats || (own | more).len() == people && !own.is_empty();
            if !fits {
                free |= seats;
            }
            fits.then_some(Placement { seats, bots })
        };
        applicants.iter().zip(own).map(place).collect()
    }
}

/// Takes up to `count` seats out of `free`: the lowest of the first of `sets`, then of the next.
fn take<const N: usize>(free: &mut Seats, sets: [Seats; N], count: u8) -> Seats {
    let offered = sets.into_iter().flat_map(|set| (set & *free).iter());
    let taken: Seats = offered.take(count.into()).collect();
    *free = *free - taken;
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applicant(name: &str, id: u64, bots: u8) -> Applicant {
        let person = Person { name: name.into(), id };
        Applicant { key: Key([id as u8; 32]), person, seats: 1 + bots, bots }
    }

    fn orders(seating: &Seating, applicants: &[Applicant]) -> Vec<Option<Vec<u8>>> {
        let order = |it: Placement| it.in_order().map(|seat| seat.0).collect();
        seating.place(applicants).into_iter().map(|placed| placed.map(order)).collect()
    }

    #[test]
    fn namesakes_get_their_own_seats_in_either_order() {
        let (one, two) = (applicant("player", 1, 0), applicant("player", 2, 0));
        let owners = [&one, &two].map(|it| Owner::Person(it.person.clone()));
        let seating = Seating::kept_for(&owners, 2);
        assert_eq!(orders(&seating, &[two, one]), [Some(vec![1]), Some(vec![0])]);
    }

    #[test]
    fn a_name_is_enough_on_a_new_machine_and_a_stranger_gets_only_a_free_seat() {
        let seating = Seating::kept_for(&[Owner::named("ann"), Owner::named("Bob")], 3);
        let came = [applicant("eve", 1, 0), applicant("bob", 2, 0), applicant("dan", 3, 0)];
        assert_eq!(orders(&seating, &came), [Some(vec![2]), Some(vec![1]), None]);
        assert_eq!(seating.reserved(Seats(0b110)).len(), 1);
    }

    #[test]
    fn a_host_in_a_high_seat_plays_the_bot_of_a_low_one() {
        let seating = Seating::kept_for(&[Owner::named("ann"), Owner::Bot, Owner::named("bob")], 3);
        let came = [applicant("bob", 1, 1), applicant("ann", 2, 1)];
        assert_eq!(orders(&seating, &came), [Some(vec![2, 1]), Some(vec![0])]);
    }
}
