//! Eigenmaps on data that is not energy: unrolls a rolled-up sheet, and places new points on it.

use nilm::eigenmaps::Eigenmaps;
use nilm::ndarray::Array2;

/// The point that lies `along` and `across` the sheet, each from 0 to 1.
fn rolled(along: f64, across: f64) -> [f64; 3] {
    let angle = 4.7 + 9.4 * along;
    [angle * angle.cos(), 20.0 * across, angle * angle.sin()]
}

fn main() -> nilm::Result<()> {
    let sheet: Vec<_> =
        (0..5000).map(|index| rolled(f64::from(index) / 5000.0, (f64::from(index) * 0.618_034).fract())).collect();
    let map = Eigenmaps::default().components(1).fit(&Array2::from(sheet))?;
    for along in [0.1, 0.3, 0.5, 0.7, 0.9] {
        println!(
            "{along} of the way along maps to {:+.4}",
            map.transform(&Array2::from(vec![rolled(along, 0.5)]))?[[0, 0]]
        );
    }
    Ok(())
}
