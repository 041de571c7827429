//! Takes plotly.js out of the `plotly` crate and compresses it, so that no more of that crate is linked.

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "page")]
    {
        use std::io::Write;

        // The crate gives plotly.js and then MathJax, which is not needed.
        let libraries = plotly::Plot::offline_js_sources();
        let script = libraries.split_inclusive("</script>").next().expect("the first element is plotly.js");
        let folder = std::path::PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it"));
        let file = std::fs::File::create(folder.join("plotly.html.gz"))?;
        let mut compressed = flate2::write::GzEncoder::new(file, flate2::Compression::default());
        compressed.write_all(script.as_bytes())?;
        compressed.finish()?;
    }
    Ok(())
}
