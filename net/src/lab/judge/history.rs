//! Every tick that any peer has confirmed, as a tree. One branch of it must be the true history.

use instep_sim::{Checkpoint, Digest, Frame, Game, Seats, Tick};

/// Names a [`Moment`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct MomentId(usize);

/// One version of one tick.
pub(super) struct Moment<G: Game> {
    /// `None` for the first tick that was seen.
    pub parent: Option<MomentId>,
    pub frame: Frame<G::Input>,
    pub chain: Digest,
    pub seated: Seats,
    /// It is, or follows, a state that a desync drill changed.
    pub tampered: bool,
}

pub(super) struct History<G: Game> {
    moments: Vec<Moment<G>>,
    by_tick: Vec<Vec<MomentId>>,
}

impl<G: Game> std::ops::Index<MomentId> for History<G> {
    type Output = Moment<G>;

    fn index(&self, id: MomentId) -> &Moment<G> {
        &self.moments[id.0]
    }
}

impl<G: Game> History<G> {
    pub fn new() -> Self {
        Self { moments: Vec::new(), by_tick: Vec::new() }
    }

    fn versions(&self, tick: Tick) -> impl DoubleEndedIterator<Item = MomentId> {
        self.by_tick.get(tick.0 as usize).into_iter().flatten().copied()
    }

    /// Notes that a peer, last seen at `last`, has played `frame` and reached `at`.
    /// `tampered` says that it runs a desync drill on this tick.
    pub fn record(
        &mut self,
        last: Option<MomentId>,
        frame: &Frame<G::Input>,
        at: &Checkpoint<G>,
        tampered: bool,
    ) -> Result<MomentId, String> {
        let known = |parent: Option<MomentId>| {
            self.versions(at.tick).find(|&id| {
                let moment = &self[id];
                moment.parent == parent && moment.chain == at.chain && moment.frame == *frame
            })
        };
        if let Some(id) = last.and_then(|last| known(Some(last))) {
            return Ok(id);
        }
        let parent = self.parent_of(last, frame, at)?;
        if let Some(id) = known(parent) {
            return Ok(id);
        }
        let tampered = tampered || parent.is_some_and(|parent| self[parent].tampered);
        let (chain, seated) = (at.chain, at.seated);
        let moment = Moment { parent, frame: frame.clone(), chain, seated, tampered };
        for sibling in self.versions(at.tick).filter(|&id| self[id].parent == parent) {
            may_part(&moment, &self[sibling])?;
        }
        let (id, index) = (MomentId(self.moments.len()), at.tick.0 as usize);
        self.moments.push(moment);
        if self.by_tick.len() <= index {
            self.by_tick.resize(index + 1, Vec::new());
        }
        self.by_tick[index].push(id);
        Ok(id)
    }

    /// Where a peer stood before `frame`: at `last`, unless it went back or loaded a snapshot.
    fn parent_of(
        &self,
        last: Option<MomentId>,
        frame: &Frame<G::Input>,
        at: &Checkpoint<G>,
    ) -> Result<Option<MomentId>, String> {
        let before = at.tick - 1;
        if self.versions(before).next().is_none() {
            return Ok(None);
        }
        let leads_here = |id: &MomentId| {
            let moment = &self[*id];
            moment.frame.tick == before
                && moment.chain.chained(at.hash) == at.chain
                && (moment.seated - frame.left) | frame.joined == at.seated
        };
        let parent = last.into_iter().chain(self.versions(before).rev()).find(leads_here);
        parent.map(Some).ok_or_else(|| format!("tick {} follows a tick nobody played", at.tick))
    }

    /// The branch that ends in `chain` at `tick`, oldest first.
    pub fn branch(&self, tick: Tick, chain: Digest) -> Result<Vec<MomentId>, String> {
        let tip = self.versions(tick).rfind(|&id| self[id].chain == chain);
        if tip.is_none() && !self.moments.is_empty() {
            return Err(format!("nobody played the ending at tick {tick}"));
        }
        let mut branch: Vec<_> = std::iter::successors(tip, |&id| self[id].parent).collect();
        branch.reverse();
        Ok(branch)
    }

    /// Checks that every other branch leaves `truth` for the one reason that the protocol allows:
    /// its peer had not heard that a player had left, perhaps before its first tick. Returns how many there are.
    /// `starts` are the ticks at which players were seated.
    pub fn check_branches(&self, truth: &[MomentId], starts: &[Tick]) -> Result<u32, String> {
        let mut void = 0;
        for (index, &id) in truth.iter().enumerate() {
            let moment = &self[id];
            let siblings = self.versions(moment.frame.tick).filter(|&other| {
                other != id && self[other].parent == moment.parent && !self[other].tampered
            });
            for sibling in siblings.filter(|_| !moment.tampered) {
                // A paused frame cannot show a change, so the next one that is played does.
                let shown = truth[index..].iter().map(|&id| &self[id]).find(|m| !m.frame.paused);
                let own = &self[sibling].frame;
                let unheard = |Moment { frame, .. }: &Moment<G>| {
                    !((frame.left - own.left) | (own.joined - frame.joined)).is_empty()
                };
                // Nor does any frame show a stay that begins in a pause and replaces another, or is empty.
                let hidden = |shown: &Moment<G>| {
                    own.paused != moment.frame.paused
                        && starts.iter().any(|start| (own.tick..=shown.frame.tick).contains(start))
                };
                if !shown.is_none_or(|shown| unheard(shown) || hidden(shown)) {
                    return Err(format!(
                        "{} is not the true one: {}",
                        describe(own),
                        describe(&moment.frame)
                    ));
                }
                void += 1;
            }
        }
        Ok(void)
    }
}

/// Two versions of a tick may both be played only if their players differ.
fn may_part<G: Game>(a: &Moment<G>, b: &Moment<G>) -> Result<(), String> {
    let tick = a.frame.tick;
    if a.frame == b.frame {
        let drill = a.tampered || b.tampered;
        return drill.then_some(()).ok_or(format!("one frame gave two states at tick {tick}"));
    }
    let changes = |frame: &Frame<G::Input>| (frame.joined, frame.left, frame.paused);
    let seats = a.frame.by_seat().zip(&b.frame.inputs).filter(|((_, a), b)| a != b);
    let seats: Seats = seats.map(|((seat, _), _)| seat).collect();
    if changes(&a.frame) == changes(&b.frame) && !a.tampered && !b.tampered {
        return Err(format!("two inputs for seats {seats:?} at tick {tick}"));
    }
    Ok(())
}

fn describe<I>(frame: &Frame<I>) -> String {
    let Frame { tick, joined, left, paused, .. } = frame;
    format!("frame {tick} (joined {joined:?}, left {left:?}, paused {paused})")
}
