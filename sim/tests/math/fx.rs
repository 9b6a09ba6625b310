//! The oracle is `f64`, whose 53 bits leave its own error under a millionth of a step.

use instep_sim::{Fx, Rng, Vec2, encoding, fx};
use serde::{Deserialize, Serialize};

const STEP: f64 = 1.0 / 65536.0;
const EDGES: [i32; 11] =
    [i32::MIN, i32::MIN + 1, -65536, -32768, -1, 0, 1, 32768, 65536, i32::MAX - 1, i32::MAX];

fn real(number: Fx) -> f64 {
    f64::from(number.to_bits()) * STEP
}

/// Every pair of edge values, then seeded pairs of every magnitude.
pub fn pairs() -> impl Iterator<Item = (Fx, Fx)> {
    let mut rng = Rng::new(1);
    let mut any = move || rng.range::<i32>(..) >> rng.below(32);
    let edges = EDGES.into_iter().flat_map(|a| EDGES.map(|b| (a, b)));
    let seeded = (0..200_000).map(move |_| (any(), any()));
    edges.chain(seeded).map(|(a, b)| (Fx::from_bits(a), Fx::from_bits(b)))
}

/// Requires `ours` within `steps` of the `exact` value, or of the bound which that exceeds.
#[track_caller]
fn near(ours: Fx, exact: f64, steps: f64, inputs: impl std::fmt::Debug) {
    let error = (real(ours) - exact.clamp(real(Fx::MIN), real(Fx::MAX))).abs() / STEP;
    assert!(error <= steps, "{inputs:?} gave {ours}, {error} steps from {exact}");
}

#[test]
fn arithmetic_rounds_to_nearest_and_saturates() {
    for at @ (a, b) in pairs() {
        let (x, y) = (real(a), real(b));
        near(a + b, x + y, 0.0, at);
        near(a - b, x - y, 0.0, at);
        near(-a, -x, 0.0, at);
        near(a.abs(), x.abs(), 0.0, at);
        near(a * b, x * y, 0.5, at);
        near(a * b.to_bits(), x * y / STEP, 0.0, at);
        near(a.sqrt(), x.max(0.0).sqrt(), 0.5, at);
        near(a.lerp(b, fx!(0.25)), x + (y - x) / 4.0, 0.5, at);
        if b != Fx::ZERO {
            near(a / b, x / y, 0.5, at);
            near(a / b.to_bits(), x / y * STEP, 0.5, at);
            near(a % b, x % y, 0.0, at);
        }
        let whole = [a.floor(), a.ceil(), a.round()].map(f64::from);
        assert_eq!(whole, [x.floor(), x.ceil(), (x + 0.5).floor()], "{a}");
    }
}

#[test]
fn halves_round_away_from_zero() {
    assert_eq!((Fx::EPSILON * Fx::HALF, -Fx::EPSILON * Fx::HALF), (Fx::EPSILON, -Fx::EPSILON));
    assert_eq!((Fx::HALF.scale(5), Fx::HALF.scale(-5)), (3, -3));
    assert_eq!(fx!(1.5).scale(1_000_000), 1_500_000);
    assert_eq!(Fx::ratio(250_000, 1_000_000), fx!(0.25));
}

#[test]
fn division_by_zero_and_overflow_are_defined() {
    assert_eq!([fx!(3), Fx::ZERO, fx!(-3)].map(|n| n / Fx::ZERO), [Fx::MAX, Fx::ZERO, Fx::MIN]);
    assert_eq!([fx!(3), Fx::ZERO, fx!(-3)].map(|n| n / 0), [Fx::MAX, Fx::ZERO, Fx::MIN]);
    assert_eq!(fx!(3) % Fx::ZERO, Fx::ZERO);
    assert_eq!([40_000, -40_000].map(Fx::from_int), [Fx::MAX, Fx::MIN]);
    assert_eq!(Fx::MIN.lerp(Fx::MAX, Fx::MIN), Fx::MIN);
    assert_eq!(Vec2::ZERO.normalized(), Vec2::ZERO);
}

