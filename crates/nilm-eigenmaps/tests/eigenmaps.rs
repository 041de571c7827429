//! Eigenpairs against closed forms and the dense solver, neighbours against brute force, and a Swiss roll.

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, ArrayView1, Axis, array, concatenate, s};
use nilm_eigenmaps::{Affinity, EXACT_UP_TO, Eigenmap, Eigenmaps, Error, Graph, Solver, nearest_neighbours};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use std::f64::consts::PI;

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.random())
}

fn correlation(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let (a, b) = (&a - a.mean().unwrap(), &b - b.mean().unwrap());
    (&a * &b).sum() / ((&a * &a).sum() * (&b * &b).sum()).sqrt()
}

#[test]
fn a_path_has_cosines() {
    for (nodes, solver) in [(40, Solver::Dense), (3000, Solver::Sparse)] {
        let pairs = Graph::from_edges(nodes, (1..nodes).map(|node| (node - 1, node, 1.0)))
            .unwrap()
            .eigenpairs(5, solver)
            .unwrap();
        for (index, vector) in pairs.vectors.columns().into_iter().enumerate() {
            let angle = PI * (index + 1) as f64 / (nodes - 1) as f64;
            approx::assert_relative_eq!(pairs.values[index], 1.0 - angle.cos(), max_relative = 1e-5);
            let expected =
                Array1::from_shape_fn(nodes, |node| (angle * node as f64).cos() / ((nodes - 1) as f64).sqrt());
            assert_abs_diff_eq!(vector, expected, epsilon = 1e-5);
        }
    }
}

#[test]
fn two_equal_cycles_have_each_eigenvalue_four_times() {
    let edges = (0..1000).map(|node| (node, node / 500 * 500 + (node + 1) % 500, 2.0));
    let pairs = Graph::from_edges(1000, edges).unwrap().eigenpairs(8, Solver::Sparse).unwrap();
    let expected = Array1::from_shape_fn(8, |index| 1.0 - (2.0 * PI * (index / 4 + 1) as f64 / 500.0).cos());
    assert_abs_diff_eq!(pairs.values, expected, epsilon = 1e-9);
    assert_abs_diff_eq!(pairs.vectors.t().dot(&pairs.vectors) * 4.0, Array2::eye(8), epsilon = 1e-6);
}

#[test]
fn the_sparse_solver_matches_the_dense_one() {
    let epsilon = Affinity::Epsilon { epsilon: 0.08, width: 0.02 };
    for (seed, components, affinity) in
        [(0, 4, Affinity::Neighbours(15)), (1, 20, Affinity::Neighbours(3)), (2, 6, epsilon)]
    {
        let (points, settings) = (
            uniform(400, 3, seed) * array![1.0, 0.7, 0.3],
            Eigenmaps::default().components(components).affinity(affinity),
        );
        let [dense, sparse] =
            [Solver::Dense, Solver::Sparse].map(|solver| settings.solver(solver).fit_transform(&points).unwrap());
        assert_abs_diff_eq!(dense.0.eigenvalues(), sparse.0.eigenvalues(), epsilon = 1e-9);
        assert_abs_diff_eq!(dense.1, sparse.1, epsilon = 1e-3);
    }
}

#[test]
fn clumps_that_are_barely_joined_do_not_upset_the_sparse_solver() {
    for (nodes, count) in [(500, 8), (750, 12), (880, 32)] {
        let mut rng = ChaCha8Rng::seed_from_u64(nodes as u64);
        let mut edges = vec![];
        for node in 1..nodes {
            let clump = node / 100 * 100;
            edges.push((node - 1, node, if node == clump { 1e-4 } else { 1.0 }));
            edges.extend((0..5).map(|_| (node, rng.random_range(clump..nodes.min(clump + 100)), 1.0)));
        }
        let graph = Graph::from_edges(nodes, edges).unwrap();
        let [sparse, dense] = [Solver::Sparse, Solver::Dense].map(|solver| graph.eigenpairs(count, solver).unwrap());
        approx::assert_relative_eq!(sparse.values, dense.values, max_relative = 1e-3);
    }
}

