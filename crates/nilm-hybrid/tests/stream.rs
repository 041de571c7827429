//! A stream against the batch result.
#![cfg(feature = "train")]

mod common;

use approx::assert_abs_diff_eq;
use common::{MINUTE, house, only};
use nilm_core::{Disaggregator, Recording, Sample, Time};
use nilm_hybrid::{Hybrid, HybridModel, Stream, Update};
use std::sync::LazyLock;
use std::time::Duration;

static LIVE: LazyLock<HybridModel> =
    LazyLock::new(|| Hybrid::default().look_ahead(2 * MINUTE).steps(120).fit(&house(3000, MINUTE, 0)).unwrap());

fn samples(house: &Recording) -> Vec<Sample> {
    house.samples().collect()
}

fn assert_matches_batch(model: &HybridModel, house: &Recording, updates: &[Update]) {
    let batch = model.disaggregate(house).unwrap();
    assert!(updates.iter().map(|update| &update.time).eq(house.time()));
    for (update, watts) in updates.iter().zip(batch.watts().columns()) {
        assert_abs_diff_eq!(update.watts[..], watts.to_vec()[..], epsilon = 0.05);
    }
}

#[test]
fn every_kind_of_model_streams_its_batch_result_within_its_delay() {
    let second = Duration::from_secs(1);
    let fit = |settings: Hybrid, period| settings.steps(25).fit(&house(3000, period, 0)).unwrap();
    let fast = fit(Hybrid::default().look_ahead(MINUTE), second);
    assert_eq!([&*LIVE, &fast].map(|model| Stream::new(model).unwrap().delay()), [2 * MINUTE, 59 * second]);
    for (model, period) in [
        (LIVE.clone(), MINUTE),
        (fast, second),
        (fit(Hybrid::default(), MINUTE), MINUTE),
        (fit(Hybrid::paper().window("kettle", 10).window("pump", 10), MINUTE), MINUTE),
    ] {
        let house = only(&house(1100, period, 1), |row| !(900..980).contains(&row) && row % 53 != 7);
        let (mut stream, mut updates) = (Stream::new(&model).unwrap(), vec![]);
        for sample in samples(&house) {
            updates.extend(stream.push(sample).unwrap());
            // It takes the next sample to tell the end of a gap from a wrong clock.
            let is_after_gap = house.gaps().iter().any(|gap| gap.end == sample.time);
            assert!(
                house.time().get(updates.len()).is_none_or(|&waiting| sample.time < waiting + stream.delay())
                    || is_after_gap
            );
        }
        updates.extend(stream.flush().unwrap());
        assert_matches_batch(&model, &house, &updates);
    }
}

#[test]
fn jitter_repeats_late_samples_a_wrong_clock_and_restarts_change_nothing() {
    let steady = house(900, MINUTE, 2);
    let jittered = steady.time().iter().zip(0..).map(|(&time, row)| time + Duration::from_millis(row + row * 37 % 900));
    let house = Recording::new(jittered.collect(), steady.mains().to_vec()).unwrap();
    let clean = samples(&house);
    let mut messy = clean.clone();
    messy.insert(700, clean[5]);
    messy.insert(600, clean[599]);
    messy.insert(1, Sample::new(Time::from_seconds(4_000_000_000), 0.));
    let (mut stream, mut updates, mut largest) = (Stream::new(&*LIVE).unwrap(), vec![], 0);
    for (index, sample) in messy.into_iter().enumerate() {
        updates.extend(stream.push(sample).unwrap());
        if index % 50 == 0 {
            let saved = serde_json::to_string(stream.state()).unwrap();
            largest = largest.max(saved.matches("mains").count());
            stream = Stream::restore(&*LIVE, serde_json::from_str(&saved).unwrap()).unwrap();
        }
    }
    updates.extend(stream.flush().unwrap());
    assert_matches_batch(&LIVE, &house, &updates);
    assert!(stream.dropped() == 3 && largest < 450, "{} dropped, {largest} kept", stream.dropped());

    let kettle =
        updates.iter().flat_map(|update| &update.events).filter(|event| event.appliance == 0 && event.on).count();
    let truth = steady.submeter("kettle").unwrap().windows(2).filter(|pair| pair[1] > pair[0]).count();
    assert!(kettle.abs_diff(truth) <= 2, "{kettle} events for {truth} activations");
}
