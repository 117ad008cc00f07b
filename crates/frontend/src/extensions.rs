//! The optional parts of OpenCL C that kernels may use.

pub const EXTENSIONS: &[&str] = &[
    "cl_khr_byte_addressable_store",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_fp16",
    "cl_khr_3d_image_writes",
    "cl_khr_depth_images",
    "cl_khr_image2d_from_buffer",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroups",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_rotate",
];

/// The features of OpenCL C 3.0, each with the extension that it goes with, if any.
const FEATURES: &[(&str, &str)] = &[
    ("__opencl_c_3d_image_writes", "cl_khr_3d_image_writes"),
    ("__opencl_c_atomic_order_acq_rel", ""),
    ("__opencl_c_atomic_order_seq_cst", ""),
    ("__opencl_c_atomic_scope_all_devices", ""),
    ("__opencl_c_atomic_scope_device", ""),
    ("__opencl_c_fp64", "cl_khr_fp64"),
    ("__opencl_c_generic_address_space", ""),
    ("__opencl_c_images", ""),
    ("__opencl_c_int64", ""),
    ("__opencl_c_program_scope_global_variables", ""),
    ("__opencl_c_read_write_images", ""),
    ("__opencl_c_subgroups", "cl_khr_subgroups"),
    ("__opencl_c_work_group_collective_functions", ""),
];

/// Those that are left without these, and without what builds on them.
pub fn extensions(missing: &[String]) -> impl Iterator<Item = &'static str> {
    let lacks = |name: &str| missing.iter().any(|missing| missing == name);
    EXTENSIONS
        .iter()
        .copied()
        .filter(move |name| !(lacks(name) || (name.contains("subgroup") && lacks("cl_khr_subgroups"))))
}

/// Those that are left without these extensions.
pub fn features(missing: &[String]) -> impl Iterator<Item = &'static str> {
    FEATURES.iter().filter(|(_, needed)| missing.iter().all(|missing| missing != needed)).map(|&(name, _)| name)
}