#[test]
fn the_epsilon_graph_is_the_papers() {
    let points = uniform(60, 2, 3);
    let square = |a: usize, b: usize| (&points.row(a) - &points.row(b)).mapv(|step| step * step).sum();
    let pairs = (0..60).flat_map(|a| (0..a).map(move |b| (a, b))).filter(|&(a, b)| square(a, b) < 0.2);
    let by_hand = Graph::from_edges(60, pairs.map(|(a, b)| (a, b, (-square(a, b) / 0.1).exp() as f32))).unwrap();
    let (_, coordinates) =
        Eigenmaps::default().affinity(Affinity::Epsilon { epsilon: 0.2, width: 0.1 }).fit_transform(&points).unwrap();
    assert_abs_diff_eq!(coordinates, by_hand.eigenpairs(8, Solver::Dense).unwrap().vectors, epsilon = 1e-4);
}

#[test]
fn neighbours_are_exact_and_then_nearly_so() {
    for (rows, recall) in [(3000, 1.0), (EXACT_UP_TO + 5000, 0.95)] {
        // A high level with small differences is where the usual distance formula fails.
        let points = uniform(rows, 10, 4) + &(uniform(rows, 1, 5) * 3.0).mapv(|level| 3000.0 * level.floor());
        let found = nearest_neighbours(&points, 10).unwrap();
        let hits = (0..rows).step_by(rows / 200).map(|row| {
            let squares = (&points - &points.row(row)).mapv(|step| step * step).sum_axis(Axis(1));
            let limit = *squares.to_vec().select_nth_unstable_by(10, f64::total_cmp).1;
            found.row(row).iter().filter(|&&other| other != row && squares[other] <= limit * 1.002).count()
        });
        assert!(hits.sum::<usize>() as f64 >= recall * 2000.0);
    }
}

#[test]
fn skipping_far_points_early_loses_no_neighbour() {
    let mut rng = ChaCha8Rng::seed_from_u64(5);
    let mut level = 0.0;
    let signal = Vec::from_iter((0..2600).map(|_| {
        if rng.random_bool(0.02) {
            level = f64::from(rng.random_range(0..6) * 100);
        }
        level + f64::from(rng.random_range(0..3))
    }));
    for dim in [3, 4, 5, 17, 70] {
        // Whole numbers make every distance exact, and give many ties.
        let windows = Array2::from_shape_fn((2500, dim), |(row, column)| signal[row + column]);
        let found = nearest_neighbours(&windows, 7).unwrap();
        for row in (0..2500).step_by(23) {
            let square = |other: usize| (&windows.row(row) - &windows.row(other)).pow2().sum();
            let mut all = Vec::from_iter((0..2500).filter(|&other| other != row).map(square));
            all.sort_by(f64::total_cmp);
            assert_eq!(Vec::from_iter(found.row(row).iter().map(|&other| square(other))), all[..7], "{dim}, {row}");
        }
    }
}

#[test]
fn a_swiss_roll_unrolls_for_old_points_new_points_and_landmarks() {
    let place = uniform(4000, 2, 6);
    let angle = place.column(0).mapv(|along| 1.5 * PI * (1.0 + 2.0 * along));
    let roll = Array2::from_shape_fn((4000, 3), |(row, axis)| {
        [angle[row] * angle[row].cos(), 21.0 * place[[row, 1]], angle[row] * angle[row].sin()][axis]
    });
    let (map, old) = Eigenmaps::default().fit_transform(roll.slice(s![..3000, ..])).unwrap();
    let restored: Eigenmap = serde_json::from_str(&serde_json::to_string(&map).unwrap()).unwrap();
    assert_eq!(restored.transform(&roll).unwrap(), map.transform(&roll).unwrap());
    assert_eq!(map.transform(roll.slice(s![..3000, ..])).unwrap(), old);
    for coordinates in
        [map.transform(&roll).unwrap(), Eigenmaps::default().landmarks(2000).fit_transform(&roll).unwrap().1]
    {
        assert!(correlation(coordinates.slice(s![3000.., 0]), angle.slice(s![3000..])).abs() > 0.97);
    }
}

