use fixed_analytics::{self as reference, dot, norm};
use instep_sim::Rng;

use super::super::Exact;
use super::measure::{any, exact, lists, measure, seeded, singles, up_to};
use super::{Fx, Quat, Vec2, Vec3};

fn unit<const N: usize>(parts: [Fx; N]) -> [Exact; N] {
    reference::normalize(parts.map(exact)).unwrap_or([Exact::ZERO; N])
}

fn cross([a, b, c]: [Exact; 3], [x, y, z]: [Exact; 3]) -> [Exact; 3] {
    [dot(&[b, c], &[z, -y]), dot(&[c, a], &[x, -z]), dot(&[a, b], &[y, -x])]
}

fn angle(a: Vec3, b: Vec3) -> Exact {
    let (a, b) = (unit(a.to_array()), unit(b.to_array()));
    reference::atan2(norm(&cross(a, b)), dot(&a, &b))
}

/// q v q*, written out.
fn turn(q: Quat, v: [Exact; 3]) -> [Exact; 3] {
    let [x, y, z, w] = q.to_array().map(exact);
    let u = [x, y, z];
    let (along, across) = (dot(&u, &v), cross(u, v));
    [0, 1, 2].map(|n| dot(&[w * w - dot(&u, &u), u[n] * 2, w * 2], &[v[n], along, across[n]]))
}

fn vector_pairs() -> impl Iterator<Item = (Vec3, Vec3)> {
    let apart = lists().map(|[a, b, c, x, y, z]| (Vec3::new(a, b, c), Vec3::new(x, y, z)));
    // In line or nearly so, where a cross product loses its digits.
    let in_line = seeded(|rng| {
        let from = Vec3::from_array([(); 3].map(|()| up_to(rng, 9)));
        (
            from,
            from * Fx::from_int(rng.range(-2..=2))
                + Vec3::Y * Fx::EPSILON * Fx::from_int(rng.range(0..3)),
        )
    });
    apart.chain(in_line)
}

fn rotation(rng: &mut Rng) -> Quat {
    let axis = Vec3::from_array([(); 3].map(|()| up_to(rng, 1)));
    Quat::from_axis_angle(axis, if rng.chance(1, 2) { any(rng) } else { up_to(rng, 7) })
}

macro_rules! vectors {
    ($name:ident, $Vec:ident, $pairs:expr) => {
        #[test]
        fn $name() {
            let name = |function| format!("{} {function}", stringify!($Vec));
            let parts = |vector: $Vec| vector.to_array().map(exact);
            let product = |(a, b)| [dot(&parts(a), &parts(b))];
            measure(&name("dot"), 0.5, $pairs, |(a, b)| [a.dot(b)], product);
            measure(
                &name("length"),
                0.5,
                $pairs,
                |(a, _)| [a.length()],
                |(a, _)| [norm(&parts(a))],
            );
            let apart = |a, b| parts(a).into_iter().zip(parts(b)).map(|(a, b)| a - b);
            let distance = |(a, b)| [norm(&apart(a, b).collect::<Vec<_>>())];
            measure(&name("distance"), 0.5, $pairs, |(a, b)| [a.distance(b)], distance);
            let ours = |(a, _): ($Vec, $Vec)| a.normalized().to_array();
            measure(&name("normalized"), 0.501, $pairs, ours, |(a, _)| unit(a.to_array()));
            let ours = |(a, b): ($Vec, $Vec)| a.with_length(b.x).to_array();
            let resized = |(a, b): ($Vec, $Vec)| unit(a.to_array()).map(|part| part * exact(b.x));
            measure(&name("with_length"), 2.5, $pairs, ours, resized);
            for (a, b) in $pairs {
                let radius = a.distance(b);
                // A sum of squares less the radius's is exact, where a root is not.
                let with = |last| apart(a, b).chain([last]).collect::<Vec<_>>();
                let excess = dot(&with(exact(radius)), &with(-exact(radius)));
                assert_eq!(a.within(b, radius), excess <= 0, "{a} {b}");
            }
        }
    };
}
vectors!(in_the_plane, Vec2, lists().map(|[a, b, x, y]| (Vec2::new(a, b), Vec2::new(x, y))));
vectors!(in_space, Vec3, vector_pairs());

