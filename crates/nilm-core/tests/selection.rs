//! Partitions, and the hull's selectors and errors behind this crate's trait.

use ndarray::{Array2, array};
use nilm_core::{Error, Partition, Points, Result, Selector};
use nilm_hull::{ApproxHull, CertifiedHull, RandomRows};

fn scattered() -> Array2<f64> {
    Array2::from_shape_fn((400, 2), |(row, column)| ((row * row * (column + 1)) as f64).sin())
}

#[test]
fn a_partition_trains_on_every_vertex_and_uses_each_row_once() {
    let points = scattered();
    let split = Partition::new(&ApproxHull::default(), &points, 240, 80, 1).unwrap();
    assert!(ApproxHull::default().fit(&points).unwrap().rows().iter().all(|row| split.train.contains(row)));
    assert_eq!((split.train.len(), split.validation.len(), split.test.len()), (240, 80, 80));
    let mut all = [split.train, split.validation, split.test].concat();
    all.sort();
    assert!(all.into_iter().eq(0..400));
    assert!(Partition::new(&RandomRows::default(), &points, 300, 101, 1).is_err());
}

#[test]
fn a_selector_that_breaks_its_promise_is_refused() {
    struct Fixed(Vec<usize>);
    impl Selector for Fixed {
        fn select(&self, _: Points, _: usize) -> Result<Vec<usize>> {
            Ok(self.0.clone())
        }
    }
    for rows in [vec![1, 1], vec![400], vec![0, 1, 2]] {
        assert!(matches!(Partition::new(&Fixed(rows), &scattered(), 2, 0, 0), Err(Error::Data { .. })));
    }
}

#[test]
fn the_hulls_errors_keep_their_kind_and_place() {
    let unset = Partition::new(&ApproxHull::default().facets(0), &scattered(), 9, 0, 0);
    assert!(matches!(unset, Err(Error::Setting { name: "facets", .. })));
    let infinite = Partition::new(&CertifiedHull::default(), &array![[0., f64::INFINITY]], 1, 0, 0).unwrap_err();
    assert!(matches!(infinite, Error::Data { .. }));
    assert_eq!(infinite.to_string(), "points: the value in row 0, column 1 is infinite");
}
