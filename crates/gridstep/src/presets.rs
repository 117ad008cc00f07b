//! The limits of common GPUs, and of single ones that the user sets.

use anyhow::{Context, Result, bail, ensure};
use gridstep_channel::Device;
use gridstep_frontend::EXTENSIONS;
use gridstep_report::words::nearest;

const PRESETS: [&str; 5] = ["gridstep", "nvidia", "amd", "intel", "mali"];
const LIMITS: [&str; 7] =
    ["group-size", "sub-group-size", "local-memory", "constant-memory", "buffer-size", "vendor", "without"];

fn preset(name: &str) -> Option<Device> {
    let of = |vendor: &str, vendor_id, group_size, group_multiple| Device {
        vendor: vendor.into(),
        vendor_id,
        group_size,
        group_multiple,
        ..Device::default()
    };
    Some(match name {
        "gridstep" => Device::default(),
        "nvidia" => Device {
            group_extent: [1024, 1024, 64],
            local_memory: 48 << 10,
            constant_memory: 64 << 10,
            ..of("NVIDIA Corporation", 0x10de, 1024, 32)
        },
        "amd" => of("Advanced Micro Devices, Inc.", 0x1002, 256, 64),
        "intel" => {
            Device { missing_extensions: vec!["cl_khr_fp64".into()], ..of("Intel(R) Corporation", 0x8086, 512, 32) }
        }
        "mali" => Device {
            local_memory: 32 << 10,
            constant_memory: 64 << 10,
            missing_extensions: vec!["cl_khr_fp64".into()],
            ..of("ARM", 0, 256, 4)
        },
        _ => return None,
    })
}

/// Such as `256`, `16K` or `2 GiB`.
fn number(key: &str, text: &str, most: u64) -> Result<u64> {
    let upper = text.to_uppercase();
    let (digits, unit) = upper.split_at(upper.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(upper.len()));
    let unit = unit.trim().trim_end_matches('B').trim_end_matches('I');
    let scale = ["", "K", "M", "G"].iter().position(|&known| known == unit).map(|power| 1 << (10 * power));
    match digits.parse::<u64>().ok().zip(scale).and_then(|(count, scale)| count.checked_mul(scale)) {
        Some(value) if (1..=most).contains(&value) => Ok(value),
        _ => {
            bail!("the device's `{key}` is `{text}`; give a whole number from 1 to {most}, which may end in K, M or G")
        }
    }
}

fn set_limit(device: &mut Device, key: &str, value: &str) -> Result<()> {
    let most = Device::default();
    match key {
        "group-size" => device.group_size = number(key, value, most.group_size)?,
        "sub-group-size" => {
            device.group_multiple = number(key, value, 64)?;
            ensure!(device.group_multiple.is_power_of_two(), "the device's `{key}` is `{value}`; give a power of two");
        }
        "local-memory" => device.local_memory = number(key, value, 16 * most.local_memory)?,
        "constant-memory" => device.constant_memory = number(key, value, most.constant_memory)?,
        "buffer-size" => device.largest_buffer = number(key, value, most.largest_buffer)?,
        "vendor" => device.vendor = value.to_owned(),
        "without" => {
            let meant = nearest(value, EXTENSIONS.iter().copied()).unwrap_or_default();
            ensure!(meant == value, "the device has no extension `{value}` to do without; did you mean `{meant}`?");
            device.missing_extensions.push(value.to_owned());
        }
        _ => bail!("unknown limit `{key}`; did you mean `{}`?", nearest(key, LIMITS).unwrap_or_default()),
    }
    Ok(())
}

/// Takes presets and `LIMIT=VALUE`s. A later one changes what came before.
pub fn device(words: &[String]) -> Result<Device> {
    let mut device = Device::default();
    for word in words.iter().map(|word| word.trim()).filter(|word| !word.is_empty()) {
        match word.split_once('=') {
            Some((key, value)) => set_limit(&mut device, key.trim(), value.trim())?,
            None => {
                device = preset(&word.to_lowercase()).with_context(|| {
                    format!("unknown device `{word}`; choose from {}, or write LIMIT=VALUE", PRESETS.join(", "))
                })?;
            }
        }
    }
    Ok(device)
}
