//! A hull on data that is not energy: the few colours that can mix all those of a picture.

use nilm::hull::CertifiedHull;
use nilm::ndarray::Array2;

fn main() -> nilm::Result<()> {
    // A picture of 512 × 512 pixels that blends from blue through orange, and darkens downwards.
    let pixels = Array2::from_shape_fn((512 * 512, 3), |(pixel, channel)| {
        let (across, down) = ((pixel % 512) as f32 / 511.0, (pixel / 512) as f32 / 511.0);
        ([30.0 + 220.0 * across, 90.0 + 70.0 * (3.0 * across).sin(), 220.0 - 190.0 * across][channel]
            * (1.0 - 0.7 * down))
            .round()
    });
    let hull = CertifiedHull::default().max_vertices(8).fit(&pixels)?;
    hull.rows().iter().for_each(|&pixel| println!("{}", pixels.row(pixel)));
    println!("every pixel is within {:.3} of a mix of these", hull.tolerance().unwrap_or(f64::NAN));
    Ok(())
}
