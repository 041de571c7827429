//! Data that cannot be right is found, with its true cause, and sound data is left alone.

use nilm_core::Recording;
use nilm_sim::{Home, Kind};
use nilm_window::{FaultKind, check_mains, clean};
use std::time::Duration;

fn house() -> Recording {
    Home::new(3).days(10).simulate().unwrap()
}

fn changed(house: &Recording, channel: &str, change: impl Fn(usize, f32) -> f32) -> Recording {
    let apply = |name: &str, values: &[f32]| {
        values
            .iter()
            .enumerate()
            .map(|(row, &watts)| if name == channel { change(row, watts) } else { watts })
            .collect()
    };
    house.map_channels(apply).unwrap()
}

fn faults(house: &Recording) -> Vec<(FaultKind, String)> {
    clean(house).unwrap().1.into_iter().map(|fault| (fault.kind, fault.channel.unwrap_or_default())).collect()
}

#[test]
fn sound_homes_have_no_faulty_channel() {
    for seed in 0..30 {
        let home = Home::new(seed)
            .days(5)
            .appliances(Kind::TARGETS)
            .period(Duration::from_secs([8, 60, 1800][seed as usize % 3]));
        let house = if seed % 2 == 0 { home.solar(4000.) } else { home }.simulate().unwrap();
        assert_eq!(faults(&house), [], "seed {seed}");
    }
}

#[test]
fn wrong_mains_are_the_only_fault() {
    let solar = Home::new(3).days(10).solar(5000.).simulate().unwrap();
    for (house, factor, kind) in [
        (house(), 0., FaultKind::AllZero),
        (house(), -1., FaultKind::Reversed),
        (house().without_submeters(), -1., FaultKind::Reversed),
        (solar, -1., FaultKind::Reversed),
        (house(), 0.001, FaultKind::Kilowatts),
    ] {
        let wrong = changed(&house, "mains", |_, watts| factor * watts);
        assert_eq!(faults(&wrong), [(kind, "mains".into())]);
        assert!(check_mains(&house).is_ok() && check_mains(&wrong).is_err());
    }
}

#[test]
fn a_wrong_submeter_is_blanked_with_its_cause() {
    for name in ["fridge", "kettle", "dishwasher"] {
        for (factor, kind) in [
            (0.001, FaultKind::Kilowatts),
            (-1., FaultKind::Negative),
            (f32::NAN, FaultKind::Empty),
            (8., FaultKind::AboveMains),
            (1000., FaultKind::AboveMains),
        ] {
            let wrong = changed(&house(), name, |_, watts| factor * watts);
            assert_eq!(faults(&wrong), [(kind, name.into())], "{factor}");
            assert!(clean(&wrong).unwrap().0.submeter(name).unwrap().iter().all(|watts| watts.is_nan()));
        }
    }
}

#[test]
fn a_submeter_whose_clock_is_an_hour_off_is_above_the_mains() {
    let house = house();
    let kettle = house.submeter("kettle").unwrap();
    let late = changed(&house, "kettle", |row, _| kettle[row.saturating_sub(60)]);
    assert_eq!(faults(&late), [(FaultKind::AboveMains, "kettle".into())]);
}

#[test]
fn a_subtotal_names_its_parts_but_two_legs_of_one_appliance_are_sound() {
    let house = house();
    let (fridge, kettle) = (house.submeter("fridge").unwrap(), house.submeter("kettle").unwrap());
    let kitchen = fridge.iter().zip(kettle).map(|(fridge, kettle)| fridge + kettle).collect();
    let found = clean(&house.clone().with_submeter("kitchen", kitchen).unwrap()).unwrap().1;
    assert_eq!(
        Vec::from_iter(found.iter().map(ToString::to_string)),
        ["`kitchen` is a subtotal that includes `fridge`, `kettle`"]
    );
    assert_eq!(
        faults(&house.clone().with_submeter("copy", kettle.to_vec()).unwrap()),
        [(FaultKind::Subtotal, "copy".into())]
    );

    let halved = changed(&house, "kettle", |_, watts| watts / 2.);
    let leg = halved.submeter("kettle").unwrap().to_vec();
    assert_eq!(faults(&halved.with_submeter("other_leg", leg).unwrap()), []);
}

#[test]
fn mains_that_drop_out_are_not_blamed_on_the_submeters() {
    let wrong = changed(&house(), "mains", |row, watts| if (2000..9000).contains(&row) { 0. } else { watts });
    assert_eq!(faults(&wrong), [(FaultKind::Dropout, "mains".into())]);
}
