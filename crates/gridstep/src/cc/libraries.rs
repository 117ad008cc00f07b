//! NVIDIA's libraries: those that the driver stands in for, and the closed ones, which exist only as machine code.

use anyhow::{Result, bail};

const OURS: [&str; 8] =
    ["cudart", "cudart_static", "cudadevrt", "cuda", "culibos", "curand", "curand_static", "nvToolsExt"];

/// Each one's name, the start of its files' names, and its headers.
const CLOSED: &[(&str, &str, &str)] = &[
    ("cuBLAS", "cublas", "cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h"),
    ("cuDNN", "cudnn", "cudnn.h"),
    ("cuFFT", "cufft", "cufft.h cufftw.h cufftXt.h"),
    ("cuFile", "cufile", "cufile.h"),
    ("CUPTI", "cupti", "cupti.h"),
    ("cuSOLVER", "cusolver", "cusolverDn.h cusolverSp.h cusolver_common.h"),
    ("cuSPARSE", "cusparse", "cusparse.h cusparse_v2.h cusparseLt.h"),
    ("cuTENSOR", "cutensor", "cutensor.h"),
    ("NCCL", "nccl", "nccl.h"),
    ("NPP", "npp", "npp.h nppi.h npps.h"),
    ("nvJPEG", "nvjpeg", "nvjpeg.h"),
    ("NVML", "nvidia-ml", "nvml.h"),
    ("NVRTC", "nvrtc", "nvrtc.h"),
];

fn complaint(library: &str) -> String {
    format!(
        "{library} is one of NVIDIA's prebuilt libraries, which gridstep cannot run; \
         build without the code that uses it"
    )
}

/// Takes what follows `-l`.
pub fn is_ours(name: &str) -> bool {
    OURS.contains(&name)
}

pub fn refuse_closed(name: &str) -> Result<()> {
    match CLOSED.iter().find(|(_, start, _)| name.starts_with(start)) {
        Some((library, ..)) => bail!("`-l{name}` cannot be honoured: {}", complaint(library)),
        None => Ok(()),
    }
}

/// The name and text of headers that stop a build, with the reason.
pub fn closed_headers() -> impl Iterator<Item = (&'static str, String)> {
    CLOSED.iter().flat_map(|(library, _, headers)| {
        headers.split(' ').map(|header| (header, format!("#error \"{}\"\n", complaint(library))))
    })
}
