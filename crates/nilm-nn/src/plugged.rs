use std::fmt;
use std::sync::Arc;

/// An optional trait object in a settings type, which can then derive `Clone`, `Debug` and `Default`.
pub struct Plugged<T: ?Sized>(pub Option<Arc<T>>);

impl<T: ?Sized> Default for Plugged<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: ?Sized> Clone for Plugged<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> fmt::Debug for Plugged<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.as_ref().map(|_| "..").fmt(f)
    }
}
