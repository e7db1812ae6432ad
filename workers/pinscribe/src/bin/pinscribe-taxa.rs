#[expect(unsafe_code)]
fn main() -> std::process::ExitCode {
    // SAFETY: no other thread exists yet.
    unsafe { pinscribe_fleet::serve(pinscribe_proto::Stage::Taxa) }
}