#[test]
fn trigonometry_is_within_a_hair_of_half_a_step() {
    let one_turn = (0..=Fx::TAU.to_bits()).map(Fx::from_bits);
    for angle in one_turn.chain(pairs().map(|pair| pair.0)) {
        near(angle.sin(), real(angle).sin(), 0.501, angle);
        near(angle.cos(), real(angle).cos(), 0.501, angle);
    }
    for (y, x) in pairs() {
        near(y.atan2(x), real(y).atan2(real(x)), 0.501, (y, x));
    }
}

#[test]
fn vectors_do_not_overflow_on_the_way() {
    for ((a, b), (c, d)) in pairs().zip(pairs().skip(7)) {
        let at @ (u, v) = (Vec2::new(a, b), Vec2::new(c, d));
        let [a, b, c, d] = [a, b, c, d].map(real);
        near(u.dot(v), a * c + b * d, 0.501, at);
        near(u.cross(v), a * d - b * c, 0.501, at);
        near(u.distance(v), (a - c).hypot(b - d), 0.5, at);
        if u != Vec2::ZERO {
            near(u.normalized().x, a / a.hypot(b), 0.501, at);
            near(u.with_length(v.x).y, b * c / a.hypot(b), 0.501 + c.abs() / 16384.0, at);
        }
    }
}

#[test]
fn within_includes_the_boundary_and_toward_arrives_exactly() {
    let far = Vec2::new(fx!(3000), fx!(4000));
    assert!(Vec2::ZERO.within(far, fx!(5000)));
    assert!(!Vec2::ZERO.within(far, fx!(5000) - Fx::EPSILON));
    assert!(!far.within(far, fx!(-1)));
    assert_eq!(Vec2::ZERO.toward(far, fx!(5)), Vec2::new(fx!(3), fx!(4)));
    assert_eq!(Vec2::ZERO.toward(far, fx!(6000)), far);
    assert_eq!(Vec2::new(Fx::ONE, Fx::ZERO).rotated(Fx::PI / 2).y, Fx::ONE);
}

#[test]
fn literals_are_the_nearest_value() {
    let bits = [fx!(0.25), fx!(-0.1), fx!(1_000), fx!(-32768), Fx::PI].map(Fx::to_bits);
    assert_eq!(bits, [16384, -6554, 65_536_000, i32::MIN, 205_887]);
}

#[test]
fn json_is_decimal_and_the_canonical_encoding_is_bits() {
    assert_eq!(serde_json::to_string(&[fx!(0.1), fx!(-3)]).unwrap(), r#"["0.1","-3"]"#);
    assert_eq!(encoding::encode(&fx!(-1.25)).unwrap(), (-81920i32).to_le_bytes());
    for (number, _) in pairs().take(20_000) {
        let quoted = serde_json::to_string(&number).unwrap();
        assert_eq!(serde_json::from_str::<Fx>(&quoted).unwrap(), number);
        assert_eq!(serde_json::from_str::<Fx>(quoted.trim_matches('"')).unwrap(), number);
    }
}

#[test]
fn a_bad_number_is_refused_with_the_range() {
    for json in ["32768", "-40000.5", "1e300", r#""1,5""#, r#""""#, "true"] {
        let error = serde_json::from_str::<Fx>(json).unwrap_err().to_string();
        assert!(error.contains("from -32768 to 32767.99998"), "{json}: {error}");
    }
}

#[test]
fn cbor_keeps_a_number_inside_a_tagged_enum() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "kind")]
    enum Effect {
        Slow { by: Fx },
    }
    let effects = (Effect::Slow { by: fx!(0.25) }, fx!(7));
    let mut cbor = Vec::new();
    ciborium::into_writer(&effects, &mut cbor).unwrap();
    assert_eq!(ciborium::from_reader::<(Effect, Fx), _>(&cbor[..]).unwrap(), effects);
}
