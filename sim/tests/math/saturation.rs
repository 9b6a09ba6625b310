use std::cell::RefCell;
use std::panic::Location;

use instep_sim::{Fx, Fx64, Quat, SpatialIndex, Vec2, Vec3, fx, fx64, saturation};

thread_local! {
    static PLACES: RefCell<Vec<&'static Location<'static>>> = const { RefCell::new(Vec::new()) };
}

/// The files and lines at which `work` saturates.
fn places<T>(work: impl FnOnce() -> T) -> Vec<(&'static str, u32)> {
    // Other tests saturate on other threads, and keeping only a few of those costs them little.
    saturation::set_hook(Some(|place| {
        PLACES.with_borrow_mut(|places| places.extend((places.len() < 16).then_some(place)));
    }));
    work();
    let mut places: Vec<_> = PLACES.take().iter().map(|at| (at.file(), at.line())).collect();
    places.dedup();
    places
}

macro_rules! reported {
    ($work:expr) => {
        assert_eq!(places(|| $work), [(file!(), line!())], "{}", stringify!($work));
    };
}

#[test]
fn saturation_is_reported_at_the_line_of_the_game() {
    let (big, mut sum) = (fx!(30_000), fx!(30_000));
    reported!(big + big);
    reported!(sum += big);
    reported!(-big - big);
    reported!(big * big);
    reported!(big * 2);
    reported!(big / fx!(0.5));
    reported!(big / Fx::ZERO);
    reported!(big / 0);
    reported!(-Fx::MIN);
    reported!(Fx::ratio(50_000, 1));
    reported!(big.scale(1_000_000));
    reported!(Fx::ZERO.lerp(big, big));
    reported!(big.exp());
    reported!(Fx::ZERO.ln());
    reported!(big.pow(big));
    reported!(Fx::ZERO.pow(-big));
    reported!((Fx::PI / 2).tan());
    reported!(fx64!(50_000).narrow());
    reported!(fx64!(50_000) * fx64!(50_000));
    reported!(Fx64::MAX.ceil());
    reported!(Fx64::MAX.round());

    let (v, w) = (Vec2::new(big, big), Vec3::new(big, big, big));
    reported!(v + v);
    reported!(v * big);
    reported!(v.length());
    reported!(v.length_squared());
    reported!(v.distance(-v));
    reported!(v.distance_squared(Vec2::ZERO));
    reported!(v.cross(Vec2::new(big, -big)));
    reported!(v.rotated(Fx::PI / 4));
    reported!(v.toward(-v, Fx::ONE));
    reported!(v.lerp(-v, big));
    reported!(w.cross(Vec3::X * big));
    reported!(Quat::from_axis_angle(Vec3::Z, Fx::PI / 4) * w);
}

#[test]
fn a_result_that_fits_is_not_reported() {
    let edge = Vec3::new(Fx::MIN, Fx::MAX, Fx::MIN);
    let places = places(|| {
        let numbers = [Fx::MAX + Fx::ZERO, Fx::MIN * Fx::ONE, Fx::MIN / Fx::ONE, Fx::ZERO / 0];
        let functions = [Fx::MIN.exp(), Fx::MIN.sin(), Fx::MIN.acos(), Fx::MIN.atan2(Fx::MIN)];
        let measured = (edge.normalized(), edge.within(Vec3::X, Fx::MAX), edge.angle_between(edge));
        let index = SpatialIndex::new(Fx::ONE, [(edge.xy(), 1)]);
        let nearest = index.nearest(edge.xy(), Fx64::MAX, |_| false).copied();
        (numbers, functions, measured, Quat::from_rotation_arc(edge, Vec3::X), nearest)
    });
    assert_eq!(places, []);
}
