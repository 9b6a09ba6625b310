//! A whole online game. Run it to host, then again with the ticket to join.

use instep_net::{Hosting, Options, Session};
use instep_sim::{Frame, Game, Start};

struct Count;

impl Game for Count {
    const NAME: &'static str = "count";
    const RULES_VERSION: u32 = 1;
    type Setup = ();
    type State = u32;
    type Input = u8;
    type Event = ();

    fn start(_: &(), _: &Start) -> u32 {
        0
    }

    fn step(_: &(), sum: &mut u32, frame: &Frame<u8>, _: &mut Vec<()>) {
        *sum = frame.inputs.iter().fold(*sum, |sum, &add| sum.wrapping_add(add.into()));
    }

    fn outcome(_: &(), sum: &u32) -> Option<String> {
        (*sum >= 200).then(|| format!("counted to {sum}"))
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut session = match std::env::args().nth(1) {
        Some(ticket) => Session::<Count>::join(&ticket.parse()?, Options::default())?,
        None => Session::host(Hosting::new((), 2, 0), Options::default())?,
    };
    session.ticket().inspect(|ticket| println!("{ticket}"));
    session.hold(0, 1)?;
    session.events().for_each(|event| println!("{event:?}")); // Desyncs too.
    let summary = session.close();
    println!("{:?}, saved as {:?}", summary.ending?, summary.replay?);
    Ok(())
}
