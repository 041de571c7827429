//! The recordings that the built-in model is trained on, and their credits.

use nilm::hybrid::{ApplianceTrace, Source};
use nilm::prelude::*;
use std::path::{Path, PathBuf};

pub const LICENCE: &str = "CC BY 4.0";

/// The folders whose every file is a home, and further homes.
const FOLDERS: [&str; 2] = ["corpus/homes", "corpus/mains"];
const HOMES: [&str; 4] =
    ["long/refit2-60s.csv.gz", "refit2-60s/train.csv.gz", "refit2-8s/train.csv.gz", "ampds-60s/train.csv.gz"];
/// It has the only metered shower, so it is kept for measuring that.
pub const KEPT_BACK: &str = "corpus/homes/ideal175-60s.csv.gz";
/// It is both of two kinds, and so an example of neither and no look-alike.
const MIXED_KIND: &str = "washer_dryer";

const SOURCES: [[&str; 3]; 7] = [
    ["REFIT", "CC BY 4.0", "D. Murray, L. Stankovic and V. Stankovic, Scientific Data 4:160122, 2017"],
    ["UK-DALE", "CC BY 4.0", "J. Kelly and W. Knottenbelt, Scientific Data 2:150007, 2015"],
    ["AMPds2", "CC BY 4.0", "S. Makonin et al., Scientific Data 3:160037, 2016"],
    ["ECO", "CC BY 4.0", "C. Beckel, W. Kleiminger, R. Cicchetti, T. Staake and S. Santini, BuildSys 2014"],
    [
        "tracebase",
        "ODbL 1.0 and DbCL 1.0",
        "A. Reinhardt, P. Baumann, D. Burgstahler, M. Hollick, H. Chonov, M. Werner and R. Steinmetz, SustainIT 2012. \
         Contains information from the tracebase data set, which is made available at http://www.tracebase.org under \
         the Open Database License (ODbL).",
    ],
    [
        "LoadProfileGenerator",
        "MIT",
        "N. Pflugradt, P. Stenzel, L. Kotzur and D. Stolten, JOSS 7(71):3574, 2022; measured by TU Chemnitz and ZSW",
    ],
    ["nilm_gjw_data", "Apache-2.0", "Graham Wood, 2015"],
];

pub fn sources() -> Vec<Source> {
    SOURCES
        .map(|[name, licence, credit]| Source { name: name.into(), licence: licence.into(), credit: credit.into() })
        .into()
}

/// A folder's entries, in order.
pub fn entries(folder: &Path) -> nilm::Result<Vec<PathBuf>> {
    let list = || std::fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>();
    let mut paths = list().map_err(|cause| nilm::Error::io(folder, cause))?;
    paths.sort();
    Ok(paths)
}

pub fn homes(data: &Path) -> nilm::Result<Vec<Recording>> {
    let mut paths = vec![];
    for folder in FOLDERS {
        paths.extend(entries(&data.join(folder))?.into_iter().filter(|path| !path.ends_with(KEPT_BACK)));
    }
    paths.extend(HOMES.map(|home| data.join(home)));
    let mut homes = vec![];
    for path in paths {
        // A submeter of zeros tells the fit that a home has no such appliance. None of these shows a car
        // on charge, and REFIT lists no dryer for house 2.
        let is_house_2 = path.strip_prefix(data).is_ok_and(|path| path.to_string_lossy().contains("refit2-"));
        let mut home = nilm::read(&path)?.without_reactive();
        for absent in ["ev_charger"].into_iter().chain(is_house_2.then_some("tumble_dryer")) {
            let zeros = vec![0.0; home.len()];
            home = home.with_submeter(absent, zeros)?;
        }
        homes.push(home);
    }
    Ok(homes)
}

pub fn traces(data: &Path) -> nilm::Result<Vec<ApplianceTrace>> {
    let mut traces = vec![];
    for folder in entries(&data.join("corpus/appliances"))?.into_iter().filter(|folder| !folder.ends_with(MIXED_KIND)) {
        let kind = folder.file_name().unwrap_or_default().to_string_lossy();
        for path in entries(&folder)? {
            traces.push(ApplianceTrace::new(&*kind, nilm::read(path)?)?);
        }
    }
    Ok(traces)
}
