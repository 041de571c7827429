//! Fitting, predicting and saving, on houses whose truth is known.
#![cfg(feature = "train")]

mod common;

use approx::assert_abs_diff_eq;
use common::{MINUTE, house, house_of, load, only};
use ndarray::s;
use nilm_core::{CancelToken, Disaggregator, Error, Points, Recording, Selector, Time};
use nilm_eval::evaluate;
use nilm_hybrid::{Device, Hybrid, HybridModel, Preset, Selection};
use std::sync::LazyLock;

static DEFAULT: LazyLock<HybridModel> =
    LazyLock::new(|| Hybrid::default().steps(150).fit(&house(4000, MINUTE, 0)).unwrap());
static PAPER: LazyLock<HybridModel> = LazyLock::new(|| {
    Hybrid::paper().window("kettle", 10).window("pump", 15).steps(200).fit(&house(4000, MINUTE, 0)).unwrap()
});

fn assert_accurate(model: &HybridModel, house: &Recording) {
    let report = evaluate(model, house).unwrap();
    let metered = report.appliances.iter().filter(|appliance| appliance.rows > 0);
    assert!(
        metered.map(|appliance| appliance.model).all(|scores| scores.f1 > Some(0.9) && scores.ea > Some(0.88)),
        "{report}"
    );
}

#[test]
fn both_presets_learn_and_survive_their_file() {
    let later = house(1500, MINUTE, 1);
    for model in [&*DEFAULT, &*PAPER] {
        assert_accurate(model, &later);
        let loaded = HybridModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(loaded.disaggregate(&later).unwrap().watts(), model.disaggregate(&later).unwrap().watts());
        assert_eq!(loaded.to_bytes().unwrap(), model.to_bytes().unwrap());
    }
}

#[test]
fn pieces_equal_the_whole_and_nothing_reaches_across_a_gap() {
    let whole = house(3000, MINUTE, 2);
    let holey = only(&whole, |row| !(1000..1010).contains(&row) && row % 97 != 50);
    let first = holey.rows_within(Time::MIN..whole.time()[1000]);
    for model in [&*DEFAULT, &*PAPER] {
        let all = model.disaggregate(&holey).unwrap();
        assert!(all.watts().iter().all(|&watts| watts >= 0.0) && all.other().iter().all(|&watts| watts >= 0.0));
        for rows in [0..1, 700..1200, 2900..holey.len()] {
            assert_abs_diff_eq!(
                model.disaggregate_rows(&holey, rows.clone()).unwrap().watts(),
                all.watts().slice(s![.., rows]),
                epsilon = 0.05
            );
        }
        let alone = model.disaggregate(&holey.slice(first.clone()).unwrap()).unwrap();
        assert_abs_diff_eq!(alone.watts(), all.watts().slice(s![.., first.clone()]), epsilon = 0.05);
    }
}

#[test]
fn finer_data_is_estimated_row_by_row_and_coarser_data_is_refused() {
    let fine = house_of(MINUTE / 6, &[("kettle", load(9000, 2400.0, 24, 5)), ("pump", load(9000, 600.0, 72, 6))]);
    assert!(evaluate(&*DEFAULT, &fine).unwrap().average().ea > Some(0.88));
    assert!(matches!(DEFAULT.disaggregate(&house(100, 5 * MINUTE, 0)), Err(Error::Period { .. })));
}

#[test]
fn missing_mains_give_nan_and_strange_mains_are_flagged() {
    let strange = house(1000, MINUTE, 3).map_channels(|_, watts| {
        let change = |(row, &watts)| match row {
            100..200 => f32::NAN,
            640..704 => 30_000.0,
            _ => watts,
        };
        watts.iter().enumerate().map(change).collect()
    });
    let estimate = DEFAULT.disaggregate(&strange.unwrap()).unwrap();
    assert!((0..1000).all(|row| estimate.watts()[[0, row]].is_nan() == (100..200).contains(&row)));
    assert!(
        estimate.unfamiliar()[640..704].iter().all(|&flag| flag) && !estimate.unfamiliar()[300..600].contains(&true)
    );
}

#[test]
fn a_seed_gives_one_model_even_beside_other_fits() {
    let fit = |seed| Hybrid::default().steps(8).seed(seed).fit(&house(600, MINUTE, 0)).unwrap().to_bytes().unwrap();
    let alone = fit(1);
    let together = std::thread::scope(|scope| {
        [1, 2, 1].map(|seed| scope.spawn(move || fit(seed))).map(|thread| thread.join().unwrap())
    });
    assert!(together[0] == alone && together[2] == alone && together[1] != alone);
}

