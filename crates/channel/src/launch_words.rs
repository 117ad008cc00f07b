//! What launch files call OpenCL's constants. The driver writes these words, and the launcher reads them.

pub const ACCESS: [(&str, u64); 3] = [("read_write", 1), ("read_only", 4), ("write_only", 2)];
pub const FILTERS: [(&str, u32); 2] = [("nearest", 0x1140), ("linear", 0x1141)];
pub const ADDRESSING: [(&str, u32); 5] =
    [("clamp_to_edge", 0x1131), ("clamp", 0x1132), ("repeat", 0x1133), ("mirrored_repeat", 0x1134), ("none", 0x1130)];

/// With the keys for its extents.
pub const IMAGE_KINDS: [(&str, (u32, &[&str])); 5] = [
    ("image1d_t", (0x10F4, &["width"])),
    ("image2d_t", (0x10F1, &["width", "height"])),
    ("image3d_t", (0x10F2, &["width", "height", "depth"])),
    ("image1d_array_t", (0x10F5, &["width", "layers"])),
    ("image2d_array_t", (0x10F3, &["width", "height", "layers"])),
];

/// With the number of channels.
pub const ORDERS: [(&str, (u32, usize)); 16] = [
    ("r", (0x10B0, 1)),
    ("a", (0x10B1, 1)),
    ("rg", (0x10B2, 2)),
    ("ra", (0x10B3, 2)),
    ("rgb", (0x10B4, 3)),
    ("rgba", (0x10B5, 4)),
    ("bgra", (0x10B6, 4)),
    ("argb", (0x10B7, 4)),
    ("intensity", (0x10B8, 1)),
    ("luminance", (0x10B9, 1)),
    ("rgbx", (0x10BC, 3)),
    ("depth", (0x10BD, 1)),
    ("srgb", (0x10BF, 3)),
    ("srgba", (0x10C1, 4)),
    ("sbgra", (0x10C2, 4)),
    ("abgr", (0x10C3, 4)),
];

/// With the type that it is stored as, and whether one of those holds all channels.
pub const CHANNELS: [(&str, (u32, &str, bool)); 16] = [
    ("snorm8", (0x10D0, "char", false)),
    ("snorm16", (0x10D1, "short", false)),
    ("unorm8", (0x10D2, "uchar", false)),
    ("unorm16", (0x10D3, "ushort", false)),
    ("unorm565", (0x10D4, "ushort", true)),
    ("unorm555", (0x10D5, "ushort", true)),
    ("unorm101010", (0x10D6, "uint", true)),
    ("int8", (0x10D7, "char", false)),
    ("int16", (0x10D8, "short", false)),
    ("int32", (0x10D9, "int", false)),
    ("uint8", (0x10DA, "uchar", false)),
    ("uint16", (0x10DB, "ushort", false)),
    ("uint32", (0x10DC, "uint", false)),
    ("half", (0x10DD, "half", false)),
    ("float", (0x10DE, "float", false)),
    ("unorm1010102", (0x10E0, "uint", true)),
];
