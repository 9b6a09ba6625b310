//! A turn-based co-op battle on the instep kit.
