//! The codes that calls return, with the texts that programs print and compare.

use std::ffi::CStr;

macro_rules! codes {
    ($($name:ident = $number:literal $text:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, strum::FromRepr)]
        #[repr(u32)]
        pub(crate) enum Code {
            $($name = $number,)*
        }

        impl Code {
            /// It ends with a zero, as C needs.
            fn c_name(self) -> &'static str {
                match self {
                    $(Self::$name => concat!("cudaError", stringify!($name), "\0"),)*
                }
            }

            fn text(self) -> &'static CStr {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

codes! {
    InvalidValue = 1 c"invalid argument",
    MemoryAllocation = 2 c"out of memory",
    InitializationError = 3 c"initialization error",
    CudartUnloading = 4 c"driver shutting down",
    InvalidConfiguration = 9 c"invalid configuration argument",
    InvalidPitchValue = 12 c"invalid pitch argument",
    InvalidSymbol = 13 c"invalid device symbol",
    InvalidHostPointer = 16 c"invalid host pointer",
    InvalidDevicePointer = 17 c"invalid device pointer",
    InvalidTexture = 18 c"invalid texture reference",
    InvalidChannelDescriptor = 20 c"invalid channel descriptor",
    InvalidMemcpyDirection = 21 c"invalid copy direction for memcpy",
    InvalidFilterSetting = 26 c"linear filtering not supported for non-float type",
    InvalidNormSetting = 27 c"read as normalized float not supported for data type",
    NotYetImplemented = 31 c"feature not yet implemented",
    InsufficientDriver = 35 c"CUDA driver version is insufficient for CUDA runtime version",
    DevicesUnavailable = 46 c"CUDA-capable device(s) is/are busy or unavailable",
    MissingConfiguration = 52 c"__global__ function call is not configured",
    InvalidDeviceFunction = 98 c"invalid device function",
    NoDevice = 100 c"no CUDA-capable device is detected",
    InvalidDevice = 101 c"invalid device ordinal",
    InvalidKernelImage = 200 c"device kernel image is invalid",
    NoKernelImageForDevice = 209 c"no kernel image is available for execution on the device",
    UnsupportedLimit = 215 c"limit is not supported on this architecture",
    PeerAccessUnsupported = 217 c"peer access is not supported between these two devices",
    InvalidResourceHandle = 400 c"invalid resource handle",
    IllegalState = 401 c"the operation cannot be performed in the present state",
    SymbolNotFound = 500 c"named symbol not found",
    NotReady = 600 c"device not ready",
    IllegalAddress = 700 c"an illegal memory access was encountered",
    LaunchOutOfResources = 701 c"too many resources requested for launch",
    LaunchTimeout = 702 c"the launch timed out and was terminated",
    PeerAccessAlreadyEnabled = 704 c"peer access is already enabled",
    PeerAccessNotEnabled = 705 c"peer access has not been enabled",
    Assert = 710 c"device-side assert triggered",
    HostMemoryAlreadyRegistered = 712 c"part or all of the requested memory range is already mapped",
    HostMemoryNotRegistered = 713 c"pointer does not correspond to a registered memory region",
    IllegalInstruction = 715 c"an illegal instruction was encountered",
    MisalignedAddress = 716 c"misaligned address",
    LaunchFailure = 719 c"unspecified launch failure",
    CooperativeLaunchTooLarge = 720 c"too many blocks in cooperative launch",
    NotPermitted = 800 c"operation not permitted",
    NotSupported = 801 c"operation not supported",
    StreamCaptureUnsupported = 900 c"operation not permitted when stream is capturing",
    StreamCaptureInvalidated = 901 c"operation failed due to a previous error during capture",
    StreamCaptureMerge = 902 c"operation would result in a merge of separate capture sequences",
    StreamCaptureUnmatched = 903 c"capture was not ended in the same stream as it began",
    StreamCaptureUnjoined = 904 c"capturing stream has unjoined work",
    StreamCaptureIsolation = 905 c"dependency created on uncaptured work in another stream",
    StreamCaptureImplicit = 906 c"operation would make the legacy stream depend on a capturing blocking stream",
    CapturedEvent = 907 c"operation not permitted on an event last recorded in a capturing stream",
    Unknown = 999 c"unknown error",
}

const UNRECOGNISED: &CStr = c"unrecognized error code";

impl Code {
    pub fn name(self) -> &'static str {
        self.c_name().trim_end_matches('\0')
    }
}

fn name_of(number: u32) -> &'static [u8] {
    let other = if number == 0 { c"cudaSuccess" } else { UNRECOGNISED };
    Code::from_repr(number).map_or(other.to_bytes_with_nul(), |code| code.c_name().as_bytes())
}

fn text_of(number: u32) -> &'static CStr {
    Code::from_repr(number).map_or(if number == 0 { c"no error" } else { UNRECOGNISED }, Code::text)
}

exports! {
    cudaGetErrorName(error: u32) -> *const u8 => name_of(error).as_ptr();
    cudaGetErrorString(error: u32) -> *const u8 => text_of(error).as_ptr().cast();
}
