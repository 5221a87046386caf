//! Arithmetic of the operators that no backend replaces. Not a promised interface.
