fn main() -> Result<(), Box<dyn std::error::Error>> {
    let files = ["pipeline.proto", "log.proto", "work.proto"];
    files.iter().for_each(|file| println!("cargo::rerun-if-changed={file}"));
    // Ordered maps encode the same way every time, which hashes of messages rely on.
    prost_build::Config::new().btree_map(["."]).compile_fds(protox::compile(files, ["."])?)?;
    Ok(())
}
