//! The program, as a user runs it.

use nilm::prelude::*;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

const TRAIN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/ampds2-train.csv.gz");
const LATER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/ampds2-later.csv.gz");

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cli");
    std::fs::remove_dir_all(&folder).ok();
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("quick.toml"), "steps = 500\n[on_watts]\nfridge = 50\n").unwrap();
    let train = ["train", TRAIN, "--out", "model", "--config", "quick.toml", "--look-ahead", "600", "--seed", "1"];
    assert!(command(&folder, &train).status().unwrap().success());
    folder
});

fn command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nilm"));
    command.args(args).current_dir(folder).env_remove("LD_LIBRARY_PATH");
    command
}

fn run(args: &[&str], input: Option<&str>) -> Output {
    let input = input.map_or(Stdio::null(), |name| std::fs::File::open(FOLDER.join(name)).unwrap().into());
    command(&FOLDER, args).stdin(input).output().unwrap()
}

fn printed(args: &[&str], input: Option<&str>) -> String {
    let output = run(args, input);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn batch() -> Estimate {
    HybridModel::load(FOLDER.join("model")).unwrap().disaggregate(&nilm::read(LATER).unwrap()).unwrap()
}

#[test]
fn a_model_beats_both_baselines_on_later_days() {
    let report: nilm::eval::Report =
        serde_json::from_str(&printed(&["evaluate", "model", LATER, "--json", "--report", "page.html"], None)).unwrap();
    assert_eq!(report.appliances[1].on_watts, 50.);
    assert!(
        report.appliances.iter().all(|row| row.model.mae < row.always_off.mae && row.model.mae < row.mean.mae),
        "{report}"
    );
    assert!(std::fs::read_to_string(FOLDER.join("page.html")).unwrap().contains("\"heat_pump\""));
}

#[test]
fn another_process_estimates_every_row_the_same() {
    printed(&["disaggregate", "model", LATER, "--out", "estimate.csv"], None);
    nilm::io::write_estimates(FOLDER.join("expected.csv"), [Ok(batch())]).unwrap();
    let [estimate, expected] =
        ["estimate.csv", "expected.csv"].map(|name| std::fs::read_to_string(FOLDER.join(name)).unwrap());
    assert!(
        estimate == expected
            && estimate.lines().count() == 2881
            && estimate.starts_with("time,dishwasher,fridge,heat_pump\n1385452800,")
    );
}

#[test]
fn a_restarted_stream_gives_the_batch_result() {
    let house = nilm::read(LATER).unwrap();
    let mut lines = String::new();
    for (name, rows) in [("first.csv", 0..200), ("second.csv", 200..310)] {
        nilm::io::write_recording(FOLDER.join(name), &house.slice(rows).unwrap()).unwrap();
        lines += &printed(&["stream", "model", "--state", "state.json"], Some(name));
    }
    assert_eq!(lines.lines().count(), 300);
    for (line, expected) in lines.lines().zip(batch().watts_of("heat_pump").unwrap()) {
        let watts = serde_json::from_str::<serde_json::Value>(line).unwrap()["watts"]["heat_pump"].as_f64().unwrap();
        assert!((watts - f64::from(*expected)).abs() < 0.2, "{line}");
    }
}

#[test]
fn inspect_sees_a_converted_file_as_the_original() {
    printed(&["convert", LATER, "--out", "clean.csv"], None);
    assert_eq!(printed(&["inspect", "clean.csv"], None), printed(&["inspect", LATER], None));
    let summary: serde_json::Value = serde_json::from_str(&printed(&["inspect", "clean.csv", "--json"], None)).unwrap();
    assert!((summary["appliances"][2]["kilowatt_hours"].as_f64().unwrap() - 254.958 * 0.048).abs() < 1e-3);
}

#[test]
fn mistakes_are_errors_and_change_no_file() {
    std::fs::write(FOLDER.join("typo.toml"), "stesp = 3").unwrap();
    std::fs::write(FOLDER.join("active.csv"), "time,mains\n0,100\n60,100\n").unwrap();
    for (args, cause) in [
        (&["train", TRAIN, "--out", "never", "--config", "typo.toml"][..], "unknown field `stesp`"),
        (&["train", TRAIN, "--out", "never", "--device", "cuda:99"], "not available"),
        (&["train", TRAIN, "--out", "nowhere/never"], "not a place for a file"),
        (&["evaluate", "absent", LATER], "absent: No such file"),
        (&["evaluate", "typo.toml", LATER], "not a safetensors file"),
        (&["disaggregate", "model", "active.csv", "--out", "never"], "reactive"),
        (&["disaggregate", "model", LATER, "--out", "./model"], "overwrite an input"),
        (&["disaggregate", "model", LATER, "--out", "never", "--report", "never"], "the same file"),
        (&["convert", "active.csv", "--out", "active.csv"], "overwrite an input"),
    ] {
        let output = run(args, None);
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{args:?}: {message}");
    }
    assert!(!FOLDER.join("never").exists());
}
