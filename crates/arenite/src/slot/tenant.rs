//! An interpreter beside the file buffer that it borrows.

#![expect(unsafe_code, reason = "one field borrows from another, which lifetimes cannot say")]

use core::marker::PhantomData;
use core::ptr::{self, NonNull};

use arenite_interpreter::Interpreter;

/// The invariant: only `loaded` may refer to the file, and no such reference outlives it.
pub(super) struct Tenant<'buf, B> {
    loaded: Option<Interpreter<'buf, 'buf, B>>,
    /// A reference would claim to be exclusive whenever this value moves.
    file: NonNull<[u8]>,
    borrow: PhantomData<&'buf mut [u8]>,
}

// SAFETY: `file` is a `&mut [u8]` in all but name, and the interpreter is `Send` if its backend is.
unsafe impl<'buf, B> Send for Tenant<'buf, B> where Interpreter<'buf, 'buf, B>: Send {}
// SAFETY: the same for `Sync`. A shared tenant changes nothing.
unsafe impl<'buf, B> Sync for Tenant<'buf, B> where Interpreter<'buf, 'buf, B>: Sync {}

impl<'buf, B> Tenant<'buf, B> {
    pub(super) fn new(file: &'buf mut [u8]) -> Self {
        Self { loaded: None, file: NonNull::from(file), borrow: PhantomData }
    }

    pub(super) fn file(&self) -> &[u8] {
        // SAFETY: the file is written only through `&mut self`.
        unsafe { self.file.as_ref() }
    }

    /// Forgets any interpreter.
    pub(super) fn file_mut(&mut self) -> &mut [u8] {
        self.loaded = None;
        // SAFETY: nothing refers to the file any more.
        unsafe { self.file.as_mut() }
    }

    /// Forgets any interpreter.
    pub(super) fn swap_file(&mut self, file: &'buf mut [u8]) -> &'buf mut [u8] {
        self.loaded = None;
        // SAFETY: nothing refers to the old file any more, and its pointer is given up.
        unsafe { core::mem::replace(&mut self.file, NonNull::from(file)).as_mut() }
    }

    pub(super) fn get(&self) -> Option<&Interpreter<'_, 'buf, B>> {
        self.loaded.as_ref()
    }

    /// Lends the file and the interpreter's place. `f` knows nothing of the lifetime `'file`, so it
    /// can neither keep the file nor put in a model that lives shorter.
    #[inline(always)]
    pub(super) fn with<R>(
        &mut self,
        f: impl for<'file> FnOnce(&'file [u8], &mut Option<Interpreter<'file, 'buf, B>>) -> R,
    ) -> R {
        // SAFETY: the file stays unchanged until `loaded`, the one place that can keep it, is empty.
        f(unsafe { self.file.as_ref() }, &mut self.loaded)
    }

    /// The interpreter, with a model that seems to live only as long as this borrow.
    ///
    /// # Safety
    /// Nothing that is borrowed may be stored in it, so it must not be replaced or handed to users.
    pub(super) unsafe fn get_mut(&mut self) -> Option<&mut Interpreter<'_, 'buf, B>> {
        // SAFETY: only a lifetime shrinks, which is sound for reading; the caller promises the rest.
        self.loaded.as_mut().map(|loaded| unsafe { &mut *ptr::from_mut(loaded).cast() })
    }
}