#[test]
fn houses_with_different_submeters_train_one_model() {
    let first =
        house(3000, MINUTE, 4).keep_submeters(["kettle"]).unwrap().with_submeter("idle", vec![0.; 3000]).unwrap();
    let second = house(6000, MINUTE, 5).keep_submeters(["pump"]).unwrap().with_reactive(vec![5.; 6000]).unwrap();
    let model = Hybrid::default().steps(200).validation(0.1).fit(&[first, second]).unwrap();
    assert_accurate(&model, &house(1500, MINUTE, 6));
    assert!(model.report().trainings[0].validation_loss.is_some());
    assert_eq!(
        model.report().to_string(),
        "not used: `mains_q` is not in every recording\nnot used: `idle` is never on\n"
    );
}

#[test]
fn reactive_power_separates_twins_and_is_then_required() {
    let twins = |seed| {
        let (heater, motor) = (load(3000, 1000.0, 10, seed), load(3000, 1000.0, 10, seed + 1));
        let var = motor.iter().map(|watts| 40.0 + watts * 0.4).collect();
        house_of(MINUTE, &[("heater", heater), ("motor", motor)]).with_reactive(var).unwrap()
    };
    let model = Hybrid::default().steps(150).fit(&twins(0)).unwrap();
    assert_accurate(&model, &twins(2));
    assert!(model.disaggregate(&twins(2).without_reactive()).unwrap_err().to_string().contains("reactive"));
}

#[test]
fn fine_tuning_learns_a_new_kettle_and_keeps_the_pump() {
    let new_house =
        |seed| house_of(MINUTE, &[("kettle", load(3000, 1300.0, 4, seed)), ("pump", load(3000, 600.0, 12, seed + 1))]);
    assert!(evaluate(&*DEFAULT, &new_house(9)).unwrap().appliances[0].model.ea < Some(0.88));
    let tuned =
        Hybrid::default().steps(100).fine_tune(&DEFAULT, &new_house(7).keep_submeters(["kettle"]).unwrap()).unwrap();
    let report = evaluate(&tuned, &new_house(9)).unwrap();
    assert!(report.appliances[0].model.ea > Some(0.9) && report.appliances[1].model.ea > Some(0.8), "{report}");
}

