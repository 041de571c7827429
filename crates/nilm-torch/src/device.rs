use nilm_core::{Error, Result};
use nilm_nn::Device;

/// libtorch's name for a device, or an [`Error::Device`] if this machine and libtorch do not have it.
pub(crate) fn find(device: Device) -> Result<tch::Device> {
    static LOADED: std::sync::Once = std::sync::Once::new();
    LOADED.call_once(load_accelerators);
    match device {
        Device::Cpu => Ok(tch::Device::Cpu),
        Device::Cuda(number) if number < tch::Cuda::device_count() as usize => Ok(tch::Device::Cuda(number)),
        _ => Err(Error::Device(device.to_string())),
    }
}

/// The library `libtorch` has no code, so linkers drop it, but it is what brings CUDA in. Loading it
/// here, and not by force at link time, spares the programs that never train.
fn load_accelerators() {
    #[cfg(target_os = "linux")]
    // SAFETY: the name ends in a zero byte, and the library belongs with those that are already loaded.
    // If it is not found, no GPU is either, which `find` reports.
    unsafe {
        libc::dlopen(c"libtorch.so".as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL);
    }
}
