//! Finite-element assembly on a triangle mesh of the unit square: `cargo run --release --example mesh`.
//!
//! The lumped masses must add up to the square's area, and the energy of the field `u = x` to a half.

mod support;

use parallel_reduce::parallel_reduce;
use std::time::Duration;
use support::{both_ways, timed, uniform};

#[derive(Clone, Default)]
pub struct Node {
    mass: f64,
    /// The stiffness matrix times the field.
    force: f64,
}

both_ways! {
    #[parallel_reduce]
    fn assemble(at: &[[f64; 2]], triangles: &[[usize; 3]], field: &[f64]) -> Vec<Node> {
        let mut nodes: Vec<Node> = vec![Node::default(); at.len()];
        for triangle in triangles {
            let [a, b, c]: [[f64; 2]; 3] = [at[triangle[0]], at[triangle[1]], at[triangle[2]]];
            let normals: [[f64; 2]; 3] =
                [[b[1] - c[1], c[0] - b[0]], [c[1] - a[1], a[0] - c[0]], [a[1] - b[1], b[0] - a[0]]];
            let area: f64 = 0.5 * (normals[0][0] * normals[1][1] - normals[0][1] * normals[1][0]).abs();
            for row in 0..3 {
                nodes[triangle[row]].mass += area / 3.0;
                for column in 0..3 {
                    let product: f64 = normals[row][0] * normals[column][0] + normals[row][1] * normals[column][1];
                    nodes[triangle[row]].force += product / (4.0 * area) * field[triangle[column]];
                }
            }
        }
        nodes
    }
}

/// Cells along each side.
const SIDE: usize = 1000;

/// A grid whose inner nodes are moved at random, and whose cells are cut along either diagonal.
fn mesh() -> (Vec<[f64; 2]>, Vec<[usize; 3]>) {
    let place = |node: usize| {
        let moved = |(line, seed): (usize, usize)| {
            let shift: f64 = if line.is_multiple_of(SIDE) { 0.0 } else { 0.4 * (uniform(seed as u64) - 0.5) };
            (line as f64 + shift) / SIDE as f64
        };
        [(node % (SIDE + 1), 2 * node), (node / (SIDE + 1), 2 * node + 1)].map(moved)
    };
    let halves = |cell: usize| {
        let [a, b, c, d]: [usize; 4] = [0, 1, SIDE + 2, SIDE + 1].map(|corner: usize| cell + cell / SIDE + corner);
        if uniform(!(cell as u64)) < 0.5 { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
    };
    ((0..(SIDE + 1).pow(2)).map(place).collect(), (0..SIDE * SIDE).flat_map(halves).collect())
}

fn main() {
    let (at, triangles): (Vec<[f64; 2]>, Vec<[usize; 3]>) = mesh();
    let field: Vec<f64> = at.iter().map(|&[x, _]: &[f64; 2]| x).collect();
    let (nodes, after): (Vec<Node>, Duration) = timed(5, || annotated::assemble(&at, &triangles, &field));
    let (_, before): (Vec<Node>, Duration) = timed(5, || plain::assemble(&at, &triangles, &field));
    let area: f64 = nodes.iter().map(|node: &Node| node.mass).sum();
    let energy: f64 = nodes.iter().zip(&field).map(|(node, u): (&Node, &f64)| 0.5 * node.force * u).sum();
    println!("{} triangles: area {area:.12}, energy {energy:.12}", triangles.len());
    assert!((area - 1.0).abs() < 1e-9 && (energy - 0.5).abs() < 1e-9);
    println!("{:.1}x the plain loop's speed", before.as_secs_f64() / after.as_secs_f64());
}