#[test]
fn duplicates_change_nothing_and_pieces_keep_their_order() {
    let clumps = uniform(900, 2, 7) + &Array2::from_shape_fn((900, 1), |(row, _)| (row / 300 * 50) as f64);
    let run = |threads, points: &Array2<f64>| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| Eigenmaps::default().components(2).fit_transform(points).unwrap())
    };
    let (map, coordinates) = run(1, &clumps);
    assert_eq!((map.pieces(), &coordinates), (3, &run(3, &clumps).1));
    assert!(correlation(coordinates.column(0), clumps.column(0)).abs() > 0.9);
    let repeated = run(2, &concatenate![Axis(0), clumps, clumps.select(Axis(0), &[5; 2000])]).1;
    assert_abs_diff_eq!(repeated.slice(s![..900, ..]), coordinates, epsilon = 1e-4);
    assert_eq!(repeated.row(2899), repeated.row(5));
}

#[test]
fn bad_input_is_an_error() {
    let fit = |points: Array2<f64>| Eigenmaps::default().fit(&points);
    assert!(matches!(fit(Array2::ones((50, 2))), Err(Error::TooFewPoints { components: 8, distinct: 1 })));
    assert!(matches!(fit(Array2::zeros((0, 2))), Err(Error::Empty { rows: 0, columns: 2 })));
    assert!(matches!(fit(array![[0., 1.], [2., f64::NAN]]), Err(Error::Value { row: 1, column: 1 })));
    let map = fit(uniform(20, 2, 0)).unwrap();
    assert!(matches!(map.transform(&uniform(2, 3, 0)), Err(Error::Columns { found: 3, expected: 2 })));
    assert!(matches!(nearest_neighbours(&uniform(20, 2, 0), 0), Err(Error::Setting { name: "count", .. })));
    assert!(matches!(Graph::from_edges(3, [(0, 1, 1.0)]), Err(Error::TooFewEdges { edges: 1, nodes: 3 })));
    assert!(matches!(Graph::from_edges(3, [(0, 1, 1.0); 2]), Err(Error::IsolatedNode { node: 2 })));
    assert!(matches!(Graph::from_edges(2, [(0, 1, -1.0)]), Err(Error::Edge { edge: 0, .. })));
}

#[test]
fn few_points_can_get_fewer_coordinates() {
    let settings = Eigenmaps::default().seed(3);
    let map = settings.fit_up_to(&uniform(4, 2, 0)).unwrap();
    assert_eq!((map.eigenvalues().len(), map.settings()), (3, &settings));
}

#[test]
fn scale_and_offset_change_nothing() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    for (seed, scale) in (0..).zip([1e-310, 1e-200, 1e-20, 1e-3, 7.0, 1e20, 1e300]) {
        let points = uniform(400, 3, seed) * array![1.0, 0.6, 0.3];
        let (old, new) = points.view().split_at(Axis(0), 300);
        let offset = Array1::from_shape_simple_fn(3, || rng.random_range(-1e4..1e4));
        let moved = |points: ndarray::ArrayView2<f64>| (&points + &offset) * scale;
        let settings = Eigenmaps::default().components(3);
        let (map, expected) = settings.fit_transform(old).unwrap();
        let (moved_map, actual) = settings.fit_transform(&moved(old)).unwrap();
        assert_abs_diff_eq!(actual, expected, epsilon = 1e-4);
        let restored: Eigenmap = serde_json::from_str(&serde_json::to_string(&moved_map).unwrap()).unwrap();
        assert_abs_diff_eq!(restored.transform(&moved(new)).unwrap(), map.transform(new).unwrap(), epsilon = 1e-4);
    }
}
