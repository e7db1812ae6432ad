fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files =
        ["pipeline.proto", "log.proto", "journal.proto", "work.proto", "invertebrates.proto"];
    files.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    // Ordered maps encode the same way every time, which hashes of messages rely on.
    let mut config = prost_build::Config::new();
    config.btree_map(["."]);
    config.compile_fds(protox::compile(files, ["."])?)?;
    Ok(())
}
