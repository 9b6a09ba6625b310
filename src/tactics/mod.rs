//! The tactics game, as the command line and the window know it.

#[cfg(feature = "window")]
mod view;

use instep_tactics::{HEROES, HeroChoice, Setup, Tactics, TacticsBot};
use instep_tools::{DataFiles, Embedded, Offer, Options, Result, Title};

const DATA: Embedded = &[
    ("tactics/rules.json", include_str!("../../data/tactics/rules.json")),
    ("tactics/heroes.json", include_str!("../../data/tactics/heroes.json")),
    ("tactics/enemies.json", include_str!("../../data/tactics/enemies.json")),
    ("tactics/layouts.json", include_str!("../../data/tactics/layouts.json")),
    ("tactics/run.json", include_str!("../../data/tactics/run.json")),
];

/// The game with its data, options and bot.
pub fn title() -> Title<Tactics> {
    let title = Title::new(setup)
        .about("Three heroes, one to three players, turn by turn on an isometric grid")
        .players(HEROES)
        .data(DATA)
        .option("battle", "Play only this battle of the run", |files| {
            Ok(read(files)?.run.into_iter().map(|battle| battle.name).collect())
        })
        .option("layout", "Play on this layout, unless a boss has its own", |files| {
            Ok(read(files)?.layouts.pool.into_iter().map(|layout| layout.name).collect())
        })
        .summary(summary)
        .choices("hero", heroes)
        .bot(TacticsBot);
    #[cfg(feature = "window")]
    let title = title.view::<view::TacticsView>();
    title
}

fn summary(setup: &Setup) -> String {
    let battles = match &setup.run[..] {
        [battle] => format!("The battle {}", battle.name),
        run => format!("A run of {} battles", run.len()),
    };
    match &setup.layouts.pool[..] {
        [layout] => format!("{battles}, on {}", layout.name),
        _ => battles,
    }
}

fn heroes(setup: &Setup) -> Vec<Offer> {
    let offers = (0..HEROES).zip(&setup.heroes).map(|(number, hero)| {
        let abilities: Vec<_> = hero.abilities.iter().map(|it| it.name.as_str()).collect();
        let moves = if hero.flies { "flies" } else { "moves" };
        let about =
            format!("{} health, {moves} {}: {}", hero.health, hero.movement, abilities.join(", "));
        Offer::new(&hero.name, &HeroChoice(number)).about(about)
    });
    offers.collect()
}

fn read(files: &DataFiles) -> Result<Setup> {
    Setup::from_files(|name| files.text(name))
}

fn setup(files: &DataFiles, options: &Options) -> Result<Setup> {
    let mut setup = read(files)?;
    if let Some(battle) = setup.run.iter().find(|it| options.get("battle") == Some(&it.name)) {
        setup.run = vec![battle.clone()];
    }
    let layouts = &mut setup.layouts;
    if let Some(at) = layouts.pool.iter().position(|it| options.get("layout") == Some(&it.name)) {
        // The others stay, out of the pool, for a boss that names one.
        let chosen = layouts.pool.remove(at);
        layouts.bosses.append(&mut layouts.pool);
        layouts.pool.push(chosen);
    }
    Ok(setup)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_heroes_are_offered_as_the_data_describes_them() {
        let offers = heroes(&title().setup(None, &Options::default()).unwrap());
        let ranger = "16 health, moves 4: Longshot, Skewer, Oil Flask";
        assert_eq!(offers.len(), 3);
        assert_eq!(offers[1], Offer::new("Ranger", &HeroChoice(1)).about(ranger));
    }
}
