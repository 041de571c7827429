//! Tables whose rows measure different things, and strays in tables whose rows do not.

mod common;

use common::*;
use nilm_io::{Column, Reader, Unit};

fn value() -> Reader {
    Reader::default().column(Column::mains("value"))
}

#[test]
fn a_numeric_column_far_from_the_value_is_named() {
    let rows =
        (0..20).map(|row| format!("{},{},{},{},{}", row % 2 + 1, row, row / 2 * 60, 230 + row, 100 + row % 2 * 50));
    let text = table_under("code,row,time,volts,value", rows);
    assert_says(refusal(value(), &text), "--where 'code=1'");
    assert_eq!(read_with(value().rows_where("@1", "2"), text).unwrap().0.mains(), [150.; 10]);
}

#[test]
fn codes_of_any_spelling_are_named() {
    for [import, export] in [["1.8.0", "2.8.0"], ["1.0", "2.0"], ["1", "-1"], ["", "x"]] {
        let rows = (0..4).flat_map(|row| [format!("{},{import},500", row * 60), format!("{},{export},100", row * 60)]);
        assert_says(refusal(value(), table_under("time,code,value", rows)), "told apart by `code`");
    }
}

#[test]
fn quantities_that_are_logged_in_turn_are_named_and_a_flag_is_not() {
    let rows = (0..8).flat_map(|row| [format!("{},power,500", row * 60), format!("{},volts,230", row * 60 + 1)]);
    assert_says(refusal(value(), table_under("time,what,value", rows)), "--where 'what=power'");
    let rows = (0..80).map(|row| format!("{},{},500", row * 60, if row % 30 == 9 { "estimated" } else { "actual" }));
    assert_eq!(read_with(value(), table_under("time,what,value", rows)).unwrap().0.len(), 80);
}

#[test]
fn a_rare_second_series_is_no_stray() {
    let electricity = (0..200).map(|row| format!("{},kWh,Electric,0.25", row * 900));
    let gas = [0, 86_400].map(|time| format!("{time},m3,Gas,4.5"));
    let text = table_under("time,unit,kind,value", electricity.chain(gas));
    assert_says(
        refusal(value().unit(Unit::KilowattHoursPerInterval), text),
        "told apart by `kind` (`Electric`, `Gas`)",
    );
}

#[test]
fn homes_are_told_apart_though_they_share_no_time() {
    let rows = |offset: i32| {
        (0..20).map(move |row| format!("{},{},{}", row / 10, row % 10 * 60 + row / 10 * offset, 500 - row))
    };
    assert_says(refusal(Reader::default(), table_under("meter id,time,mains", rows(7))), "--where 'meter id=0'");
    assert_says(refusal(Reader::default(), table_under("house,time,mains", rows(7))), "--where 'house=0'");
    assert_eq!(read(table_under("meter id,time,mains", rows(600))).len(), 20, "one meter replaced the other");
}

#[test]
fn hourly_series_through_the_repeated_hour_are_named_before_the_clock() {
    let hours = ["01", "02", "02", "03"];
    let rows = hours.iter().flat_map(|hour| ["in,500", "out,100"].map(|cells| format!("2025-10-26 {hour}:00,{cells}")));
    let text = table_under("time,flow,value", rows);
    let reader = Reader::default().time_zone("Europe/Amsterdam");
    assert_says(refusal(reader.clone().column(Column::mains("value")), &text), "`flow`");
    let flow = |flow| Column::mains("value").rows_where("flow", flow);
    assert_eq!(read_with(reader.column(flow("in")).column(flow("out").subtract()), text).unwrap().0.mains(), [400.; 4]);
}

#[test]
fn strays_are_averaged_whatever_else_differs_in_their_rows() {
    let times = [0, 6, 6, 12, 18, 24, 30, 36, 36, 42];
    let rows =
        times.iter().enumerate().map(|(row, time)| format!("{row},{time},{},a{row},{}", 230 + row % 3, 500 - 10 * row));
    let (house, report) = read_with(value(), table_under("id,time,volts,token,value", rows)).unwrap();
    assert_eq!((house.mains()[1], report.merged), (485., 2));
}

#[test]
fn many_repeats_that_no_column_explains_are_refused() {
    let text = table((0..60).map(|row| format!("{},{}", row / 6 * 60, 500 - row)));
    assert_says(refusal(Reader::default(), text), "10 of 10 times");
}

#[test]
fn tariffs_that_take_turns_are_one_series_and_appliances_are_named_by_their_value() {
    let text = "time,what,value\n0,Day,500\n60,Day,400\n120,Night,300\n180,Night,200\n0,Fridge,80\n60,Fridge,70\n120,Fridge,0\n";
    let what = |column: Column, what| column.rows_where("what", what);
    let mains = what(what(Column::mains("value"), "day"), "night");
    let (house, _) =
        read_with(Reader::default().column(mains).column(what(Column::appliance("value"), "Fridge")), text).unwrap();
    assert_eq!(dump(&house), dump(&read("time,mains,fridge\n0,500,80\n60,400,70\n120,300,0\n180,200,")));
    let summed =
        Reader::default().column(what(Column::mains("value"), "day")).column(what(Column::mains("value"), "night"));
    assert_says(refusal(summed, text), "never have values at the same time");
}

#[test]
fn export_that_is_already_negative_is_not_subtracted() {
    let reader = Reader::default().column(Column::mains("in")).column(Column::mains("out").subtract());
    assert_says(refusal(reader, "time,in,out\n0,500,0\n60,0,-300\n"), "already negative");
}

#[test]
fn a_value_in_a_suggested_flag_stays_text() {
    let text = "time,kind,value\n0,it's $(x),100\n0,b,200\n6,it's $(x),100\n6,b,200\n";
    assert_says(refusal(value(), text), r"--where 'kind=it'\''s $(x)'");
}

#[test]
fn entities_are_gathered_across_blocks() {
    let rows = (0..90_000)
        .map(|row| format!("sensor.{},{},{}", ["mains", "a", "b"][row % 3], 500 + row % 6, 1_700_000_001 + row / 3));
    let house = read(table_under("entity_id,state,last_changed", rows));
    assert_eq!(house.len(), 30_000);
    for (first, (_, watts)) in house.channels().enumerate() {
        assert!(watts.chunks(2).all(|pair| pair == [500. + first as f32, 503. + first as f32]));
    }
}