#[test]
fn cross_products_and_angles() {
    let parts = |vector: Vec3| vector.to_array().map(exact);
    let product = |(a, b)| cross(parts(a), parts(b));
    measure("Vec3 cross", 0.5, vector_pairs(), |(a, b)| a.cross(b).to_array(), product);
    let flat = |(a, b): (Vec3, Vec3)| [a.xy().cross(b.xy())];
    measure("Vec2 cross", 0.5, vector_pairs(), flat, |pair| [product(pair)[2]]);
    let ours = |(a, b): (Vec3, Vec3)| [a.angle_between(b)];
    measure("Vec3 angle_between", 0.502, vector_pairs(), ours, |(a, b)| [angle(a, b)]);

    let inputs = singles().zip(seeded(|rng| Vec2::from_angle(up_to(rng, 4))));
    let rotated = |(radians, Vec2 { x, y })| {
        let ((sin, cos), x, y) = (reference::sin_cos(exact(radians)), exact(x), exact(y));
        [x * cos - y * sin, x * sin + y * cos]
    };
    measure("Vec2 rotated", 1.21, inputs, |(radians, v)| v.rotated(radians).to_array(), rotated);
}

#[test]
fn making_rotations() {
    let inputs = lists().map(|[x, y, z, radians]| (Vec3::new(x, y, z), radians));
    let inputs = inputs.filter(|(axis, _)| *axis != Vec3::ZERO);
    let around = |(axis, radians): (Vec3, Fx)| {
        let ((sin, cos), [x, y, z]) =
            (reference::sin_cos(exact(radians) / 2), unit(axis.to_array()));
        [x * sin, y * sin, z * sin, cos]
    };
    let ours = |(axis, radians)| Quat::from_axis_angle(axis, radians).to_array();
    measure("Quat from_axis_angle", 1.51, inputs, ours, around);

    // Opposite directions have many right answers, so this measures where `from` lands.
    let inputs = || vector_pairs().filter(|&(from, to)| ![from, to].contains(&Vec3::ZERO));
    let landed = |(from, to)| (Quat::from_rotation_arc(from, to) * from.normalized()).to_array();
    measure("Quat from_rotation_arc", 6.0, inputs(), landed, |(_, to)| unit(to.to_array()));
    let ours = |(from, to)| [Quat::from_rotation_arc(from, to).w];
    let shortest = |(from, to)| [reference::cos(angle(from, to) / 2)];
    measure("Quat from_rotation_arc, w", 1.26, inputs(), ours, shortest);

    let ours = |q: Quat| {
        let (Vec3 { x, y, z }, radians) = q.to_axis_angle();
        [x, y, z, radians]
    };
    measure("Quat to_axis_angle", 2.01, seeded(rotation), ours, |q| {
        let (axis, [x, y, z]) = ([q.x, q.y, q.z], unit([q.x, q.y, q.z]));
        [x, y, z, reference::atan2(norm(&axis.map(exact)), exact(q.w)) * 2]
    });
    measure(
        "Quat normalized",
        0.501,
        lists(),
        |q| Quat::from_array(q).normalized().to_array(),
        unit,
    );
}

#[test]
fn using_rotations() {
    let two = || seeded(|rng| (rotation(rng), rotation(rng), up_to(rng, 1).abs()));
    let product = |(a, b, _): (Quat, Quat, Fx)| {
        let ([x, y, z, s], [i, j, k, t]) = (a.to_array().map(exact), b.to_array().map(exact));
        let (u, v) = ([x, y, z], [i, j, k]);
        let [x, y, z] = [0, 1, 2].map(|n| s * v[n] + t * u[n] + cross(u, v)[n]);
        [x, y, z, s * t - dot(&u, &v)]
    };
    measure("Quat * Quat", 0.5, two(), |(a, b, _)| (a * b).to_array(), product);

    let inputs = seeded(rotation).zip(lists().map(Vec3::from_array));
    let turned = |(q, v): (Quat, Vec3)| turn(q, v.to_array().map(exact));
    measure("Quat * Vec3", 3.5, inputs, |(q, v)| (q * v).to_array(), turned);

    // Half a turn apart, both ways are equally short.
    let inputs = two().filter(|(a, b, _)| a.dot(*b).abs() > Fx::EPSILON * 4);
    let slerp = |(a, b, share): (Quat, Quat, Fx)| {
        let (a, b) = (unit(a.to_array()), unit(b.to_array()));
        let b = b.map(|part| part * dot(&a, &b).signum());
        let arc = reference::acos(dot(&a, &b).min(Exact::ONE)).unwrap();
        let weight = |share: Exact| reference::sin(arc * share).checked_div(reference::sin(arc));
        let [s, t] = [Exact::ONE - exact(share), exact(share)].map(|n| weight(n).unwrap_or(n));
        [0, 1, 2, 3].map(|n| a[n] * s + b[n] * t)
    };
    measure("Quat slerp", 4.0, inputs, |(a, b, share)| a.slerp(b, share).to_array(), slerp);
}