#[test]
fn bad_settings_and_plug_ins_are_errors() {
    struct OutOfRange;
    impl Selector for OutOfRange {
        fn select(&self, points: Points, _: usize) -> nilm_core::Result<Vec<usize>> {
            Ok(vec![points.dim().0])
        }
    }
    let cancelled = CancelToken::default();
    cancelled.cancel();
    let quick = || Hybrid::default().steps(2);
    for (settings, cause) in [
        (quick().steps(0), "steps"),
        (quick().on_watts("ketle", 9.), "`ketle`"),
        (quick().window("kettle", 30), "paper preset"),
        (Hybrid::paper().window("kettle", 3), "window"),
        (quick().device(Device::Cuda(99)), "cuda:99"),
        (quick().share(f64::NAN), "share"),
        (quick().share(0.5).selector(OutOfRange), "selector"),
        (quick().validation(0.01), "holds nothing out"),
        (quick().observer(cancelled), "cancelled"),
    ] {
        let message = settings.fit(&house(600, MINUTE, 0)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    assert!(quick().fit(&house(600, MINUTE, 0).without_submeters()).is_err() && quick().fit(&[][..]).is_err());
    assert!(serde_json::from_str::<Hybrid>(r#"{"sead": 1}"#).is_err());
}

#[test]
fn data_that_cannot_be_right_is_refused_or_left_out_with_its_cause() {
    let scaled = |channel: &str, factor: f32| {
        let scale = |name: &str, watts: &[f32]| {
            watts.iter().map(|watts| if name == channel { factor * watts } else { *watts }).collect()
        };
        house(2000, MINUTE, 0).map_channels(scale).unwrap()
    };
    let quick = Hybrid::default().steps(2);
    for (factor, cause) in [(0., "recording 1: `mains` is all zero"), (-1., "sign reversed")] {
        assert!(quick.fit(&scaled("mains", factor)).unwrap_err().to_string().contains(cause));
    }
    for (factor, cause) in [(0.001, "in kW"), (-1., "negative"), (f32::NAN, "empty"), (3., "above the mains")] {
        let model = quick.fit(&scaled("kettle", factor)).unwrap();
        let report = model.report().to_string();
        assert!(model.appliances().len() == 1 && report.lines().count() == 1 && report.contains(cause), "{report}");
        let alone = scaled("kettle", factor).keep_submeters(["kettle"]).unwrap();
        assert!(quick.fit(&alone).unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn a_coarse_house_does_not_coarsen_the_model_unasked() {
    let quick = || Hybrid::default().steps(2);
    let houses = [house(3000, MINUTE, 0), house(300, 15 * MINUTE, 1)];
    assert!(quick().fit(&houses).unwrap_err().to_string().contains("recording 2 has a row every 900s"));
    assert_eq!(quick().period(15 * MINUTE).fit(&houses).unwrap().period(), 15 * MINUTE);
    let model = quick().fit(&[house(3000, MINUTE / 6, 0), house(600, MINUTE, 1)]).unwrap();
    assert!(model.period() == MINUTE && model.report().to_string().contains("takes the coarser period"));
}

#[test]
fn power_levels_are_measured_at_the_models_period() {
    let kettle = (0..6000).map(|row| if row % 90 < 3 { 2400. } else { 0. }).collect();
    let model = Hybrid::default().steps(2).period(30 * MINUTE).fit(&house_of(MINUTE, &[("kettle", kettle)])).unwrap();
    assert!(format!("{model:?}").contains("mean_on_watts: 240.0"), "{model:?}");
}

#[test]
fn an_estimate_follows_an_appliance_that_draws_more() {
    let energy = |watts: f32| {
        let house = house_of(MINUTE, &[("kettle", load(3000, watts, 4, 11)), ("pump", load(3000, 600.0, 12, 12))]);
        DEFAULT.disaggregate(&house).unwrap().watts_of("kettle").unwrap().sum()
    };
    assert_abs_diff_eq!(energy(3000.) / energy(2400.), 1.25, epsilon = 0.1);
}

#[test]
fn dropping_the_first_rows_changes_nothing_beyond_the_context() {
    let whole = house(6000, MINUTE, 13);
    let beyond = 3 + DEFAULT.context().unwrap().before.div_duration_f64(MINUTE) as usize;
    let all = DEFAULT.disaggregate(&whole).unwrap();
    for first in 1..=3 {
        let later = DEFAULT.disaggregate(&whole.slice(first..6000).unwrap()).unwrap();
        assert_abs_diff_eq!(
            later.watts().slice(s![.., beyond - first..]),
            all.watts().slice(s![.., beyond..]),
            epsilon = 0.01
        );
    }
}

#[test]
fn standby_is_booked_for_one_home_and_not_for_several() {
    let home =
        |seed| house_of(MINUTE, &[("pump", load(2000, 600.0, 12, seed).iter().map(|watts| watts + 6.).collect())]);
    let idle = Recording::regular(Time::from_seconds(0), MINUTE, vec![126.; 500]).unwrap();
    let booked = |houses: &[Recording]| {
        let model = Hybrid::default().steps(60).fit(houses).unwrap();
        model.disaggregate(&idle).unwrap().watts().mean().unwrap()
    };
    let (past, future) = home(0).split_at_fraction(0.5).unwrap();
    assert_eq!((booked(&[past, future]), booked(&[home(0), home(1)])), (6., 0.));
}

#[test]
fn no_setting_is_ignored() {
    let house = house(3000, MINUTE, 0);
    let quick = || Hybrid::default().steps(3);
    let estimate =
        |settings: Hybrid| settings.fit(&house).unwrap().disaggregate(&house).unwrap().on_probability().to_owned();
    assert_ne!(estimate(quick().selection(Selection::Random)), estimate(quick()));

    let model = quick().on_watts("kettle", 700.).fit(&house).unwrap();
    let tuned = quick().on_watts("pump", 99.).fine_tune(&model, &house).unwrap();
    let again = quick().fine_tune(&tuned, &house).unwrap();
    assert_eq!(Vec::from_iter(again.appliances().iter().map(|appliance| appliance.on_watts)), [700., 99.]);
    for (settings, model) in [(quick().preset(Preset::Default), &*PAPER), (quick().look_ahead(MINUTE), &model)] {
        assert!(matches!(settings.fine_tune(model, &house), Err(Error::Setting { .. })));
    }
}

#[test]
fn any_period_and_length_trains() {
    for (seconds, rows) in [(1, 5000), (3, 300), (20, 300), (900, 192), (60, 60)] {
        for settings in [Hybrid::default(), Hybrid::default().look_ahead(MINUTE), Hybrid::paper()] {
            let house = house(rows, MINUTE * seconds / 60, 0);
            let estimate = settings.steps(2).fit(&house).unwrap().disaggregate(&house).unwrap();
            assert!(estimate.watts().ncols() == rows && estimate.watts().iter().all(|watts| watts.is_finite()));
        }
    }
}
