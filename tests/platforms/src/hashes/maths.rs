//! Every function of both widths, on edges and on seeded numbers of all magnitudes.

use instep_sim::{Fx, Fx64, Fx64Quat, Fx64Vec2, Fx64Vec3, Quat, Rng, Vec2, Vec3};

macro_rules! results {
    ($name:ident, $Fx:ident, $Vec2:ident, $Vec3:ident, $Quat:ident, $Bits:ident) => {
        /// The bits of the results. 256 ticks go through every pair of edges.
        pub fn $name(tick: u32, rng: &mut Rng) -> Vec<i64> {
            let sizes =
                [$Fx::EPSILON, $Fx::HALF, $Fx::ONE, $Fx::PI / 2, $Fx::PI, $Fx::TAU, $Fx::MAX];
            let edges = [&[$Fx::MIN, $Fx::ZERO][..], &sizes, &sizes.map(|size| -size)].concat();
            let mut lists = vec![[tick, tick / 16, tick / 5].map(|n| edges[n as usize % 16])];
            for _ in 0..4 {
                let mut any = |()| $Fx::from_bits(rng.range::<$Bits>(..) >> rng.below($Bits::BITS));
                lists.push([(); 3].map(&mut any));
                // Where `exp`, `pow` and `asin` neither saturate nor clamp.
                lists.push([22, 8, 1].map(|size| $Fx::ratio(rng.range(-9999..9999) * size, 9999)));
            }
            let mut bits = Vec::new();
            for [a, b, c] in lists {
                let mut all = vec![a + b, a - b, a * b, a / b, a % b, a * b.floor(), a / b.ceil()];
                all.extend([a.lerp(b, c), a.sqrt(), a.sin(), a.cos(), a.tan(), a.atan2(b)]);
                all.extend([($Fx::PI / 2 + c / 256).tan(), c.asin(), c.acos(), a.exp(), a.ln()]);
                all.extend([a.pow(b), a.abs().pow(b), a.pow($Fx::from_int(b.round()))]);
                all.extend(a.to_string().parse::<$Fx>());

                let (s, t) = ($Vec2::new(a, b), $Vec2::new(c, a));
                let (u, v) = ($Vec3::new(a, b, c), $Vec3::new(c, -a, b));
                all.extend([s.length(), s.distance(t), s.dot(t), s.cross(t), s.angle()]);
                all.extend([u.length(), u.distance(v), u.dot(v), u.angle_between(v)]);
                all.extend(
                    [s.normalized(), s.rotated(c), s.toward(t, b)].map($Vec2::to_array).concat(),
                );

                let (p, q) = ($Quat::from_axis_angle(u, b), $Quat::from_rotation_arc(u, v));
                let (axis, angle) = q.to_axis_angle();
                let vectors =
                    [u.normalized(), u.cross(v), u.toward(v, c), u.lerp(v, c), p * v, axis];
                all.extend(vectors.map($Vec3::to_array).concat());
                all.extend([p, q, p * q.inverse(), p.slerp(q, c)].map($Quat::to_array).concat());
                all.push(angle);

                bits.extend(all.into_iter().map(|number| i64::from(number.to_bits())));
                bits.extend([u.within(v, c).into(), i64::from(Fx64::from(a).narrow().to_bits())]);
                let drawn: [f32; 3] = mint::Vector3::from(u).into();
                bits.extend(drawn.map(|part| i64::from(part.to_bits())));
            }
            bits
        }
    };
}
results!(narrow, Fx, Vec2, Vec3, Quat, i32);
results!(wide, Fx64, Fx64Vec2, Fx64Vec3, Fx64Quat, i64);
