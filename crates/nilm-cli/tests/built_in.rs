//! The program in a home that has only mains. These need no libtorch.

use nilm::prelude::*;
use std::fs::File;
use std::process::Command;
use std::time::Duration;
use tempfile::TempDir;

/// A folder with `home.csv`, and `meter.csv` without its submeters.
fn folder(seconds: u64) -> TempDir {
    let folder = TempDir::new().unwrap();
    let home = nilm::sim::Home::new(1).days(2).period(Duration::from_secs(seconds)).simulate().unwrap();
    nilm::io::write_recording(folder.path().join("home.csv"), &home).unwrap();
    nilm::io::write_recording(folder.path().join("meter.csv"), &home.without_submeters()).unwrap();
    folder
}

/// What the program prints and what it notes, with `meter.csv` as its input.
fn run(folder: &TempDir, args: &str) -> (String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_nilm"));
    command.args(args.split(' ')).current_dir(folder).stdin(File::open(folder.path().join("meter.csv")).unwrap());
    let output = command.output().unwrap();
    let [printed, notes] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{notes}");
    (printed, notes)
}

#[test]
fn a_meter_file_needs_no_model_and_coarse_rows_lose_kinds_aloud() {
    let folder = folder(1800);
    let (_, notes) = run(&folder, "disaggregate meter.csv --out estimate.csv");
    let model = HybridModel::built_in(Duration::from_secs(1800)).unwrap();
    let expected = model.disaggregate(&nilm::read(folder.path().join("meter.csv")).unwrap());
    nilm::io::write_estimates(folder.path().join("expected.csv"), [expected]).unwrap();
    let [estimate, expected] =
        ["estimate.csv", "expected.csv"].map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert_eq!(estimate, expected);
    assert!(!estimate.contains("microwave") && notes.contains("too coarse") && notes.contains("microwave"), "{notes}");
    assert_eq!(run(&folder, "evaluate home.csv"), run(&folder, "evaluate built-in home.csv"));
}

#[test]
fn a_stream_finds_its_period_and_carries_on_from_its_state() {
    let folder = folder(20);
    let (found, notes) = run(&folder, "stream");
    assert!(notes.contains("every 20s") && found.lines().count() == 2 * 4320);
    assert_eq!(found, run(&folder, "stream --period 20").0);
    let (first, _) = run(&folder, "stream --state state.json");
    std::fs::write(folder.path().join("meter.csv"), "time,mains (W)\n1709683200,200\n").unwrap();
    assert!(found.starts_with(&first) && run(&folder, "stream --state state.json").1.contains("follows its sample"));
}

#[test]
fn inspect_tells_a_model_from_a_recording() {
    let folder = folder(60);
    HybridModel::built_in(Duration::from_secs(900)).unwrap().save(folder.path().join("saved")).unwrap();
    let (card, _) = run(&folder, "inspect built-in --period 900");
    assert!(["dishwasher", "CC BY 4.0", "REFIT", "every 900 s"].iter().all(|part| card.contains(part)), "{card}");
    assert_eq!(run(&folder, "inspect saved").0, card);
    assert!(run(&folder, "inspect home.csv").0.contains("activations"));
    for (file, kind) in [("v1-default", "hybrid"), ("v1-lecrnn", "lecrnn")] {
        std::fs::copy(
            format!("{}/../nilm/tests/saved/{file}.safetensors", env!("CARGO_MANIFEST_DIR")),
            folder.path().join(file),
        )
        .unwrap();
        let summary: serde_json::Value =
            serde_json::from_str(&run(&folder, &format!("inspect {file} --json")).0).unwrap();
        assert!(summary["kind"] == kind && summary["licence"].is_null());
    }
}
