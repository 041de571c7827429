/// Asks glibc to keep freed memory for reuse, which makes training markedly faster.
///
/// By default it hands large tensors back to the kernel after each step, and faults them in again
/// for the next. This changes the whole process, so it is for a program to call, once, at its start.
/// It does nothing on other platforms.
pub fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes plain integers, and may be called at any time.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 128 << 20);
    }
}
