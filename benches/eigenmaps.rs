//! Neighbour search, both eigensolvers, the whole fit and `transform`.

use criterion::{BenchmarkId, Throughput, criterion_main};
use nilm::eigenmaps::{Eigenmaps, Graph, Solver, nearest_neighbours};
use nilm_benches::{points, quick};
use std::cell::LazyCell;

fn benches() {
    let mut criterion = quick().configure_from_args();
    for (kind, columns) in [("windows", 64), ("uniform", 3), ("gaussian", 16)] {
        let mut group = criterion.benchmark_group(format!("{kind}_{columns}"));
        for rows in [500, 10_000, 100_000] {
            let input = LazyCell::new(|| points(kind, rows, columns));
            let map = LazyCell::new(|| Eigenmaps::default().fit(&*input).unwrap());
            let graph = LazyCell::new(|| {
                let neighbours = nearest_neighbours(&*input, 15).unwrap();
                Graph::from_edges(rows, neighbours.indexed_iter().map(|((from, _), &to)| (from, to, 0.5))).unwrap()
            });
            group.throughput(Throughput::Elements(rows as u64));
            let mut bench = |name: &str, run: &dyn Fn() -> nilm::eigenmaps::Result<()>| {
                group.bench_function(BenchmarkId::new(name, rows), |bencher| bencher.iter(|| run().unwrap()));
            };
            bench("neighbours", &|| nearest_neighbours(&*input, 15).map(drop));
            bench("sparse_solver", &|| graph.eigenpairs(8, Solver::Sparse).map(drop));
            if rows <= 500 {
                bench("dense_solver", &|| graph.eigenpairs(8, Solver::Dense).map(drop));
            }
            bench("fit", &|| Eigenmaps::default().fit(&*input).map(drop));
            bench("transform", &|| map.transform(&(&*input * 1.01)).map(drop));
        }
    }
}

criterion_main!(benches);
