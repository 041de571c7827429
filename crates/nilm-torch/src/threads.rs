//! Parallelism by whole batches.
//!
//! These networks' operations are too small for libtorch to split usefully: on two cores that
//! gains almost nothing. So each rayon thread runs its own batch, with libtorch held to one thread.

use crate::backend::Torch;
use rayon::prelude::*;

/// How many batches are worth running side by side on the backend's device.
pub(crate) fn workers(torch: Torch) -> usize {
    if torch.is_cpu() && cfg!(target_os = "linux") { rayon::current_num_threads() } else { 1 }
}

/// Runs `work` on each item in parallel, and gives the results in order.
pub(crate) fn side_by_side<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    items.into_par_iter().map(|item| on_this_thread(|| work(item))).collect()
}

/// Runs `work` with libtorch held to the calling thread.
#[cfg(target_os = "linux")]
pub fn on_this_thread<R>(work: impl FnOnce() -> R) -> R {
    // Unlike libtorch's own setting, OpenMP's belongs to the calling thread.
    #[link(name = "gomp")]
    unsafe extern "C" {
        safe fn omp_set_num_threads(threads: std::ffi::c_int);
    }
    // Asking also makes libtorch set this thread up now, so that it does not undo the change later.
    let before = tch::get_num_threads();
    omp_set_num_threads(1);
    let result = work();
    omp_set_num_threads(before);
    result
}

/// Runs `work`. Outside Linux, libtorch uses its own threads.
#[cfg(not(target_os = "linux"))]
pub fn on_this_thread<R>(work: impl FnOnce() -> R) -> R {
    work()
}
