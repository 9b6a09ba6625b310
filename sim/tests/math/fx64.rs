//! What `errors` leaves: special cases, conversions and text.

use instep_sim::{
    Fx, Fx64, Fx64Quat, Fx64Vec2, Fx64Vec3, Quat, Rng, Vec2, Vec3, encoding, fx, fx64,
};

#[test]
fn halves_round_away_from_zero() {
    let step = Fx64::EPSILON;
    assert_eq!(
        [step * Fx64::HALF, -step * Fx64::HALF, step / 2, step / -2],
        [step, -step, step, -step]
    );
    assert_eq!([5, -5].map(|n| Fx64::HALF.scale(n)), [3, -3]);
    let half_a_step = Fx64::from(Fx::EPSILON) / 2;
    let narrowed = [half_a_step, -half_a_step, half_a_step - step].map(Fx64::narrow);
    assert_eq!(narrowed, [Fx::EPSILON, -Fx::EPSILON, Fx::ZERO]);
}

#[test]
fn whole_numbers_may_pass_the_range() {
    assert_eq!(fx64!(1.5).scale(1 << 60), 3 << 59);
    assert_eq!(Fx64::ratio(1 << 60, 1 << 62), fx64!(0.25));
    assert_eq!(Fx64::from(i32::MIN), Fx64::MIN);
    assert_eq!([fx64!(50_000), fx64!(-50_000)].map(Fx64::narrow), [Fx::MAX, Fx::MIN]);
    assert_eq!([Fx64::PI, Fx64::TAU].map(Fx64::to_bits), [13_493_037_705, 26_986_075_409]);
}

#[test]
fn every_argument_has_a_result() {
    let by_zero = [fx64!(3), Fx64::ZERO, fx64!(-3)].map(|n| n / Fx64::ZERO);
    assert_eq!(by_zero, [Fx64::MAX, Fx64::ZERO, Fx64::MIN]);
    assert_eq!([Fx::ZERO.ln(), fx!(-1).ln()], [Fx::MIN; 2]);
    assert_eq!([fx!(1.001).acos(), fx!(-7).acos()], [Fx::ZERO, Fx::PI]);
    let powers = [fx!(0), fx!(2), fx!(3), fx!(-1), fx!(0.5)];
    assert_eq!(powers.map(|n| Fx::ZERO.pow(n)), [Fx::ONE, Fx::ZERO, Fx::ZERO, Fx::MAX, Fx::ZERO]);
    assert_eq!(powers.map(|n| fx!(-2).pow(n)), [Fx::ONE, fx!(4), fx!(-8), fx!(-0.5), Fx::ZERO]);
    assert_eq!(Quat::from_axis_angle(Vec3::ZERO, Fx::ONE), Quat::IDENTITY);
    assert_eq!(Quat::from_rotation_arc(Vec3::X, Vec3::ZERO), Quat::default());
    assert_eq!(Quat::from_rotation_arc(Vec3::ZERO, Vec3::X), Quat::default());
}

#[test]
fn rotations_are_right_handed_and_apply_from_the_right() {
    let quarter = |axis| Fx64Quat::from_axis_angle(axis, Fx64::PI / 2);
    let (x, y, z) = (Fx64Vec3::X, Fx64Vec3::Y, Fx64Vec3::Z);
    assert_eq!(x.cross(y), z);
    assert_eq!((quarter(z) * x).narrow(), Vec3::Y);
    assert_eq!((quarter(x) * quarter(z) * x).narrow(), Vec3::Z);
    assert_eq!((quarter(z).inverse() * y).narrow(), Vec3::X);
}

#[test]
fn a_unit_crosses_a_large_world_and_arrives_exactly() {
    let (mut at, goal) = (Fx64Vec2::ZERO, Fx64Vec2::new(fx64!(60_000), fx64!(80_000)));
    let steps = (1..).find(|_| {
        at = at.toward(goal, fx64!(99.99));
        at == goal
    });
    assert_eq!(steps, Some(1_001));
}

#[test]
fn json_is_decimal_and_the_canonical_encoding_is_bits() {
    let point = Fx64Vec3::new(fx64!(0.1), fx64!(-3), fx64!(50_000));
    assert_eq!(serde_json::to_string(&point).unwrap(), r#"{"x":"0.1","y":"-3","z":"50000"}"#);
    assert_eq!(serde_json::from_str::<Fx64Vec3>("[0.1, -3, \"50000\"]").unwrap(), point);
    assert_eq!(encoding::encode(&fx64!(-1.25)).unwrap(), (-5i64 << 30).to_le_bytes());
    let mut rng = Rng::new(1);
    for _ in 0..2_000 {
        let number = Fx64::from_bits(rng.range::<i64>(..) >> rng.below(64));
        let json = serde_json::to_string(&number).unwrap();
        assert_eq!(serde_json::from_str::<Fx64>(&json).unwrap(), number);
        assert_eq!(encoding::decode::<Fx64>(&encoding::encode(&number).unwrap()).unwrap(), number);
    }
    for json in ["2147483648", "1e300", r#""1,5""#, "true"] {
        let error = serde_json::from_str::<Fx64>(json).unwrap_err().to_string();
        assert!(error.contains("from -2147483648 to 2147483647.9999999998"), "{json}: {error}");
    }
    assert_eq!(Fx64::MAX.to_string(), "2147483647.9999999998");
}

#[test]
fn floats_for_drawing_keep_the_order_of_the_parts() {
    let q = Quat::new(fx!(1), fx!(2), fx!(3), fx!(-0.5));
    assert_eq!(Fx64Quat::from(q).to_f32(), [1.0, 2.0, 3.0, -0.5]);
    assert_eq!(Vec2::new(fx!(1), fx!(2)).to_f32(), [1.0, 2.0]);
    assert_eq!(fx64!(1_000_000_000.25).to_f64(), 1_000_000_000.25);
    #[cfg(feature = "mint")]
    assert_eq!(
        mint::Quaternion::from(q),
        mint::Quaternion { v: [1.0, 2.0, 3.0].into(), s: -0.5f32 }
    );
}
