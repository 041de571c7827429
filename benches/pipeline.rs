//! Each step from a file to an estimate, on a short and a long recording.

use criterion::{BenchmarkId, Throughput, criterion_main};
use nilm::eval::Page;
use nilm::prelude::*;
use nilm::window::{Curves, TimeZone, daily_energy};
use nilm_benches::{house, quick};
use std::cell::LazyCell;
use std::time::Duration;

fn tiled(house: &Recording, rows: usize) -> nilm::Result<Recording> {
    let tile = |values: &[f32]| values.iter().copied().cycle().take(rows).collect();
    let mains = Recording::regular(house.time()[0], house.period(), tile(house.mains()))?;
    house.channels().skip(1).try_fold(mains, |tiled, (name, values)| tiled.with_channel(name, tile(values)))
}

fn benches() {
    nilm::keep_freed_memory();
    let (mut criterion, house) = (quick().configure_from_args(), house());
    let default = LazyCell::new(|| Hybrid::default().steps(200).fit(&house).unwrap());
    let paper = LazyCell::new(|| Hybrid::paper().steps(200).fit(&house).unwrap());
    let classifier = LazyCell::new(|| {
        let curves = Curves::of_appliances(&house, 2000, 2000).unwrap();
        LeCrnn::default().steps(10).fit(&curves.watts, &curves.labels).unwrap()
    });
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("pipeline.csv");
    let mut group = criterion.benchmark_group("pipeline");
    for rows in [10_000, 1_000_000] {
        let input = tiled(&house, rows).unwrap();
        nilm::io::write_recording(&file, &input).unwrap();
        group.throughput(Throughput::Elements(rows as u64));
        let mut bench = |name: &str, run: &dyn Fn() -> nilm::Result<()>| {
            group.bench_function(BenchmarkId::new(name, rows), |bencher| bencher.iter(|| run().unwrap()));
        };
        bench("read", &|| nilm::read(&file).map(drop));
        bench("write", &|| nilm::io::write_recording(&file, &input));
        bench("resample", &|| nilm::window::resample(&input, input.period() + Duration::from_secs(30)).map(drop));
        bench("inspect", &|| nilm::Summary::of(&input).map(drop));
        bench("clean", &|| nilm::window::clean(&input).map(drop));
        let estimate = LazyCell::new(|| default.disaggregate(&input).unwrap());
        bench("daily_energy", &|| daily_energy(&estimate, &TimeZone::UTC).map(drop));
        bench("page", &|| {
            let mut page = Page::new("", TimeZone::UTC);
            page.add(&estimate)?;
            page.save(file.with_extension("html"))
        });
        bench("disaggregate", &|| default.disaggregate(&input).map(drop));
        bench("evaluate", &|| nilm::evaluate(&*default, &input).map(drop));
        bench("classify", &|| classifier.classify(&input.mains().chunks_exact(2000).collect::<Vec<_>>()).map(drop));
        if rows <= 10_000 {
            bench("disaggregate_paper", &|| paper.disaggregate(&input).map(drop));
        }
    }
}

criterion_main!(benches);
