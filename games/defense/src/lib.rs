//! A co-op tower defense on the instep kit.
