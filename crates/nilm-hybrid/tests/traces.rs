//! Fitting on appliances that were recorded alone, and for homes that were never seen.
#![cfg(feature = "train")]

mod common;

use common::{MINUTE, house, load, only};
use nilm_core::{Disaggregator, Error, Kind, Recording, Time};
use nilm_eval::evaluate;
use nilm_hybrid::{ApplianceTrace, Hybrid, HybridModel, Preset};
use std::ops::Range;

/// What a plug on one appliance records in some of the house's rows.
fn plug(house: &Recording, name: &str, rows: Range<usize>) -> ApplianceTrace {
    let watts = house.submeter(name).unwrap()[rows.clone()].to_vec();
    ApplianceTrace::new(name, Recording::new(house.time()[rows].to_vec(), watts).unwrap()).unwrap()
}

fn accuracies(model: &HybridModel, house: &Recording) -> Vec<f64> {
    evaluate(model, house).unwrap().appliances.iter().filter_map(|appliance| appliance.model.ea).collect()
}

#[test]
fn a_plug_that_moves_while_the_mains_are_recorded_becomes_their_submeters() {
    let home = house(6000, MINUTE, 0);
    let traces = [plug(&home, "kettle", 0..1500), plug(&home, "pump", 1500..4500), plug(&home, "kettle", 4500..6000)];
    let model = Hybrid::default().steps(200).fit_with_traces(&only(&home, |_| true), &traces).unwrap();
    let known = |name: &str, watts: &[f32]| {
        let is_plugged = |row| name == "mains" || (1500..4500).contains(&row) == (name == "pump");
        watts.iter().enumerate().map(|(row, &watts)| if is_plugged(row) { watts } else { f32::NAN }).collect()
    };
    let from_submeters = Hybrid::default().steps(200).fit(&home.map_channels(known).unwrap()).unwrap();
    assert_eq!(model.to_bytes().unwrap(), from_submeters.to_bytes().unwrap());
    assert!(accuracies(&model, &house(1500, MINUTE, 1)).iter().all(|&accuracy| accuracy > 0.85));
}

#[test]
fn a_trace_from_another_time_is_laid_on_made_up_homes() {
    let earlier = Recording::regular(Time::from_seconds(0), MINUTE, load(3000, 2400.0, 4, 7)).unwrap();
    let traces = [ApplianceTrace::new("kettle", earlier).unwrap()];
    let mains = house(3000, MINUTE, 0).without_submeters();
    let model = Hybrid::default().steps(400).fit_with_traces(&mains, &traces).unwrap();
    let found = accuracies(&model, &house(1500, MINUTE, 1));
    assert!(found[0] > 0.75, "{found:?}");
    assert!(model.report().to_string().contains("made-up homes"));
    assert!(matches!(Hybrid::paper().fit_with_traces(&mains, &traces), Err(Error::Setting { name: "preset", .. })));
    assert!(ApplianceTrace::new("kettle", house(10, MINUTE, 0)).is_err());
}

#[test]
fn a_seed_gives_one_model_for_any_home_and_a_coarse_one_takes_any_coarse_period() {
    let home = house(3000, MINUTE, 0);
    let settings = Hybrid::default().preset(Preset::AnyHome).period(15 * MINUTE).steps(3);
    let [model, again] = [(); 2].map(|()| settings.fit_with_traces(&home, &[plug(&home, "pump", 0..900)]).unwrap());
    assert_eq!(model.to_bytes().unwrap(), again.to_bytes().unwrap());
    assert!(model.appliances().iter().map(|appliance| &appliance.name).eq(Kind::TARGETS.map(Kind::name)));
    assert_eq!(model.for_period(5 * MINUTE).unwrap().period(), 5 * MINUTE);
    assert!(settings.validation(0.1).fit(&home).is_err());
}

#[test]
fn the_built_in_model_adapts_to_a_submeter_of_another_spelling_and_keeps_its_credits() {
    let named = |seed| {
        let home = house(3000, MINUTE, seed);
        home.without_submeters().with_submeter("Dish washer", home.submeter("pump").unwrap().to_vec()).unwrap()
    };
    let built_in = HybridModel::built_in(MINUTE).unwrap();
    let adapted = Hybrid::default().steps(100).fine_tune(&built_in, &named(0)).unwrap();
    assert!(accuracies(&built_in, &named(1))[0] < 0.7 && accuracies(&adapted, &named(1))[0] > 0.9);
    assert_eq!(adapted.card().sources, built_in.card().sources);
    assert!(adapted.card().measurements.is_empty());
}

#[test]
fn fine_tuning_offers_a_withheld_kind_that_the_home_meters() {
    let built_in = HybridModel::built_in(30 * MINUTE).unwrap();
    let home = nilm_sim::Home::new(0).appliances([Kind::Microwave]).period(30 * MINUTE).simulate().unwrap();
    let adapted = Hybrid::default().steps(2).fine_tune(&built_in, &home).unwrap();
    let offers = |model: &HybridModel| model.appliances().iter().any(|appliance| appliance.name == "microwave");
    assert!(!offers(&built_in) && offers(&adapted));
    assert_eq!(adapted.appliances().len(), built_in.appliances().len() + 1);
}

#[test]
fn fine_tuning_withholds_an_appliance_that_did_not_run() {
    let home = nilm_sim::Home::new(0).appliances([Kind::Fridge]).days(2).simulate().unwrap();
    let idle = vec![0.0; home.len()];
    let home = home.with_submeter("washer", idle).unwrap();
    let adapted = Hybrid::default().steps(2).fine_tune(&HybridModel::built_in(MINUTE).unwrap(), &home).unwrap();
    assert!(adapted.appliances().iter().all(|appliance| appliance.name != "washing_machine"));
    assert!(adapted.caveat().unwrap().contains("fine-tuned on days without washing_machine"));

    let washing = nilm_sim::Home::new(0).appliances([Kind::WashingMachine]).days(14).simulate().unwrap();
    assert_eq!(Hybrid::default().steps(2).fine_tune(&adapted, &washing).unwrap().caveat(), None);
}

#[test]
fn the_built_in_model_adapts_to_mains_alone_and_a_home_s_own_model_does_not() {
    let home = nilm_sim::Home::new(0).days(3).simulate().unwrap();
    let built_in = HybridModel::built_in(MINUTE).unwrap();
    let settings = Hybrid::default().steps(20);
    let adapted = settings.fine_tune(&built_in, &home.without_submeters()).unwrap();
    let [before, after] = [&built_in, &adapted].map(|model| evaluate(model, &home).unwrap().average().ea.unwrap());
    assert!(after != before && after > before - 0.1, "{before} became {after}");
    assert!(settings.fine_tune(&settings.fit(&home).unwrap(), &home.without_submeters()).is_err());
}
