//! What the rig's processes take. Linux only.

use std::fs;

use crate::Rig;

#[derive(Clone, Copy)]
pub struct Usage {
    pub megabytes: f64,
    pub most_megabytes: f64,
    pub processor_seconds: f64,
}

fn usage_of(process: u32) -> Option<Usage> {
    let read = |file| fs::read_to_string(format!("/proc/{process}/{file}")).ok();
    let (status, stat) = (read("status")?, read("stat")?);
    let number = |text: &str, after: &str, index| {
        text.rsplit_once(after)?.1.split_whitespace().nth(index)?.parse::<f64>().ok()
    };
    Some(Usage {
        megabytes: number(&status, "VmRSS:", 0)? / 1024.0,
        most_megabytes: number(&status, "VmHWM:", 0)? / 1024.0,
        processor_seconds: (number(&stat, ")", 11)? + number(&stat, ")", 12)?) / 100.0,
    })
}

impl Rig {
    pub fn usage(&self) -> impl Iterator<Item = (&str, Usage)> {
        self.running.iter().filter_map(|(name, child)| Some((name.as_str(), usage_of(child.id())?)))
    }
}
